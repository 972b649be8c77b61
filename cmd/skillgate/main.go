// Skillgate keeps MCP tools and Agent Skills out of a model's context and
// finds the right one when it is needed. Run "skillgate help" for its commands.
package main

import (
	"os"

	"github.com/skillgate/skillgate/internal/cli"
)

func main() {
	os.Exit(cli.Main(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
