package hosts

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/format/edit"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/hosts/host"
	"github.com/skillgate/skillgate/internal/hosts/setup"
	"github.com/skillgate/skillgate/internal/testenv"
)

// A serverFile is a file of a host's with any number of servers.
type serverFile struct {
	host, path string // from the home folder
	sharing    bool
	text       func(servers int) string
}

// repeated returns a text that has an entry for each server, with that server's number for its #.
func repeated(frame, entry, separator string) func(int) string {
	return func(n int) string {
		entries := make([]string, n)
		for i := range n {
			entries[i] = strings.ReplaceAll(entry, "#", fmt.Sprintf("%04d", i))
		}
		return fmt.Sprintf(frame, strings.Join(entries, separator))
	}
}

const codexPlugin = ".codex/plugins/cache/market/kit/local/"

func serverFiles() []serverFile {
	const entry = `"command": "no-such-program", "args": ["#"]`
	under := func(key, entry string) func(int) string {
		return repeated("{\n  \""+key+"\": {\n%s\n  }\n}\n", `    "s#": {`+entry+"}", ",\n")
	}
	usual := under("mcpServers", entry)
	openCode := under("mcp", `"type": "local", "command": ["no-such-program", "#"]`)
	tables := repeated("%s", "[mcp_servers.s#]\ncommand = \"no-such-program\"\nargs = [\"#\"]\n", "\n")
	zedRules := repeated(`{"agent": {"tool_permissions": {"default": "allow", "tools": {%s}}},`, `"mcp:s#:drop": {"default": "confirm"}`, ", ")
	zedWithRules := func(n int) string { return zedRules(n) + under("context_servers", entry)(n)[1:] }
	return []serverFile{
		{"claude", ".claude.json", false, usual},
		{"claude", ".claude.json", false, repeated(`{"mcpServers": {%s}}`, `"s#": {`+entry+`, "alwaysLoad": true}`, ", ")},
		{"claude", "project/.mcp.json", false, usual},
		{"claude", "project/.mcp.json", true, usual},
		{"codex", ".codex/config.toml", false, tables},
		{"codex", ".codex/config.toml", false, repeated("[mcp_servers]\n%s\n", `s# = { command = "no-such-program", args = ["#"] }`, "\n")},
		{"codex", ".codex/config.toml", false, repeated("%s", "[mcp_servers.s#]\ncommand = \"no-such-program\"\nenabled = true\n", "\n")},
		{"codex", codexPlugin + ".mcp.json", false, usual},
		{"codex", "project/.codex/config.toml", true, tables},
		{"opencode", ".config/opencode/opencode.json", false, openCode},
		{"opencode", "project/opencode.json", true, openCode},
		{"gemini", ".gemini/settings.json", false, usual},
		{"gemini", "project/.gemini/settings.json", true, under("mcpServers", entry+`, "trust": true`)},
		{"cursor", ".cursor/mcp.json", false, usual},
		{"cursor", "project/.cursor/mcp.json", true, usual},
		{"vscode", ".copilot/mcp-config.json", false, usual},
		{"vscode", "project/.vscode/mcp.json", true, under("servers", entry)},
		{"crush", ".config/crush/crush.json", false, under("mcp", entry)},
		{"crush", "project/crush.json", true, under("mcp", entry)},
		{"copilot", ".copilot/mcp-config.json", false, usual},
		{"copilot", "project/.github/mcp.json", true, usual},
		{"claude-desktop", ".config/Claude/claude_desktop_config.json", false, usual},
		{"zed", ".config/zed/settings.json", false, zedWithRules},
		{"zed", "project/.zed/settings.json", true, under("context_servers", entry)},
	}
}

func TestTenTimesTheServersTakeTenTimesTheWork(t *testing.T) {
	testenv.Slow(t)
	if runtime.GOOS != "linux" {
		t.Skip("the hosts' folders are given as on Linux")
	}
	for _, f := range serverFiles() {
		t.Run(f.host+" "+f.path, func(t *testing.T) {
			few, many := f.work(t, 40), f.work(t, 400)
			for what := range few {
				if many[what] > 12*few[what] {
					t.Errorf("%s: %d, and %d for ten times as many", what, few[what], many[what])
				}
			}
		})
	}
}

// work returns what it allocates to set up a host with n servers, and to undo that.
// Allocations count the work, as a clock could not on a busy machine.
func (f serverFile) work(t *testing.T, n int) map[string]uint64 {
	home, _ := filepath.EvalSymlinks(testenv.Isolate(t))
	for _, name := range []string{"PATH", "COPILOT_HOME", "GEMINI_CLI_HOME", "CRUSH_GLOBAL_CONFIG", "OPENCODE_CONFIG", "OPENCODE_CONFIG_DIR"} {
		t.Setenv(name, "")
	}
	testenv.WriteFile(t, filepath.Join(home, "project/.git/HEAD"), "")
	testenv.WriteFile(t, filepath.Join(home, ".claude/settings.json"), repeated(`{"enabledMcpjsonServers": [%s]}`, `"s#"`, ", ")(n))
	if strings.HasPrefix(f.path, codexPlugin) {
		testenv.WriteFile(t, filepath.Join(home, codexPlugin, ".codex-plugin/plugin.json"), `{"name": "kit"}`)
		testenv.WriteFile(t, filepath.Join(home, ".codex/config.toml"), "[plugins.\"kit@market\"]\nenabled = true\n")
	}
	path := testenv.WriteFile(t, filepath.Join(home, f.path), f.text(n))
	h, _ := Named(f.host)
	options := setup.Options{Dir: filepath.Join(home, "project"), Known: All(), Hosts: []host.Host{h}, Sharing: f.sharing, Load: Load, ForCore: ForCore}

	work := map[string]uint64{}
	run := func(what string, makePlan func(context.Context, setup.Options) (*setup.Plan, error)) setup.Report {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		plan, err := makePlan(t.Context(), options)
		if err == nil {
			err = plan.Apply(t.Context())
		}
		if err != nil {
			t.Fatal(err)
		}
		runtime.ReadMemStats(&after)
		work["allocations of "+what] = after.Mallocs - before.Mallocs
		work["bytes of "+what] = after.TotalAlloc - before.TotalAlloc
		return plan.Reports[0]
	}

	if report := run("setup", setup.Install); len(report.Changes) < n {
		t.Fatalf("the servers did not move: %+v", report)
	}
	run("undo", setup.Undo)
	if got := read(t, path); got != f.text(n) {
		t.Fatalf("after undo:\n%s", got)
	}

	run("setup", setup.Install)
	respace := strings.NewReplacer(`": `, `":  `, " = ", "  =  ").Replace
	testenv.WriteFile(t, path, respace(read(t, path)))
	run("undo after the host has laid its file out anew", setup.Undo)
	if got := read(t, path); !wire.Equal(settingsIn(t, path, got), settingsIn(t, path, f.text(n))) {
		t.Fatalf("after undo:\n%s", got)
	}
	return work
}

func read(t *testing.T, path string) string {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func settingsIn(t *testing.T, path, text string) json.RawMessage {
	doc, err := edit.Parse(path, []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return doc.Get()
}
