package hosts

import (
	"cmp"
	"fmt"
	"testing"

	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/testenv"
	"github.com/skillgate/skillgate/internal/testenv/realhost"
)

func TestMain(m *testing.M) { realhost.Main(m) }

// A realHost is a host from npm, with what these tests need of it.
type realHost struct {
	realhost.Host
	// servers returns the host's own settings for the servers "memory" and "extra".
	servers    func(memory string, extra []string) string
	skills     string // their folder, if not the common one
	invocation string // of the skill audit, as its users would type it
	native     bool   // it takes on a tool in the middle of a run
}

func quoted(words ...string) string { return string(wire.Encode(words)) }

func codexHost(model string) realHost {
	return realHost{Host: realhost.Codex(model), invocation: "check it with $audit", servers: func(memory string, extra []string) string {
		return fmt.Sprintf(`
[mcp_servers.memory]
command = %q
startup_timeout_sec = 120
env_vars = ["MEMORY_FILE_PATH"]
disabled_tools = ["delete_entities"]
tools.create_entities.approval_mode = "prompt"

[mcp_servers.extra]
command = %q
args = %s
`, memory, extra[0], quoted(extra[1:]...))
	}}
}

func opencodeHost() realHost {
	return realHost{Host: realhost.OpenCode(), invocation: "check it with $audit", native: true, servers: func(memory string, extra []string) string {
		return fmt.Sprintf(`"mcp": {
    "memory": {"type": "local", "command": %s, "timeout": 120000},
    "extra": {"type": "local", "command": %s, "timeout": 120000}
  },
  "permission": {"memory_delete_entities": "deny", "memory_create_*": "ask"}`, quoted(memory), quoted(extra...))
	}}
}

func geminiHost() realHost {
	return realHost{Host: realhost.Gemini(), invocation: "/audit now", native: true, servers: func(memory string, extra []string) string {
		return fmt.Sprintf(`"tools": {"allowed": ["run_shell_command", "activate_skill"], "confirmationRequired": ["mcp_memory_create_entities"]},
  "mcpServers": {
    "memory": {"command": %q, "trust": true, "excludeTools": ["delete_entities"], "env": {"MEMORY_FILE_PATH": "$MEMORY_FILE_PATH"}},
    "extra": {"command": %q, "args": %s, "trust": true}
  }`, memory, extra[0], quoted(extra[1:]...))
	}}
}

// claudeCode takes its settings in the file that has its servers and its projects.
func claudeCode() realhost.Host {
	h := realhost.Claude()
	configure := h.Configure
	h.Configure = func(e *testenv.Env, url, settings string) {
		configure(e, url, `"permissions": {"allow": ["mcp__r", "mcp__memory__search_nodes", "Skill"]}`)
		e.Write("~/.claude.json", "{"+settings+"}")
	}
	return h
}

func claudeHost() realHost {
	return realHost{Host: claudeCode(), skills: "~/.claude/skills", native: true, servers: func(memory string, extra []string) string {
		return fmt.Sprintf(`"mcpServers": {
    "memory": {"command": %q},
    "extra": {"command": %q, "args": %s}
  }`, memory, extra[0], quoted(extra[1:]...))
	}}
}

// A bench is a real host in a home of its own, with 100 skills and 100 tools.
type bench struct {
	*realhost.Rig
	host realHost
	t    *testing.T
}

const (
	memoryTools  = 9 // of which the hosts' settings deny one
	madeUpSkills = 98
	graphFact    = "prefers oolong"
)

func newBench(t *testing.T, h realHost) bench {
	t.Parallel()
	b := bench{realhost.New(t, h.Host), h, t}
	b.Setenv("MEMORY_FILE_PATH", b.Write("~/graph.jsonl", `{"type":"entity","name":"Orion","entityType":"person","observations":["`+graphFact+`"]}`))
	extra := []string{testenv.Fake(t)["command"].(string), "-tools", b.Write("~/tools.json", madeUpTools(100-memoryTools+1))}
	b.Settings(h.servers(testenv.NPM(t, ".bin/mcp-server-memory"), extra))

	m := b.machine()
	folder := cmp.Or(h.skills, "~/.agents/skills")
	for i := range madeUpSkills {
		name, description := madeUpSkill(i)
		m.skill(folder, name, "description: "+description, "Follow the runbook.")
	}
	m.skill(folder, "release", "description: Draft release notes from a changelog\ntriggers: [release notes]", releaseRules)
	m.skill(folder, "audit", "description: Audit licences\nallowed_tools: [Read, Grep]", "AUDIT-INSTRUCTIONS")
	return b
}

func (b bench) machine() machine { return machine{b.Env, b.t} }
