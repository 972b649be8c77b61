package serve_test

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/testenv"
)

// awkward is JSON that does not survive being decoded and encoded again.
const awkward = `{"z":9007199254740993,"a":[1.0,1e400,"<\u00e9>&é"],"unknown":null}`

// bare returns a result without what the stateless revision adds to every one.
func (p *peer) bare(result []byte) string {
	fields := wire.ParseObject(result)
	if p.stateless() {
		equal(p.t, "resultType", wire.Text(fields.Get("resultType")), "complete")
		fields.Delete("resultType", "ttlMs", "cacheScope")
	}
	return string(fields.JSON())
}

func TestSameJSON(t *testing.T) {
	testenv.Slow(t)
	eachPairing(t, func(t *testing.T, w way, env *testenv.Env, _ testenv.Journal) {
		p := w.connect(newPeer(t, w.revision, ""), env)
		equal(t, "arguments", p.text(byName("fake__echo", awkward)), awkward)

		result := `{"novel":true,"content":[{"type":"hologram","b":1,"a":2}],"structuredContent":` + awkward + `,"_meta":` + awkward + `}`
		got := p.request("tools/call", byName("fake__raw", fmt.Sprintf(`{"result":%s}`, wire.Quote(result))))
		equal(t, "result", p.bare(got.Result), result)

		refusal := p.fails(-32099, "tools/call", byName("fake__refuse", awkward))
		equal(t, "error", refusal.Message+" "+string(refusal.Data), "refused "+awkward)

		seen := p.text(withMeta(byName("fake__inspect", `{}`), `{"trace":9007199254740993}`))
		equal(t, "_meta", gjson.Get(seen, "params._meta.trace").Raw, "9007199254740993")

		large := `{"a":"` + strings.Repeat("x", 5<<20) + `"}`
		equal(t, "5 MB each way", p.text(byName("fake__echo", large)), large)
	})
}

func TestStructuredContentFitsTheRevision(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		env, _ := withFake(t, nil, "-revision", wire.Stateless)
		p := w.connect(newPeer(t, w.revision, ""), env)
		for _, value := range []string{`[9007199254740993]`, `"text"`, `false`} {
			result := p.ok("tools/call", byName("fake__raw", fmt.Sprintf(`{"result":%q}`, `{"content":[],"structuredContent":`+value+`}`)))
			if !p.stateless() {
				value = `{"result":` + value + `}`
			}
			equal(t, "structuredContent", result.Get("structuredContent").Raw, value)
		}
	})
}

func TestSameSchema(t *testing.T) {
	testenv.Slow(t)
	eachWay(t, func(t *testing.T, w way) {
		rest := `"novel":` + awkward + `,"inputSchema":{"type":"object","properties":{"z":{"$ref":"#/$defs/n"},"a":true},` +
			`"$defs":{"n":{"enum":[9007199254740993]}},"additionalProperties":false}}`
		env, _ := withFake(t, nil, "-tools", testenv.WriteFile(t, t.TempDir()+"/tools.json", `{"tools":[{"name":"t",`+rest+`]}`))
		p := w.connect(newPeer(t, w.revision, ""), env, "--no-gateway")
		equal(t, "definition", p.ok("tools/list", `{}`).Get("tools.1").Raw, `{"name":"fake__t",`+rest)
	})
}

func TestProgressAndLogs(t *testing.T) {
	eachPairing(t, func(t *testing.T, w way, env *testenv.Env, _ testenv.Journal) {
		p := w.connect(newPeer(t, w.revision, ""), env)
		p.text(withMeta(byName("fake__sleep", `{"steps":2}`), `{"progressToken":9007199254740993}`))
		p.text(byName("fake__sleep", `{"steps":2}`))
		equal(t, "progress", strings.Join(p.notes("notifications/progress"), ""),
			`{"progressToken":9007199254740993,"progress":1}{"progressToken":9007199254740993,"progress":2}`)

		for _, level := range []string{"error", "info"} {
			call := byName("fake__log", `{"text":"at `+level+`"}`)
			if p.stateless() {
				call = withMeta(call, fmt.Sprintf(`{%q:%q}`, wire.MetaLogLevel, level))
			} else {
				p.ok("logging/setLevel", `{"level":"`+level+`"}`)
			}
			p.text(call)
		}
		equal(t, "logs", strings.Join(p.notes("notifications/message"), ""), `{"level":"info","data":"at info"}`)
	})
}

func TestCancellation(t *testing.T) {
	eachPairing(t, func(t *testing.T, w way, env *testenv.Env, journal testenv.Journal) {
		p := w.connect(newPeer(t, w.revision, canDoAll), env)
		slow, _ := p.start("tools/call", byName("fake__sleep", `{"ms":600000}`))
		other, _ := p.start("tools/call", byName("fake__sleep", `{"ms":600001}`))
		testenv.Eventually(t, "both calls run", func() bool { return len(journal.Lines(`"ms":6000`)) == 2 })

		p.notify("notifications/cancelled", `{"requestId":`+slow+`}`)
		testenv.Eventually(t, "the server is told", func() bool { return len(journal.Lines("cancelled {")) > 0 })
		p.text(byName("fake__echo", `{}`))
		equal(t, "cancelled calls", strings.Join(journal.Lines("cancelled {"), " "), `cancelled {"ms":600000}`)
		p.notify("notifications/cancelled", `{"requestId":`+other+`}`)
	})
}

func TestQuestionsFromServers(t *testing.T) {
	answers := map[string]string{
		"elicitation/create":     `{"action":"accept","content":{"z":9007199254740993,"a":"b"},"novel":1}`,
		"sampling/createMessage": `{"role":"assistant","content":{"type":"text","text":"hi","novel":1},"model":"m"}`,
		"roots/list":             `{"roots":[{"uri":"file:///b","novel":1},{"uri":"file:///a"}]}`,
	}
	eachPairing(t, func(t *testing.T, w way, env *testenv.Env, journal testenv.Journal) {
		p := newPeer(t, w.revision, canDoAll)
		p.answer = func(method string, params gjson.Result) string {
			if method != "roots/list" {
				testenv.Contains(t, params.Raw, "Who goes there?")
			}
			return answers[method]
		}
		w.connect(p, env)
		for method, answer := range answers {
			equal(t, method, p.text(byName("fake__ask", fmt.Sprintf(`{"method":%q,"message":"Who goes there?"}`, method))), answer)
		}
		begun := len(journal.Lines(`"name":"ask"`)) - len(journal.Lines("requestState"))
		equal(t, "calls that the server saw begin", begun, len(answers))
	})
}

func TestQuestionToAClientThatCannotAnswer(t *testing.T) {
	testenv.Slow(t)
	eachPairing(t, func(t *testing.T, w way, env *testenv.Env, _ testenv.Journal) {
		p := w.connect(newPeer(t, w.revision, ""), env)
		testenv.Contains(t, p.ok("tools/call", byName("fake__ask", `{}`)).Raw, "elicitation/create")
		equal(t, "requests to the client", len(p.notes("elicitation/create")), 0)
	})
}

func TestRequestStateWorksOnceAndOnlyForItsCall(t *testing.T) {
	t.Parallel()
	env, journal := withFake(t, object{"permissions": object{"ask": []string{"fake__*"}}})
	p := newPeer(t, wire.Stateless, canAsk).overStdio(env)
	p.answer = func(string, gjson.Result) string { return `{"action":"accept"}` }
	call := byName("fake__sleep", `{"steps":1}`)

	asked := p.once("tools/call", withMeta(call, `{"progressToken":"first"}`))
	equal(t, "calls before the approval", len(journal.Lines("tools/call")), 0)
	forged := strings.Replace(p.nextRound(call, asked), `"requestState":"`, `"requestState":"x`, 1)
	p.fails(wire.CodeInvalidParams, "tools/call", forged)
	p.fails(wire.CodeInvalidParams, "tools/call", p.nextRound(byName("fake__exit", `{}`), asked))

	unanswered := strings.Replace(p.nextRound(call, asked), `"inputResponses":{"q"`, `"inputResponses":{"other"`, 1)
	asked = p.once("tools/call", unanswered)
	equal(t, "a round without the answer", wire.View(asked.Result).Get("resultType").Str, "input_required")

	retry := withMeta(p.nextRound(call, asked), `{"progressToken":"last"}`)
	equal(t, "result", p.text(retry), `{"steps":1}`)
	equal(t, "progress", strings.Join(p.notes("notifications/progress"), ""), `{"progressToken":"last","progress":1}`)
	p.fails(wire.CodeInvalidParams, "tools/call", retry)
	equal(t, "calls", len(journal.Lines("tools/call")), 1)
}

func TestRootsReachARealServer(t *testing.T) {
	testenv.Slow(t)
	eachWay(t, func(t *testing.T, w way) {
		env := testenv.New(t)
		env.Configure(object{"mcpServers": object{"files": object{"command": testenv.NPM(t, ".bin/mcp-server-filesystem")}}})
		var root atomic.Value
		root.Store(env.Dir)
		p := newPeer(t, w.revision, canDoAll)
		p.answer = func(string, gjson.Result) string { return fmt.Sprintf(`{"roots":[{"uri":"file://%s"}]}`, root.Load()) }
		w.connect(p, env)
		allows := func(dir string) func() bool {
			return func() bool { return strings.HasSuffix(p.text(byName("files__list_allowed_directories", `{}`)), dir) }
		}
		testenv.Eventually(t, "the server has the roots", allows(env.Dir))
		if !p.stateless() {
			root.Store(env.Home)
			p.notify("notifications/roots/list_changed", `{}`)
			testenv.Eventually(t, "the server has the new roots", allows(env.Home))
		}
	})
}
