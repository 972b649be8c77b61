package hosts

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/testenv"
	"github.com/skillgate/skillgate/internal/testenv/realhost"
)

func TestRealCodex(t *testing.T)     { testRealHost(t, codexHost("mock")) }
func TestRealOpenCode(t *testing.T)  { testRealHost(t, opencodeHost()) }
func TestRealGeminiCLI(t *testing.T) { testRealHost(t, geminiHost()) }

// With one of its own models Codex defers tools, and the gateway's must still be in sight.
func TestRealCodexThatDefersTools(t *testing.T) {
	h := codexHost("gpt-6.2-sol")
	h.Shell = func(command string) realhost.Move {
		return realhost.Move{Tool: "exec", Arguments: fields{"script": fmt.Sprintf("text(await tools.exec_command({cmd: %q}))", command)}}
	}
	b := newBench(t, h)
	b.compareSurfaces()
	b.useToolAndSkill()

	requests := b.Ask(h.invocation, true, h.Shell("touch ran"), h.Shell("cat notes.txt"))
	b.wantRestricted(requests)
	if refusal := "is not allowed while"; strings.Count(requests[2].Body, refusal) != strings.Count(requests[1].Body, refusal) {
		t.Error("Read is allowed, and reading a file was refused")
	}
}

func TestRealClaudeCode(t *testing.T) {
	for _, toolSearch := range []string{"false", "true"} {
		t.Run("tool search "+toolSearch, func(t *testing.T) {
			b := newBench(t, claudeHost())
			b.Setenv("ENABLE_TOOL_SEARCH", toolSearch)
			b.Write("~/.claude/commands/who.md", "---\ndescription: Who is this?\n---\nLook $ARGUMENTS up with mcp__memory__search_nodes.")
			b.compareSurfaces()

			// A command still reaches a tool by its old name, and a skill is still the host's own.
			requests := b.Ask("/who Orion", false,
				realhost.GatewayCall("capability_call", fields{"name": "mcp__memory__search_nodes", "arguments": fields{"query": "Orion"}}),
				realhost.Move{Tool: "Skill", Arguments: fields{"skill": "release"}},
			)
			testenv.Contains(t, requests[1].Body, graphFact)
			testenv.Contains(t, requests[2].Body, releaseRules)
		})
	}
}

func testRealHost(t *testing.T, h realHost) {
	b := newBench(t, h)
	b.compareSurfaces()
	b.useToolAndSkill()
	b.enforceRestriction()
	b.switchOff()
}

// firstRequest returns the request for a greeting. On a busy machine a host may
// send one before its servers have connected, and is then asked again.
func firstRequest(t *testing.T, r *realhost.Rig) (request realhost.Request) {
	t.Helper()
	for range 5 {
		request = r.Ask("hello", false)[0]
		if request.Tools["WaitForMcpServers"] == "" && !strings.Contains(request.Body, "servers are still connecting") {
			break
		}
	}
	return request
}

// compareSurfaces sets the host up, and compares its first request with the one before.
func (b bench) compareSurfaces() {
	t := b.t
	before := firstRequest(t, b.Rig)
	saving := b.machine().savingOf("setup", "--yes")
	after := firstRequest(t, b.Rig)
	b.wantTrueSaving(saving, len(before.Body), len(after.Body))
	b.wantWholeGuide(after)

	testenv.Lacks(t, after.Body, "reconcile_payroll", "search_nodes", "operations team")
	for _, tool := range []string{"capability_catalog", "capability_discover", "capability_skill_show"} {
		if !b.Offers(after, tool) {
			t.Errorf("%s is not offered", tool)
		}
	}
	builtIn := 0
	for name, definition := range before.Tools {
		if strings.Contains(definition, "back office") || strings.Contains(definition, "knowledge graph") ||
			strings.Contains(name, "mcp__") || name == "skill" || name == "activate_skill" {
			continue
		}
		if builtIn++; after.Tools[name] != definition {
			t.Errorf("the built-in tool %s changed from\n%s\nto\n%s", name, definition, after.Tools[name])
		}
	}
	if builtIn < 3 {
		t.Errorf("only %d built-in tools were compared", builtIn)
	}
}

// wantTrueSaving holds what setup foretold, and what status says, against the sizes of real requests.
func (b bench) wantTrueSaving(foretold, before, after int) {
	b.t.Logf("request size: %d bytes before, %d after; %d saved, and %d foretold", before, after, before-after, foretold)
	// What a host says about its index besides the entries is not counted.
	if miss := max(foretold-(before-after), before-after-foretold); miss > foretold/10+2500 {
		b.t.Errorf("setup's figure is off by %d bytes", miss)
	}
	if reported := b.machine().savingOf("status"); reported != foretold {
		b.t.Errorf("setup said %d bytes, and status says %d", foretold, reported)
	}
}

// wantWholeGuide checks that every line of the guide is in a request, and each skill's name once.
func (b bench) wantWholeGuide(r realhost.Request) {
	guide := b.Serve(nil, "--host", b.host.Name).Guide
	testenv.Contains(b.t, guide, "memory", "extra")
	for line := range strings.Lines(guide) {
		testenv.Contains(b.t, r.Body, strings.Trim(string(wire.Quote(strings.TrimSpace(line))), `"`))
	}
	for i := range madeUpSkills {
		if name, _ := madeUpSkill(i); strings.Count(r.Body, name) != 1 {
			b.t.Errorf("the skill %s is named %d times", name, strings.Count(r.Body, name))
		}
	}
}

// call is the model's way to call an active tool in this host.
func (b bench) call(tool string, arguments fields) realhost.Move {
	if b.host.native {
		return realhost.GatewayCall(tool, arguments)
	}
	return realhost.GatewayCall("capability_call", fields{"name": tool, "arguments": arguments})
}

func (b bench) useToolAndSkill() {
	const search, create = "memory__search_nodes", "memory__create_entities"
	t := b.t
	entities := fields{"entities": []any{fields{"name": "Mallory", "entityType": "person", "observations": []string{}}}}
	requests := b.Ask(skillPrompt, false,
		realhost.GatewayCall("capability_catalog", fields{"query": "search the knowledge graph for nodes"}),
		realhost.GatewayCall("capability_discover", fields{"name": search}),
		b.call(search, fields{"query": "Orion"}),
		realhost.GatewayCall("capability_skill_show", fields{"name": "release"}),
		realhost.GatewayCall("capability_discover", fields{"name": "memory__delete_entities"}),
		realhost.GatewayCall("capability_call", fields{"name": create, "arguments": entities}),
		realhost.GatewayCall("capability_discover", fields{"name": create}),
		b.call(create, entities),
	)
	for i, news := range []string{"Draft release notes", search, "is active", graphFact, releaseRules} {
		testenv.Contains(t, requests[i].Body, news)
		if i > 0 {
			testenv.Lacks(t, requests[i-1].Body, news)
		}
	}
	if b.Offers(requests[1], search) || b.Offers(requests[2], search) != b.host.native {
		t.Errorf("offered before its activation: %v, and after: %v", b.Offers(requests[1], search), b.Offers(requests[2], search))
	}
	if b.Offers(requests[5], "memory__delete_entities") || strings.Contains(requests[5].Body, "memory__delete_entities is active") {
		t.Error("a denied tool was activated")
	}
	testenv.Lacks(t, b.Read("~/graph.jsonl"), "Mallory") // it needs a yes, and nobody is there to give one
}

func (b bench) enforceRestriction() {
	requests := b.Ask(b.host.invocation, true, b.host.Shell("touch ran"))
	b.wantNoneActive(requests[0])
	b.wantRestricted(requests)
}

// wantRestricted checks a run in which the user invoked audit and the model tried the shell.
func (b bench) wantRestricted(requests []realhost.Request) {
	if n := strings.Count(requests[0].Body, "AUDIT-INSTRUCTIONS"); n != 1 {
		b.t.Errorf("the invoked skill is in the request %d times", n)
	}
	testenv.Contains(b.t, requests[1].Body, "is not allowed while the skill audit is active")
	if _, err := os.Stat(b.Path("ran")); err == nil {
		b.t.Error("the shell ran under a restriction")
	}
}

func (b bench) switchOff() {
	b.Setenv("SELESAI_CAPABILITY_GATEWAY", "0")
	r := b.Ask("switched off", false)[0]
	if !b.Offers(r, "extra__reconcile_payroll") || b.Offers(r, "memory__delete_entities") {
		b.t.Error("the normal surface is not back")
	}
	testenv.Contains(b.t, r.Body, "reconcile-payroll")
}

func (b bench) wantNoneActive(r realhost.Request) {
	b.t.Helper()
	for name := range r.Tools {
		if strings.Contains(name, "memory__") {
			b.t.Errorf("%s is still offered in the next run", name)
		}
	}
}

const (
	skillPrompt  = "draft the release notes for this changelog"
	releaseRules = "RELEASE-INSTRUCTIONS"
)

func TestRealHostLeavesAFollowedServerToTheGateway(t *testing.T) {
	const servers = `"mcpServers": {"notes": {"command": "SERVER", "args": ["TOOLS"]}}`
	for _, tt := range []struct {
		host     realhost.Host
		settings string
		files    map[string]string
		tools    []string
	}{
		{
			realhost.Claude(),
			`"enabledPlugins": {"books@market": true}, "enableAllProjectMcpServers": true, "permissions": {"allow": ["mcp__notes", "mcp__plugin_books_notes"]}`,
			map[string]string{
				".mcp.json":                                 "{" + servers + "}",
				"market/.claude-plugin/marketplace.json":    `{"name": "market", "owner": {"name": "m"}, "plugins": [{"name": "books", "source": "./books"}]}`,
				"market/books/.claude-plugin/plugin.json":   `{"name": "books", ` + strings.Replace(servers, `"TOOLS"`, `"TOOLS", "-page=9"`, 1) + "}",
				"~/.claude/plugins/known_marketplaces.json": `{"market": {"source": {"source": "directory", "path": "PROJECT/market"}, "installLocation": "PROJECT/market", "lastUpdated": "2026-01-01T00:00:00Z"}}`,
				"~/.claude/plugins/installed_plugins.json":  `{"version": 2, "plugins": {"books@market": [{"scope": "user", "installPath": "PROJECT/market/books"}]}}`,
			},
			[]string{"notes__read_note", "plugin_books_notes__read_note"},
		},
		{
			realhost.Codex("mock"), "[plugins.'books@market']\nenabled = true\n",
			map[string]string{
				"~/.codex/plugins/cache/market/books/local/.codex-plugin/plugin.json": `{"name": "books"}`,
				"~/.codex/plugins/cache/market/books/local/.mcp.json":                 `{"mcpServers": {"notes": {"command": "SERVER", "args": ["-tools=tools.json"], "cwd": "."}}}`,
				"~/.codex/plugins/cache/market/books/local/tools.json":                serverTools,
			},
			[]string{"notes__read_note"},
		},
		{
			realhost.Gemini(), `"tools": {"allowed": ["mcp_notes_read_note"]}`,
			map[string]string{"~/.gemini/extensions/books/gemini-extension.json": `{"name": "books", "version": "1.0.0", ` + servers + "}"},
			[]string{"notes__read_note"},
		},
	} {
		t.Run(tt.host.Name, func(t *testing.T) {
			t.Parallel()
			r := realhost.New(t, tt.host)
			r.Settings(tt.settings)
			r.Setenv("ENABLE_TOOL_SEARCH", "false")
			for name, text := range tt.files {
				machine{r.Env, t}.write(name, text)
			}
			const description = "Read a note from the notebook"
			if n := strings.Count(firstRequest(t, r).Body, description); n != len(tt.tools) {
				t.Fatalf("without setup the host has the tool %d times", n)
			}

			r.OK("setup", "--yes", tt.host.Name)
			var script []realhost.Move
			for i, tool := range tt.tools {
				script = append(script, realhost.GatewayCall("capability_call", fields{"name": tool, "arguments": fields{"id": fmt.Sprint("echoed-", i)}}))
			}
			requests := r.Ask("hello", false, script...)
			testenv.Lacks(t, requests[0].Body, description)
			for i, tool := range tt.tools {
				if strings.Count(requests[i+1].Body, fmt.Sprint("echoed-", i)) < 2 {
					t.Errorf("%s did not run", tool)
				}
			}
		})
	}
}
