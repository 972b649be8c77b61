package serve_test

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/testenv"
)

const (
	theFour      = "capability_catalog capability_discover capability_skill_show capability_call"
	toolsChanged = "notifications/tools/list_changed"
)

func (p *peer) listed() string { return strings.Join(p.toolNames(), " ") }

func skillFile(name, header, body string) string {
	return fmt.Sprintf("---\nname: %s\ndescription: Everything about %s\n%s---\n%s\n", name, name, header, body)
}

func TestActivation(t *testing.T) {
	testenv.Slow(t)
	eachWay(t, func(t *testing.T, w way) {
		env, _ := withFake(t, nil)
		p := w.connect(newPeer(t, w.revision, ""), env)
		p.listen()
		testenv.Contains(t, p.greeting.Get("instructions").Str, "capability_catalog", "fake")
		equal(t, "the list at first", p.listed(), theFour)

		testenv.Contains(t, p.text(native("capability_catalog", `{"query":"return the arguments as text"}`)), "fake__echo")
		testenv.Contains(t, p.refusal(native("fake__echo", `{}`)), "not active")
		testenv.Contains(t, p.refusal(native("capability_discover", `{"name":"fake__ecko"}`)), "fake__echo")
		equal(t, "changes before any activation", len(p.notes(toolsChanged)), 0)

		testenv.Contains(t, p.discover("fake__echo"), "inputSchema")
		equal(t, "a call by name", p.text(byName("fake__echo", `{"a":1}`)), `{"a":1}`)
		if p.stateless() {
			equal(t, "the list, which no request may change", p.listed(), theFour)
			equal(t, "changes", len(p.notes(toolsChanged)), 0)
			return
		}
		equal(t, "changes announced before the result", len(p.notes(toolsChanged)), 1)
		equal(t, "the list", p.listed(), theFour+" fake__echo")
		equal(t, "a native call", p.text(native("fake__echo", `{"a":2}`)), `{"a":2}`)
		p.discover("fake__echo")
		equal(t, "changes after activating again", len(p.notes(toolsChanged)), 1)
	})
}

func TestRevisionIsTheClients(t *testing.T) {
	t.Parallel()
	env := testenv.New(t)
	for _, revision := range []string{"2024-11-05", oldest, wire.Handshake} {
		equal(t, "revision", newPeer(t, revision, "").overStdio(env).greeting.Get("protocolVersion").Str, revision)
	}
	p := newPeer(t, wire.Stateless, "").overStdio(env)
	equal(t, "newest revision", p.greeting.Get("supportedVersions.0").Str, wire.Stateless)
	for _, method := range []string{"tools/list", "prompts/list", "resources/list", "resources/templates/list", "skills/list"} {
		equal(t, method, p.ok(method, `{}`).Get("[resultType,ttlMs,cacheScope]").Raw, `["complete",0,"private"]`)
	}
}

func TestSwitchedOff(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		env, _ := withFake(t, object{"permissions": object{"deny": []string{"fake__exit"}}}, "-instructions", "Mind the gap.")
		env.Write(".sage/skills/knots/SKILL.md", skillFile("knots", "", "Tie a bowline."))
		env.Setenv("SELESAI_CAPABILITY_GATEWAY", "0")
		p := w.connect(newPeer(t, w.revision, ""), env)

		testenv.Contains(t, p.greeting.Get("instructions").Str, "knots: Everything about knots", "Mind the gap.")
		testenv.Contains(t, p.listed(), "fake__echo", "fake__sleep", "capability_skill_show")
		testenv.Lacks(t, p.listed(), "fake__exit", "capability_catalog")
		equal(t, "a native call", p.text(native("fake__echo", `{"a":1}`)), `{"a":1}`)
		testenv.Contains(t, p.refusal(native("fake__exit", `{}`)), "denied")
		testenv.Contains(t, p.text(native("capability_skill_show", `{"name":"knots"}`)), "Tie a bowline.")
	})
}

func TestAlwaysOnToolsFollowTheirServer(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		env, _ := withFake(t, object{"alwaysOn": []string{"fake__change", "fake__new"}})
		p := w.connect(newPeer(t, w.revision, ""), env)
		equal(t, "the list on a cold start", p.listed(), theFour+" fake__change")
		p.listen()
		earlier := len(p.notes(toolsChanged)) // the cold start may have been announced too
		p.text(native("fake__change", `{"add":"new"}`))
		testenv.Eventually(t, "the new tool is announced and listed", func() bool {
			return len(p.notes(toolsChanged)) > earlier && p.listed() == theFour+" fake__change fake__new"
		})
	})
}

func TestHungServerDelaysNoList(t *testing.T) {
	t.Parallel()
	env := testenv.New(t)
	env.Configure(object{"alwaysOn": []string{"well__echo"}, "mcpServers": object{"well": testenv.Fake(t), "hung": testenv.Fake(t, "-fault", "mute")}})
	p := newPeer(t, wire.Handshake, "").overStdio(env)
	// A list of prompts does wait for a while, since the hung server may have some.
	_, prompts := p.start("prompts/list", `{}`)
	equal(t, "the list", p.listed(), theFour+" well__echo")
	equal(t, "a call", p.text(native("well__echo", `{}`)), `{}`)
	equal(t, "answers that waited for the hung server before these", len(prompts), 0)
}

func TestHungServerDelaysNoStartWithTheGatewayOff(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	env := testenv.New(t)
	hung := testenv.Fake(t, "-fault", "mute")
	hung["startTimeout"] = "1h"
	env.Configure(object{"mcpServers": object{"well": testenv.Fake(t), "hung": hung}})
	p := newPeer(t, wire.Handshake, "").overStdio(env, "--no-gateway")
	equal(t, "a call", p.text(native("well__echo", `{}`)), `{}`)
	testenv.Contains(t, p.listed(), "well__echo")
}

func TestWarmStartRunsNoServerUntilACall(t *testing.T) {
	t.Parallel()
	env, journal := withFake(t, nil)
	env.OK("list")
	p := newPeer(t, wire.Handshake, "").overStdio(env)
	p.toolNames()
	p.ok("prompts/list", `{}`)
	p.ok("resources/list", `{}`)
	p.text(native("capability_catalog", `{"query":"echo"}`))
	p.discover("fake__echo")
	equal(t, "starts before a call", len(journal.Starts()), 1)
	p.text(native("fake__echo", `{}`))
	equal(t, "starts after it", len(journal.Starts()), 2)
}

func TestResultWaitsForAHostThatRelists(t *testing.T) {
	t.Parallel()
	env, _ := withFake(t, nil)
	p := newPeer(t, wire.Handshake, "")
	p.name = "gemini-cli-mcp-client"
	p.overStdio(env).toolNames()

	discovery, result := p.start("tools/call", native("capability_discover", `{"name":"fake__echo"}`))
	p.hears(toolsChanged, "")
	listing, list := p.start("tools/list", `{}`)
	testenv.Contains(t, string(p.await(list).Result), "fake__echo")
	p.await(result)
	position := func(id string) int {
		return slices.IndexFunc(p.heard, func(m wire.Message) bool { return string(m.ID) == id })
	}
	if position(discovery) < position(listing) {
		t.Error("the result came before the new list")
	}
}

func TestAllowancesForHosts(t *testing.T) {
	t.Parallel()
	env, _ := withFake(t, nil)
	claude := newPeer(t, wire.Handshake, "").overStdio(env, "--host", "claude")
	equal(t, "tools that Claude Code must not defer", strings.Count(claude.ok("tools/list", `{}`).Raw, `"anthropic/alwaysLoad":true`), 4)

	crush := newPeer(t, wire.Stateless, "")
	crush.onStdio(env.Command("serve", "--host", "crush"))
	crush.fails(wire.CodeUnsupportedVersion, "server/discover", `{}`)
	crush.revision = wire.Handshake
	equal(t, "Crush's tools", crush.greet().listed(), theFour)

	for _, w := range []way{{"stdio", wire.Handshake}, {"http", wire.Handshake}} {
		gemini := newPeer(t, w.revision, "")
		gemini.name = "gemini-cli-mcp-client"
		w.connect(gemini, env, "--no-gateway")
		equal(t, "arguments from Gemini CLI", gemini.text(native("fake__echo", `{"a":1,"wait_for_previous":true}`)), `{"a":1}`)
	}

	// OpenCode cancels each call after it has succeeded.
	opencode := newPeer(t, wire.Handshake, "").overStdio(env, "--host", "opencode")
	id, response := opencode.start("tools/call", byName("fake__echo", `{}`))
	opencode.await(response)
	opencode.notify("notifications/cancelled", `{"requestId":`+id+`}`)
	equal(t, "a call after a late cancellation", opencode.text(byName("fake__echo", `{}`)), `{}`)
}

func TestBadLinesCostOnlyThemselves(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	p := newPeer(t, wire.Handshake, "")
	stdin := p.onStdio(testenv.New(t).Command("serve"))
	p.greet()
	_, _ = io.WriteString(stdin, "\r\nnot json\n[]\n"+`{"id":"v1","method":"ping"}`+"\n"+
		`{"jsonrpc":"2.0","id":"deep","method":"ping","params":`+strings.Repeat("[", 5000)+strings.Repeat("]", 5000)+"}\n"+
		`{"jsonrpc":"2.0","id":"big","method":"ping","params":{"a":"`+strings.Repeat("x", wire.MaxMessage)+"\"}}\n")
	p.fails(wire.CodeMethodNotFound, "no/such", `{}`)
	equal(t, "the list afterwards", p.listed(), theFour)

	var refusals []string
	for _, m := range p.heard[1:6] {
		refusals = append(refusals, fmt.Sprintf("%s %d", m.ID, m.Error.Code))
	}
	equal(t, "refusals", strings.Join(refusals, ", "), `null -32700, null -32600, "v1" -32600, "deep" -32600, "big" -32600`)
	testenv.Contains(t, p.heard[5].Error.Message, "64 MiB")
}

func TestAnIDMayBeUsedAgainAtOnce(t *testing.T) {
	t.Parallel()
	env, _ := withFake(t, nil)
	p := newPeer(t, wire.Handshake, "").overStdio(env)
	p.notify("notifications/initialized", `{}`) // so may this
	for range 500 {
		p.lastID = 0
		p.text(byName("fake__echo", `{}`))
		p.lastID = 0
		p.ok("ping", `{}`)
	}
}

func TestPipedRequestsAreAnsweredAndServersStopped(t *testing.T) {
	t.Parallel()
	env, journal := withFake(t, nil)
	result := env.Pipe(`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{}}}
{"jsonrpc":"2.0","id":2,"method":"tools/call","params":`+byName("fake__sleep", `{"ms":50}`)+`}`, "serve")
	equal(t, "exit status", result.Status, 0)
	testenv.Contains(t, result.Stdout, `"id":2,"result":{"content":[{"type":"text","text":"{\"ms\":50}"}]`)
	for _, pid := range journal.Starts() {
		equal(t, "a server is still running", testenv.Alive(t, pid), false)
	}
}

// The catalog has the shape of a real one: 527 tools on 70 servers, and 342 skills.
func TestSizesForALargeCatalog(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	env, servers := testenv.New(t), object{}
	words := strings.Fields("invoice calendar 天气预报 repository container «quoted» <markup> shipment dataset pipeline ticket " +
		"document weather payroll cluster telemetry catalogue translation spreadsheet firmware")
	prose := func(seed, count int) string {
		var text []string
		for i := range count {
			text = append(text, words[(seed*7+i*i+i*seed)%len(words)])
		}
		return strings.Join(text, " ")
	}
	for server := range 70 {
		var tools []string
		for i := server; i < 527; i += 70 {
			tools = append(tools, fmt.Sprintf(`{"name":"%s_with_a_rather_long_name_%d","description":%s,"inputSchema":{"type":"object"}}`,
				words[i%2], i, wire.Quote(prose(i, 60))))
		}
		file := env.Write(fmt.Sprintf("~/tools/%d.json", server), `{"tools":[`+strings.Join(tools, ",")+`]}`)
		servers[fmt.Sprintf("the-%s-service-%d", words[server%2], server)] = testenv.Fake(t, "-tools", file)
	}
	for i := range 342 {
		name := fmt.Sprintf("skill-with-a-name-as-long-as-real-ones-are-%d", i)
		env.Write(".sage/skills/"+name+"/SKILL.md", fmt.Sprintf("---\nname: %s\ndescription: %s\n---\n%s", name, prose(i, 70), prose(i, 400)))
	}
	env.Configure(object{"mcpServers": servers})
	env.OK("list")

	for _, revision := range []string{wire.Handshake, wire.Stateless} {
		p := newPeer(t, revision, "").overStdio(env)
		guide := p.greeting.Get("instructions")
		testenv.Contains(t, guide.Str, "the-calendar-service-69", "rust-expert")
		if size := len(p.ok("tools/list", `{}`).Raw) + len(guide.Raw); size > 9000+2400 {
			t.Errorf("the tool list and the guide take %d bytes", size)
		}
		for i := range words {
			hits := p.ok("tools/call", native("capability_catalog", fmt.Sprintf(`{"query":%q,"limit":5}`, prose(i, 3)))).Get("content.0.text")
			if lines := strings.Count(hits.Str, "\n") + 1; lines < 5 || len(hits.Raw) > 1500 {
				t.Errorf("five hits take %d lines and %d bytes:\n%s", lines, len(hits.Raw), hits.Str)
			}
		}
	}
}
