package faults_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/testenv"
)

func named(t *testing.T, names ...string) object {
	var tools []string
	for _, name := range names {
		tools = append(tools, fmt.Sprintf(`{"name":%q,"inputSchema":{"type":"object"}}`, name))
	}
	return replaying(t, tools...)
}

// checkNames requires count tools with distinct names that a host accepts, each
// of which reaches its own tool. It returns the names by server and tool.
func checkNames(t *testing.T, env *testenv.Env, count int) string {
	h, safe := serve(t, env), regexp.MustCompile(`^[A-Za-z0-9_-]{1,60}$`)
	owners := map[string]string{}
	for _, tool := range list(env).Get("tools").Array() {
		name := tool.Get("name").Str
		owners[name] = tool.Get("server").Str + "/" + tool.Get("tool").Str
		if !safe.MatchString(name) {
			t.Errorf("a host would refuse %q", name)
		}
		equal(t, "the tool that "+name+" reached", h.call(name, "{}").Get("_meta.tool").Str, tool.Get("tool").Str)
	}
	equal(t, "distinct names", len(owners), count)
	return fmt.Sprint(owners)
}

func TestOddNamesAreMadeSafe(t *testing.T) {
	long := strings.Repeat("n", 79)
	checkNames(t, machine(t, object{"my server": named(t, "files.read", "a/b", "查询", "搜索", long+"1", long+"2")}), 6)
}

func TestCollidingNamesStayApartInAnyOrder(t *testing.T) {
	env := machine(t, nil)
	var outcomes []string
	for _, late := range []string{"a", "a__b"} {
		servers := object{"a": named(t, "search", "b__c", "get.item", "get_item"), "a__b": named(t, "search", "c")}
		entry := servers[late].(object)
		entry["args"] = append(entry["args"].([]string), "-delay", "200ms")
		env.Configure(object{"mcpServers": servers})
		outcomes = append(outcomes, checkNames(t, env, 6))
	}
	equal(t, "names", outcomes[0], outcomes[1])
}

func TestEveryPageIsListedOnce(t *testing.T) {
	servers := object{}
	for _, fault := range []string{"", "repeat-cursor", "empty-cursor", "empty-end", "endless-pages"} {
		servers["paged-"+fault] = testenv.Fake(t, "-generate", "6", "-page", "2", "-fault", fault)
	}
	env := machine(t, servers)
	catalog := list(env)
	for server := range servers {
		equal(t, server, catalog.Get(fmt.Sprintf(`tools.#(server==%q)#.tool|@ugly`, server)).Raw, `["tool_0","tool_1","tool_2","tool_3","tool_4","tool_5"]`)
	}
	testenv.Contains(t, catalog.Get("problems.0.message").Str, "endless-pages", "limit of 10000 pages")
	equal(t, "the gateway's own cursor", serve(t, env, "--no-gateway").request("tools/list", "{}").Get("result.nextCursor").Exists(), false)
}

func TestAHostMayIgnoreListChanged(t *testing.T) {
	const changed = "notifications/tools/list_changed"
	env := machine(t, object{"s": testenv.Fake(t)})
	h := serve(t, env)
	h.succeeds("s__echo", "{}")
	h.request("tools/list", "{}")
	before := len(h.messages(changed))
	for range 3 {
		h.request("tools/call", direct("capability_discover", `{"name":"s__echo"}`))
		testenv.Eventually(t, "the change is announced", func() bool { return len(h.messages(changed)) > before })
		equal(t, "result", h.succeeds("s__echo", `{"a":1}`), `{"a":1}`)
	}
	h.succeeds("s__sleep", `{"ms":200}`) // time for a needless notification to show up
	equal(t, "notifications", len(h.messages(changed)), before+1)
}

func TestTheCatalogFollowsAServersList(t *testing.T) {
	testenv.Slow(t)
	entry, journal := watched(t)
	env := machine(t, nil)
	env.Configure(object{"mcpServers": object{"s": entry}, "permissions": object{"deny": []string{"s__forbidden"}}})
	h := serve(t, env)
	h.succeeds("s__change", `{"add":"forbidden"}`)
	h.succeeds("s__change", `{"add":"fresh","remove":"echo"}`)
	testenv.Eventually(t, "the new tool works", func() bool { return textOf(h.call("s__fresh", `{"a":1}`)) == `{"a":1}` })
	h.fails("s__echo", "{}", `no tool is named "s__echo"`)
	h.fails("s__forbidden", "{}", "denied")
	equal(t, "forbidden calls", len(journal.Lines(`"name":"forbidden"`)), 0)

	// A new process of the server would list its old tools, so these are the cache's.
	cached := list(env).Get("tools.#.name").Raw
	testenv.Contains(t, cached, "s__fresh")
	testenv.Lacks(t, cached, "s__echo", "s__forbidden")
}

func TestInputPastTheLimitsIsRefused(t *testing.T) {
	testenv.Slow(t)
	const depth = 1_000_000
	deep := func(depth int) string {
		return `{"name":"deep","inputSchema":{"type":"object","not":` + strings.Repeat(`{"not":`, depth) + "true" + strings.Repeat("}", depth) + "}}"
	}
	env := machine(t, object{
		"s":       testenv.Fake(t),
		"crowded": testenv.Fake(t, "-generate", "100001"),
		"deep":    replaying(t, deep(200), `{"name":"flat"}`),
		"abyss":   replaying(t, deep(depth)),
	})
	catalog := list(env)
	for server, want := range map[string]string{"crowded": "limit of 100000 tools", "deep": "limit of 128 levels", "abyss": "limit of 5000 levels"} {
		testenv.Contains(t, catalog.Get(fmt.Sprintf(`problems.#(message%%"*%s*").message`, `\"`+server+`\"`)).Str, want)
	}
	equal(t, "tools", catalog.Get(`tools.#(server!="s")#.name|@ugly`).Raw, `["deep__flat"]`)

	h := serve(t, env)
	pid := h.succeeds("s__inspect", "{}")
	h.fails("s__big", `{"bytes":67108864}`, `server "s"`, "limit of 64 MiB")
	refusal := h.request("tools/call", byName("s__echo", fmt.Sprintf(`{"text":"%s"}`, strings.Repeat("x", 64<<20))))
	testenv.Contains(t, refusal.Raw, "limit of 64 MiB")
	abyss := h.request("tools/call", byName("s__echo", `{"a":`+strings.Repeat("[", 20*depth)+strings.Repeat("]", 20*depth)+"}"))
	equal(t, "a deep request is refused", abyss.Get("error").Exists(), true)
	equal(t, "the server afterwards", h.succeeds("s__inspect", "{}"), pid)
}
