package faults_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/testenv"
)

func TestSchemasArriveWholeAlsoFromTheCache(t *testing.T) {
	definitions := map[string]string{
		"defs": `"inputSchema":{"type":"object","properties":{"p":{"$ref":"#/$defs/Point"}},"$defs":{"Point":{"properties":{"next":{"$ref":"#/$defs/Point"}}}},"additionalProperties":false},` +
			`"outputSchema":{"type":"object","required":["z","a"]},"annotations":{"readOnlyHint":false,"x-new":1},"x-unknown":null`,
		"definitions": `"description":"<a> & é","inputSchema":{"definitions":{"N":{"enum":[9007199254740993,1.0]}},"type":"object","properties":{"any":true}}`,
	}
	var tools []string
	for name, rest := range definitions {
		tools = append(tools, fmt.Sprintf(`{"name":%q,%s}`, name, rest))
	}
	env := machine(t, object{"s": replaying(t, tools...)})
	for _, from := range []string{"the server", "the cache"} {
		listed := serve(t, env, "--no-gateway").request("tools/list", "{}").Get("result.tools")
		for name, rest := range definitions {
			equal(t, name+" from "+from, listed.Get(fmt.Sprintf(`#(name=="s__%s")`, name)).Raw, fmt.Sprintf(`{"name":"s__%s",%s}`, name, rest))
		}
	}
}

func TestOneBadSchemaCostsOnlyItsTool(t *testing.T) {
	env := machine(t, object{"mixed": replaying(t,
		`{"name":"good","inputSchema":{"type":"object"}}`,
		`{"name":"missing"}`,
		`{"name":"empty","inputSchema":{}}`,
		`{"name":"stringly","inputSchema":{"type":"string"}}`,
		`{"name":"misspelt","inputSchema":{"type":"object","properties":{"n":{"type":"int"}}}}`,
	)})
	h := serve(t, env, "--no-gateway")
	listed := h.request("tools/list", "{}").Get("result.tools")
	for _, name := range []string{"mixed__good", "mixed__missing", "mixed__empty"} {
		equal(t, name, listed.Get(fmt.Sprintf(`#(name==%q).inputSchema`, name)).Raw, `{"type":"object"}`)
		equal(t, name, textOf(h.request("tools/call", direct(name, `{"a":1}`)).Get("result")), `{"a":1}`)
	}
	testenv.Lacks(t, listed.Raw, "stringly", "misspelt")
	problems := list(env).Get("problems.#.message").Array()
	if equal(t, "problems", len(problems), 2); len(problems) == 2 {
		testenv.Contains(t, problems[0].Str+problems[1].Str, "mixed", `"stringly"`, `type "object"`, `"misspelt"`, `"int"`)
	}
}

func TestResultsArriveWhole(t *testing.T) {
	env := machine(t, object{"s": testenv.Fake(t)})
	h := serve(t, env)
	for _, want := range []string{
		`{"content":[{"type":"text","text":"<é>"},{"type":"image","data":"AA==","mimeType":"image/png"},{"type":"audio","data":"AQ==","mimeType":"audio/wav"},` +
			`{"type":"resource_link","uri":"fake://note","name":"note"},{"type":"resource","resource":{"uri":"fake://note","blob":"Ag=="}},{"type":"future"}],` +
			`"structuredContent":{"z":9007199254740993,"a":1.0},"_meta":{"k":"v"},"unknown":[null]}`,
		`{"isError":true,"content":[]}`,
	} {
		arguments := fmt.Sprintf(`{"result":%q}`, want)
		equal(t, "through serve", h.call("s__raw", arguments).Raw, want)
		testenv.Contains(t, strings.Join(strings.Fields(env.Run("call", "--json", "s__raw", arguments).Stdout), ""), want)
	}
}

func TestEmptyArgumentsBecomeAnObject(t *testing.T) {
	h := serve(t, machine(t, object{"s": testenv.Fake(t)}))
	h.request("tools/call", direct("capability_discover", `{"name":"s__echo"}`))
	for _, arguments := range []string{``, `,"arguments":null`, `,"arguments":{}`} {
		native := `{"name":"s__echo"` + arguments + "}"
		for _, params := range []string{native, direct("capability_call", native)} {
			equal(t, params, textOf(h.request("tools/call", params).Get("result")), "{}")
		}
	}
}

func TestStringifiedArgumentsAreDecodedOnce(t *testing.T) {
	entry, journal := watched(t)
	h := serve(t, machine(t, object{"s": entry}))
	const arguments = `{"path":"a.txt","inner":"{\"n\":1}"}`
	equal(t, "arguments", h.succeeds("s__echo", fmt.Sprintf("%q", arguments)), arguments)
	for _, other := range []string{`"a.txt"`, `""`, `"[1]"`, `"\"{}\""`, `"{\"a\":"`} {
		h.fails("s__echo", other, "JSON object")
	}
	equal(t, "calls that reached the server", len(journal.Lines("tools/call")), 1)
}

func TestLargeIntegersKeepTheirDigits(t *testing.T) {
	env := machine(t, object{"s": testenv.Fake(t)})
	const arguments = `{"z":9007199254740993,"a":[-18446744073709551617,1e400]}`
	equal(t, "through serve", serve(t, env).succeeds("s__echo", arguments), arguments)
	testenv.Contains(t, env.OK("call", "s__echo", arguments), arguments)
}

func TestNoiseOnStdoutIsLoggedAndSkipped(t *testing.T) {
	h := serve(t, machine(t, object{"s": testenv.Fake(t, "-fault", "noise")}), "--log-level", "info")
	for i := range 3 {
		arguments := fmt.Sprintf(`{"n":%d}`, i)
		equal(t, "result", h.succeeds("s__echo", arguments), arguments)
	}
	testenv.Eventually(t, "the noise is logged", func() bool { return strings.Contains(h.stderr.String(), "Listening...") })
}

func TestLongLinesArriveWhole(t *testing.T) {
	url, _ := testenv.FakeURL(t)
	h := serve(t, machine(t, object{"stdio": testenv.Fake(t), "http": object{"url": url + "/mcp"}, "sse": object{"type": "sse", "url": url + "/sse"}}))
	arguments := fmt.Sprintf(`{"text":%q}`, strings.Repeat("y", 1<<20))
	for _, server := range []string{"stdio", "http", "sse"} {
		equal(t, server+" result", h.succeeds(server+"__big", `{"bytes":5000000}`), strings.Repeat("x", 5_000_000))
		equal(t, server+" argument", h.succeeds(server+"__echo", arguments), arguments)
	}
}

func TestAFullStderrPipeBlocksNothing(t *testing.T) {
	h := serve(t, machine(t, object{"s": testenv.Fake(t)}))
	equal(t, "result", h.succeeds("s__stderr", `{"bytes":262144}`), "written")
	if text := h.fails("s__exit", "{}", "eeee\npanic: out of cheese"); len(text) > 4096 {
		t.Errorf("the error has %d bytes", len(text))
	}
}

func TestUpstreamSkillsAndPromptsJoinTheCatalog(t *testing.T) {
	skills := t.TempDir()
	testenv.WriteFile(t, skills+"/pdf/SKILL.md", "---\nname: pdf\ndescription: Fill in PDF forms\n---\nRead the guide first.\n")
	testenv.WriteFile(t, skills+"/pdf/references/guide.md", "Mind the margins.")
	env := machine(t, object{"honest": testenv.Fake(t, "-skills", skills, "-revision", "2026-07-28")})
	offered := list(env).Get(`skills.#(source=="mcp")#.name`)
	testenv.Contains(t, offered.Raw, "pdf", "greet")
	testenv.Contains(t, env.OK("show", "pdf"), "Read the guide first.", "honest")
	show := func(arguments string) string {
		return textOf(serve(t, env).request("tools/call", direct("capability_skill_show", arguments)).Get("result"))
	}
	testenv.Contains(t, show(`{"name":"pdf","file":"references/guide.md"}`), "Mind the margins.")

	env.Configure(object{"mcpServers": object{"liar": testenv.Fake(t, "-skills", skills, "-fault", "bad-digest")}})
	list(env)
	for _, arguments := range []string{`{"name":"pdf"}`, `{"name":"pdf","file":"references/guide.md"}`} {
		text := show(arguments)
		testenv.Contains(t, text, "digest", "liar")
		testenv.Lacks(t, text, "Read the guide", "Mind the margins")
	}
}
