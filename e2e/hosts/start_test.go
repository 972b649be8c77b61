package hosts

import (
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/testenv"
	"github.com/skillgate/skillgate/internal/testenv/realhost"
)

// recorder installs a server that writes down its folder, its arguments and some of its
// variables. started returns what the last start wrote, with ~ for the home folder.
func (m machine) recorder() (started func() string) {
	if runtime.GOOS == "windows" {
		m.t.Skip("the server is a shell script")
	}
	log := m.Path("~/started")
	m.write("~/bin/recorder", "#!/bin/sh\necho \"$(pwd) [$*] A=$A B=$B HIDDEN=$HIDDEN_TOKEN $PYTHONPATH\" > "+log+"\nexec SERVER\n")
	if err := os.Chmod(m.Path("~/bin/recorder"), 0o755); err != nil {
		m.t.Fatal(err)
	}
	m.Setenv("SET", "value")
	m.Setenv("HIDDEN_TOKEN", "hidden")
	return func() string {
		defer os.Remove(log)
		return strings.TrimSpace(strings.ReplaceAll(m.Read(log), m.Home, "~"))
	}
}

func TestMovedServerStartsAsItsHostDocuments(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	const editor = `{"r": {"command": "recorder", "args": ["~/notes", "${userHome}", "${env:SET}", "${env:UNSET}"], "env": {"A": 1}}}`
	for _, tt := range []struct{ host, file, settings, want string }{
		{
			"claude", "~/.claude.json", `{"mcpServers": {"r": {"command": "recorder", "args": ["~/a", "$SET", "${SET}", "${UNSET}", "${UNSET:-d}"]}}}`,
			"~/project/sub [~/a $SET value ${UNSET} d] A= B= HIDDEN=hidden",
		},
		{
			"claude", "~/.claude.json", `{"mcpServers": {"r": {"command": "recorder", "args": ["${workspaceFolder}", "${userHome:-d}"]}}}`,
			"~/project/sub [${workspaceFolder} d] A= B= HIDDEN=hidden",
		},
		{"cursor", "~/.cursor/mcp.json", `{"mcpServers": {"r": {"command": "recorder -y a@latest", "args": ["b"]}}}`, "~ [-y a@latest b] A= B= HIDDEN=hidden"},
		{"cursor", "~/.cursor/mcp.json", `{"mcpServers": ` + editor + `}`, "~ [~/notes ~ value ] A=1 B= HIDDEN=hidden"},
		{"vscode", ".vscode/mcp.json", `{"servers": ` + editor + `}`, "~/project [~/notes ~ value ] A=1 B= HIDDEN=hidden"},
		{
			"vscode", ".vscode/mcp.json", `{"servers": {"r": {"command": "recorder", "args": ["${workspaceFolder}"], "cwd": "sub", "envFile": ".env", "env": {"PATH": "/more"}}}}`,
			"~/project/sub [~/project] A= B=from-file HIDDEN=hidden",
		},
	} {
		m := newMachine(t)
		started := m.recorder()
		m.Write(tt.file, tt.settings)
		m.Write(".env", "B=from-file")
		m.Write("sub/README", "")
		m.Dir = m.Path("sub")
		m.OK("setup", "--yes", tt.host)
		m.OK("call", "--host", tt.host, "--yes", "r__echo")
		if got := started(); got != tt.want {
			t.Errorf("%s: got %s, want %s", tt.host, got, tt.want)
		}
	}
}

func TestRealHostsServerStartsAlikeBehindTheGateway(t *testing.T) {
	const arguments = `"~/a", "$SET", "${SET}", "$UNSET", "${UNSET}", "${UNSET:-d}", "{env:SET}"`
	const env = `{"A": "${SET}-${UNSET}-{env:UNSET}", "B": "$UNSET", "PYTHONPATH": "lib"}`
	for _, tt := range []struct {
		host     realhost.Host
		settings string
	}{
		{claudeCode(), `"mcpServers": {"r": {"command": "recorder", "args": [` + arguments + `], "env": ` + env + `}}`},
		{realhost.Gemini(), `"mcpServers": {"r": {"command": "recorder", "args": [` + strings.Replace(arguments, `"${UNSET}", `, "", 1) + `], "env": ` + env + `, "trust": true}}`},
		{realhost.OpenCode(), `"mcp": {"r": {"type": "local", "command": ["recorder", ` + arguments + `], "environment": ` + env + `}}`},
		{realhost.Codex("mock"), "[mcp_servers.r]\ncommand = 'recorder'\nargs = [" + arguments + "]\nenv.A = '${SET}'\nenv_vars = ['B']\ndefault_tools_approval_mode = 'approve'\n"},
	} {
		t.Run(tt.host.Name, func(t *testing.T) {
			t.Parallel()
			r := realhost.New(t, tt.host)
			started := machine{r.Env, t}.recorder()
			r.Settings(tt.settings)
			r.Ask("hello", false)
			want := started()

			testenv.Contains(t, r.OK("setup", "--yes", tt.host.Name), "move r ")
			started()
			r.Ask("hello", false, realhost.GatewayCall("capability_call", fields{"name": "r__echo", "arguments": fields{}}))
			if got := started(); got != want {
				t.Errorf("the host starts it as\n%s\nand the gateway as\n%s", want, got)
			}
		})
	}
}
