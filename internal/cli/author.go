package cli

import "github.com/spf13/cobra"

func authorCommands(*app) []*cobra.Command { return nil }
