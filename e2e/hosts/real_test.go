package hosts

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/skillgate/skillgate/internal/testenv"
)

// A realHost is a host from npm, with the little that it needs to run against a scripted model.
type realHost struct {
	name    string
	program string // under node_modules
	events  func(move, string) []any
	// configure writes the host's own settings, with the servers "memory" and "extra".
	configure func(m machine, modelURL string, memory, extra []string)
	arguments func(prompt string, resume bool) []string
	shell     func(command string) move

	invocation string // of the skill audit, as its users would type it
	toolPrefix string // of the gateway's tools, as the model sees them
	native     bool   // it takes on a tool in the middle of a run
}

func quoted(words []string) string {
	return `["` + strings.Join(words, `", "`) + `"]`
}

func codexHost(model string) realHost {
	return realHost{
		name: "codex", program: ".bin/codex", events: responsesEvents, invocation: "check it with $audit",
		configure: func(m machine, url string, memory, extra []string) {
			m.Setenv("MOCK_KEY", "dummy")
			m.Write(codexFile, fmt.Sprintf(`model = %q
model_provider = "mock"
analytics.enabled = false # or each run waits five seconds to send them
model_providers.mock = { name = "mock", base_url = "%s/v1", env_key = "MOCK_KEY", wire_api = "responses" }

[mcp_servers.memory]
command = %q
startup_timeout_sec = 120
env_vars = ["MEMORY_FILE_PATH"]
disabled_tools = ["delete_entities"]
tools.create_entities.approval_mode = "prompt"

[mcp_servers.extra]
command = %q
args = %s
`, model, url, memory[0], extra[0], quoted(extra[1:])))
		},
		arguments: func(prompt string, resume bool) []string {
			args := []string{"exec", "--skip-git-repo-check", "--json", "--dangerously-bypass-hook-trust"}
			if resume {
				args = append(args, "resume", "--last")
			}
			return append(args, prompt)
		},
		shell: func(command string) move { return move{tool: "exec_command", arguments: fields{"cmd": command}} },
	}
}

func opencodeHost() realHost {
	arch := map[string]string{"amd64": "x64", "arm64": "arm64"}[runtime.GOARCH]
	return realHost{
		name: "opencode", program: "opencode-linux-" + arch + "/bin/opencode", events: chatEvents, invocation: "check it with $audit",
		toolPrefix: "skillgate_", native: true,
		configure: func(m machine, url string, memory, extra []string) {
			m.Setenv("OPENCODE_DISABLE_MODELS_FETCH", "1")
			m.Setenv("OPENCODE_DISABLE_AUTOUPDATE", "1")
			m.Setenv("npm_config_offline", "true")
			m.Write("~/.config/opencode/opencode.json", fmt.Sprintf(`{
  "model": "mock/m",
  "provider": {"mock": {"npm": "@ai-sdk/openai-compatible", "models": {"m": {}}, "options": {"baseURL": "%s/v1", "apiKey": "dummy"}}},
  "mcp": {
    "memory": {"type": "local", "command": %s, "timeout": 120000},
    "extra": {"type": "local", "command": %s, "timeout": 120000}
  },
  "permission": {"memory_delete_entities": "deny", "memory_create_*": "ask"}
}`, url, quoted(memory), quoted(extra)))
		},
		arguments: func(prompt string, resume bool) []string {
			args := []string{"run", "--format", "json"}
			if resume {
				args = append(args, "--continue")
			}
			return append(args, strings.Fields(prompt)...) // it would quote an argument that has spaces
		},
		shell: func(command string) move {
			return move{tool: "bash", arguments: fields{"command": command, "description": "run it"}}
		},
	}
}

func geminiHost() realHost {
	return realHost{
		name: "gemini", program: ".bin/gemini", events: geminiEvents, invocation: "/audit now",
		toolPrefix: "mcp_skillgate_", native: true,
		configure: func(m machine, url string, memory, extra []string) {
			m.Setenv("GEMINI_API_KEY", "dummy")
			m.Setenv("GOOGLE_GEMINI_BASE_URL", url)
			m.Setenv("GEMINI_CLI_TRUST_WORKSPACE", "true")
			m.Write(geminiFile, fmt.Sprintf(`{
  "security": {"auth": {"selectedType": "gemini-api-key"}},
  "privacy": {"usageStatisticsEnabled": false},
  "tools": {"allowed": ["run_shell_command", "activate_skill"], "confirmationRequired": ["mcp_memory_create_entities"]},
  "mcpServers": {
    "memory": {"command": %q, "trust": true, "excludeTools": ["delete_entities"], "env": {"MEMORY_FILE_PATH": "$MEMORY_FILE_PATH"}},
    "extra": {"command": %q, "args": %s, "trust": true}
  }
}`, memory[0], extra[0], quoted(extra[1:])))
		},
		arguments: func(prompt string, resume bool) []string {
			args := []string{"-m", "gemini-2.5-pro", "-o", "stream-json", "-p", prompt}
			if resume {
				args = append(args, "--resume", "latest")
			}
			return args
		},
		shell: func(command string) move {
			return move{tool: "run_shell_command", arguments: fields{"command": command}}
		},
	}
}

// A bench is a real host in a home of its own, with 100 skills and 100 tools.
type bench struct {
	machine
	host  realHost
	model *model
}

const (
	memoryTools = 9 // of which the hosts' settings deny one
	graphFact   = "prefers oolong"
)

func newBench(t *testing.T, h realHost) bench {
	t.Parallel()
	if !isolated() {
		testenv.Missing(t, "a network namespace, to keep a real host on loopback")
	}
	testenv.NPM(t, h.program)
	b := bench{newMachine(t), h, newModel(t, h.events)}
	b.Setenv("MEMORY_FILE_PATH", b.Write("~/graph.jsonl", `{"type":"entity","name":"Orion","entityType":"person","observations":["`+graphFact+`"]}`))
	extra := []string{testenv.Fake(t)["command"].(string), "-tools", b.Write("~/tools.json", madeUpTools(100-memoryTools+1))}
	h.configure(b.machine, b.model.url, []string{testenv.NPM(t, ".bin/mcp-server-memory")}, extra)

	for i := range 98 {
		name, description := madeUpSkill(i)
		b.skill("~/.agents/skills", name, "description: "+description, "Follow the runbook.")
	}
	b.skill("~/.agents/skills", "release", "description: Draft release notes from a changelog\ntriggers: [release notes]", releaseRules)
	b.skill("~/.agents/skills", "audit", "description: Audit licences\nallowed_tools: [Read, Grep]", "AUDIT-INSTRUCTIONS")
	return b
}

// ask runs the host on one prompt, and returns the requests that the model got.
func (b bench) ask(prompt string, resume bool, script ...move) []request {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.t.Context(), 5*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, testenv.NPM(b.t, b.host.program), b.host.arguments(prompt, resume)...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = b.Dir, b.Vars, 10*time.Second

	// OpenCode may exit in the middle of installing its plugin types, and would then wait a minute for its own lock.
	if err := os.RemoveAll(b.Path("~/.local/state/opencode/locks")); err != nil {
		b.t.Fatal(err)
	}
	var output []byte
	requests := b.model.play(script, func() { output, _ = cmd.CombinedOutput() }) // a refused tool may end a run with a failure
	if len(requests) < max(1, len(script)) {
		b.t.Fatalf("%q: %d requests for %d moves\n%s", prompt, len(requests), len(script), output)
	}
	return requests
}

func (b bench) offers(r request, tool string) bool { return r.tools[b.host.toolPrefix+tool] != "" }
