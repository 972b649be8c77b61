//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/skillgate/skillgate/bench/rig"
	"github.com/skillgate/skillgate/internal/core/catalog"
	"github.com/skillgate/skillgate/internal/format/wire"
)

// A contender is a gateway and how it is spoken to.
type contender struct {
	start  func() *client
	search func(c *client, query string) (json.RawMessage, float64)
	invoke func(c *client, server, tool string) float64
}

const restingTime = 3 * time.Second

var callArguments = map[string]string{"text": "hello"}

func (b *bench) contenders(h home) (ours, ratel contender) {
	ours = contender{
		start: func() *client { return connect(h.Command(b.Skillgate, "serve")) },
		search: func(c *client, query string) (json.RawMessage, float64) {
			return c.call("capability_catalog", map[string]any{"query": query})
		},
		invoke: func(c *client, server, tool string) float64 {
			_, ms := c.call("capability_call", map[string]any{"name": catalog.ToolName(server, tool), "arguments": callArguments})
			return ms
		},
	}
	ratel = contender{
		start: func() *client { return connect(h.Command("node", tool("ratel-gateway.mjs"), h.Config)) },
		search: func(c *client, query string) (json.RawMessage, float64) {
			return c.call("search_tools", map[string]any{"query": query})
		},
		invoke: func(c *client, server, tool string) float64 {
			result, ms := c.call("invoke_tool", map[string]any{"toolId": server + "__" + tool, "args": callArguments})
			sample{output: string(result)}.holding("hello")
			return ms
		},
	}
	return ours, ratel
}

// gateway measures both gateways over MCP, in front of the same servers.
func (b *bench) gateway() {
	servers := b.Replay(b.serverDir)
	h := b.newHome(servers)
	ours, ratel := b.contenders(h)
	printHeader(fmt.Sprintf("over MCP, %d servers", len(servers)), "Skillgate", "@ratel-ai/mcp-server", "better by", "target")

	cold := medians(5, func() float64 { clearCache(h); return ours.firstSearch(b.queries[0]) })
	warm := medians(9, func() float64 { return ours.firstSearch(b.queries[0]) }, func() float64 { return ratel.firstSearch(b.queries[0]) })
	printRow("warm start to first search result, ms", warm[0], warm[1], 20)
	printRow("the same with an empty cache, ms", cold[0], warm[1], 0)

	our, their := ours.start(), ratel.start()
	defer our.close()
	defer their.close()
	printRow("tool list and instructions, bytes", surface(our), surface(their), 0)
	ourMS, ourBytes := ours.searches(our, b.queries)
	theirMS, theirBytes := ratel.searches(their, b.queries)
	time.Sleep(restingTime)
	ourRest, theirRest := our.footprint(), their.footprint()
	printRow("one search, ms", ourMS, theirMS, 30)
	printRow("the text of one search result, bytes", ourBytes, theirBytes, 3)
	printRow("memory at rest, MiB", ourRest.mib, theirRest.mib, 3)
	printRow("of that, not shared with other copies, MiB", ourRest.ownMiB, theirRest.ownMiB, 0)
	fmt.Printf("| child processes at rest | %.0f | %.0f | | none, %s |\n", ourRest.children, theirRest.children, metOrMissed(ourRest.children == 0))

	name := slices.Min(slices.Collect(maps.Keys(servers)))
	server := servers[name]
	first := wire.View(rig.Must(os.ReadFile(server.Args[1]))).Get("tools.0.name").Str
	direct := connect(h.Command(server.Command, server.Args...))
	defer direct.close()
	calls := medians(30,
		batch(func() float64 { _, ms := direct.call(first, callArguments); return ms }),
		batch(func() float64 { return ours.invoke(our, name, first) }),
		batch(func() float64 { return ratel.invoke(their, name, first) }))
	printRow("added to a proxied call, ms", calls[1]-calls[0], calls[2]-calls[0], 2)
}

func batch(measure func() float64) func() float64 {
	return func() float64 { return medians(100, measure)[0] }
}

func (g contender) firstSearch(query string) float64 {
	started := time.Now()
	c := g.start()
	defer c.close()
	c.request("tools/list", struct{}{})
	result, _ := g.search(c, query)
	took := since(started)
	sample{output: string(result)}.holding("__")
	return took
}

func (g contender) searches(c *client, queries []string) (ms, bytes float64) {
	var times, sizes []float64
	for _, query := range slices.Repeat(queries, 1+100/len(queries)) {
		result, took := g.search(c, query)
		times = append(times, took)
		sizes = append(sizes, float64(len(wire.View(result).Get("content.0.text").Str)))
	}
	return median(times), median(sizes)
}

func surface(c *client) float64 {
	list, _ := c.request("tools/list", struct{}{})
	return float64(len(list) + len(wire.ParseObject(c.welcome).Get("instructions")))
}
