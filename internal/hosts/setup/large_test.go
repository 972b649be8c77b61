package setup

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/hosts/host"
)

// BenchmarkLargeState sets up Claude Code, whose state file grows with use, lets it
// write to that file as it does on every start, and undoes the setup.
func BenchmarkLargeState(b *testing.B) {
	home := b.TempDir()
	for _, name := range []string{"HOME", "USERPROFILE", "SKILLGATE_SYSTEM_ROOT", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME", "CLAUDE_CONFIG_DIR"} {
		b.Setenv(name, home)
	}
	servers, projects := map[string]any{}, map[string]any{}
	for i := range 10 {
		servers[fmt.Sprint("server", i)] = map[string]any{"command": "no-such-program"}
	}
	for i := range 400 {
		history := make([]any, 100)
		for j := range history {
			history[j] = map[string]any{"display": strings.Repeat("word ", 14), "pastedContents": map[string]any{}}
		}
		projects[filepath.Join(home, fmt.Sprint("project", i))] = map[string]any{"history": history, "mcpServers": map[string]any{}}
	}
	state, _ := json.MarshalIndent(map[string]any{"mcpServers": servers, "numStartups": 1, "projects": projects}, "", "  ")
	claude, _ := host.Named(host.Claude)
	must := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	apply := func(plan *Plan, err error) {
		must(err)
		must(plan.Apply(b.Context()))
	}
	b.SetBytes(int64(len(state)))
	for b.Loop() {
		must(os.WriteFile(claudeStateFile(), state, 0o600))
		apply(Install(b.Context(), []host.Host{claude}, home))
		text, err := os.ReadFile(claudeStateFile())
		must(err)
		must(os.WriteFile(claudeStateFile(), []byte(strings.Replace(string(text), `"numStartups": 1`, `"numStartups": 10`, 1)), 0o600))
		apply(Undo(nil))
	}
}
