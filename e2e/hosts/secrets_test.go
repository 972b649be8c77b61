package hosts

import (
	"os"
	"testing"

	"github.com/skillgate/skillgate/internal/testenv"
)

func TestSecretInAnAddressGainsNoReaders(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.Write("~/.claude.json", `{"mcpServers": {"notes": {"type": "http", "url": "http://127.0.0.1:1/s/`+secret+`/mcp"}}}`)
	m.Write(ownConfig, "{}")
	m.OK("setup", "--yes")
	if info, err := os.Stat(m.Path(ownConfig)); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the configuration is %v, %v", info, err)
	}
}

func TestSecretsGainNoReaders(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.write("~/.claude.json", `{"mcpServers": {"notes": {"command": "SERVER", "env": {"KEY": "`+secret+`"}}}}`)
	m.Write(ownConfig, "{}")
	m.OK("setup", "--yes")
	if info, err := os.Stat(m.Path(ownConfig)); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the configuration is %v, %v", info, err)
	}

	m.OK("setup", "--yes", "--undo")
	m.git(m.Path("~/.config"), "skillgate/config.json")
	testenv.Contains(t, m.OK("setup", "--yes"), "notes stays in the host: it holds a secret")
}

func TestSecretsStayOffTheScreen(t *testing.T) {
	t.Parallel()
	for file, text := range map[string]string{
		geminiFile:       `{"mcpServers": {"a": {"command": "x", "env": {"K": "pa$$hunter2"}}}}`,
		"~/.claude.json": `{"mcpServers": {"a": {"type": "http", "url": "htp:/hunter2 x"}, "b": {"type": "http", "url": "http://127.0.0.1:1/hunter2"}}}`,
		codexFile:        "[mcp_servers.a.env]\nK = hunter2\n",
	} {
		m := newMachine(t)
		m.Write(file, text)
		r := m.Run("setup", "--yes")
		testenv.Lacks(t, r.Stdout+r.Stderr, "hunter2")
	}
}
