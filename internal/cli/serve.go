package cli

import "github.com/spf13/cobra"

func serveCommands(*app) []*cobra.Command { return nil }
