package cli

import "github.com/spf13/cobra"

func loginCommands(*app) []*cobra.Command { return nil }
