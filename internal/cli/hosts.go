package cli

import "github.com/spf13/cobra"

func hostCommands(*app) []*cobra.Command { return nil }
