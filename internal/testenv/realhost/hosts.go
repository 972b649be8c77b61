package realhost

import (
	"fmt"
	"runtime"
	"strings"

	"github.com/skillgate/skillgate/internal/testenv"
)

// Codex runs a model of this name. It turns its tool search off for one that it does not know, such as "mock".
func Codex(model string) Host {
	return Host{
		Name: "codex", Program: ".bin/codex", API: Responses,
		Configure: func(e *testenv.Env, url, settings string) {
			e.Setenv("MOCK_KEY", "dummy")
			e.Write("~/.codex/config.toml", fmt.Sprintf(`model = %q
model_provider = "mock"
analytics.enabled = false # or each run waits five seconds to send them
model_providers.mock = { name = "mock", base_url = "%s/v1", env_key = "MOCK_KEY", wire_api = "responses" }
%s`, model, url, settings))
		},
		Arguments: func(prompt string, resume bool) []string {
			args := []string{"exec", "--skip-git-repo-check", "--json", "--dangerously-bypass-hook-trust"}
			if resume {
				args = append(args, "resume", "--last")
			}
			return append(args, prompt)
		},
		Shell: func(command string) Move { return Move{Tool: "exec_command", Arguments: fields{"cmd": command}} },
	}
}

// OpenCode runs without its terminal interface.
func OpenCode() Host {
	return Host{
		Name: "opencode", Program: "opencode-linux-" + arch() + "/bin/opencode", API: Chat("skillgate_"), ToolPrefix: "skillgate_",
		Configure: func(e *testenv.Env, url, settings string) {
			e.Setenv("OPENCODE_DISABLE_MODELS_FETCH", "1")
			e.Setenv("OPENCODE_DISABLE_AUTOUPDATE", "1")
			e.Setenv("npm_config_offline", "true")
			provider := `{"npm": "@ai-sdk/openai-compatible", "models": {"m": {}}, "options": {"baseURL": "` + url + `/v1", "apiKey": "dummy"}}`
			e.Write("~/.config/opencode/opencode.json", object(`"model": "mock/m"`, `"provider": {"mock": `+provider+`}`, settings))
		},
		Arguments: func(prompt string, resume bool) []string {
			args := []string{"run", "--format", "json"}
			if resume {
				args = append(args, "--continue")
			}
			return append(args, strings.Fields(prompt)...) // it would quote an argument that has spaces
		},
		Shell: func(command string) Move {
			return Move{Tool: "bash", Arguments: fields{"command": command, "description": "run it"}}
		},
	}
}

// Gemini is Gemini CLI, in a folder that it trusts.
func Gemini() Host {
	return Host{
		Name: "gemini", Program: ".bin/gemini", API: GenerateContent, ToolPrefix: "mcp_skillgate_",
		Configure: func(e *testenv.Env, url, settings string) {
			e.Setenv("GEMINI_API_KEY", "dummy")
			e.Setenv("GOOGLE_GEMINI_BASE_URL", url)
			e.Setenv("GEMINI_CLI_TRUST_WORKSPACE", "true")
			e.Write("~/.gemini/settings.json", object(
				`"security": {"auth": {"selectedType": "gemini-api-key"}}`, `"privacy": {"usageStatisticsEnabled": false}`, settings))
		},
		Arguments: func(prompt string, resume bool) []string {
			args := []string{"-m", "gemini-2.5-pro", "-o", "stream-json", "-p", prompt}
			if resume {
				args = append(args, "--resume", "latest")
			}
			return args
		},
		Shell: func(command string) Move {
			return Move{Tool: "run_shell_command", Arguments: fields{"command": command}}
		},
	}
}

// Claude is Claude Code, in print mode. Its servers are not among its settings, but in ~/.claude.json.
func Claude() Host {
	return Host{
		Name: "claude", Program: "@anthropic-ai/claude-code-linux-" + arch() + "/claude", API: Messages, ToolPrefix: "mcp__skillgate__",
		Configure: func(e *testenv.Env, url, settings string) {
			e.Setenv("ANTHROPIC_API_KEY", "dummy")
			e.Setenv("ANTHROPIC_BASE_URL", url)
			e.Setenv("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1")
			e.Setenv("CLAUDE_CODE_TMPDIR", e.Path("~/tmp"))
			e.Write("~/.claude/settings.json", object(`"autoMemoryEnabled": false`, settings))
		},
		Arguments: func(prompt string, resume bool) []string {
			if resume {
				return []string{"-p", prompt, "--continue"}
			}
			return []string{"-p", prompt}
		},
		Shell: func(command string) Move { return Move{Tool: "Bash", Arguments: fields{"command": command}} },
	}
}

// arch returns this processor's name in npm.
func arch() string { return strings.Replace(runtime.GOARCH, "amd64", "x64", 1) }

// object joins members, of which the last may be empty, into a JSON object.
func object(members ...string) string {
	return "{\n  " + strings.TrimSuffix(strings.Join(members, ",\n  "), ",\n  ") + "\n}\n"
}
