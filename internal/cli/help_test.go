package cli

import (
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func TestHelpFitsEightyColumnsAndKeepsItsWords(t *testing.T) {
	var check func(cmd *cobra.Command)
	check = func(cmd *cobra.Command) {
		usage := cmd.UsageString()
		wrapped := wrapTables(usage, 80)
		if !slices.Equal(strings.Fields(wrapped), strings.Fields(usage)) {
			t.Errorf("the help of %s changed:\n%s", cmd.Name(), wrapped)
		}
		for line := range strings.SplitSeq(wrapped, "\n") {
			if strings.HasPrefix(strings.TrimSpace(line), "-") && len([]rune(line)) > 80 {
				t.Errorf("too wide in the help of %s: %s", cmd.Name(), line)
			}
		}
		for _, sub := range cmd.Commands() {
			check(sub)
		}
	}
	check(rootCommand(&app{}))
}
