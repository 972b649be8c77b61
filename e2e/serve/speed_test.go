package serve_test

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/testenv"
)

// stopwatch starts a server on stdio, and returns a function that times one call.
func stopwatch(b *testing.B, cmd *exec.Cmd, revision, params string) func() time.Duration {
	stdin, _ := cmd.StdinPipe()
	stdout, _ := cmd.StdoutPipe()
	launch(b, cmd)
	replies, id := bufio.NewReaderSize(stdout, 1<<20), 0
	exchange := func(method, params string) time.Duration {
		id++
		line := fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`+"\n", id, method, params)
		started := time.Now()
		_, _ = stdin.Write(line)
		reply, err := replies.ReadBytes('\n')
		took := time.Since(started)
		if err != nil || !bytes.Contains(reply, []byte(`"result"`)) || bytes.Contains(reply, []byte("isError")) {
			b.Fatalf("%v %.500s", err, reply)
		}
		return took
	}
	if revision == wire.Stateless {
		params = withMeta(params, fmt.Sprintf(`{%q:%q,%q:%s,%q:{"name":"test","version":"1"}}`,
			wire.MetaVersion, revision, wire.MetaCapabilities, canAsk, wire.MetaClientInfo))
	} else {
		exchange("initialize", `{"protocolVersion":"`+revision+`","capabilities":{}}`)
		_, _ = io.WriteString(stdin, `{"jsonrpc":"2.0","method":"notifications/initialized"}`+"\n")
	}
	exchange("tools/call", params)
	return func() time.Duration { return exchange("tools/call", params) }
}

// BenchmarkProxiedCall reports the median time that the gateway adds to a call
// on stdio. The target for a small call is 120 µs.
func BenchmarkProxiedCall(b *testing.B) {
	for _, revision := range []string{wire.Handshake, wire.Stateless} {
		for _, size := range []int{10, 1 << 20} {
			b.Run(fmt.Sprintf("%s/%dB", revision, size), func(b *testing.B) {
				env, fake := testenv.New(b), testenv.Fake(b)
				env.Configure(object{"mcpServers": object{"fake": fake}})
				arguments := `{"text":"` + strings.Repeat("x", size) + `"}`
				direct := stopwatch(b, env.Program(fake["command"].(string)), wire.Handshake, native("echo", arguments))
				proxied := stopwatch(b, env.Command("serve"), revision, byName("fake__echo", arguments))

				var directly, through []time.Duration
				for b.Loop() {
					directly, through = append(directly, direct()), append(through, proxied())
				}
				slices.Sort(directly)
				slices.Sort(through)
				middle := len(through) / 2
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(float64(directly[middle].Microseconds()), "direct-µs")
				b.ReportMetric(float64((through[middle] - directly[middle]).Microseconds()), "added-µs")
			})
		}
	}
}

// BenchmarkTeam has people share 1,000 tools and 300 skills, under so many
// different sets of rules. The targets are a first contact (handshake and one
// search) under 50 ms, and a median call that takes no longer in a larger team.
func BenchmarkTeam(b *testing.B) {
	for _, team := range [][2]int{{20, 5}, {200, 5}, {200, 200}} {
		size, ruleSets := team[0], team[1]
		b.Run(fmt.Sprintf("%d-people-%d-rules", size, ruleSets), func(b *testing.B) {
			env := testenv.New(b)
			for i := range 300 {
				env.Write(fmt.Sprintf(".sage/skills/s%d/SKILL.md", i), skillFile(fmt.Sprint("s", i), "", "Text."))
			}
			users, tokens := object{}, ""
			for i := range size {
				users[fmt.Sprint("p", i)] = object{"permissions": object{"deny": []string{fmt.Sprint("many__tool_", i%ruleSets+1)}}}
				tokens += fmt.Sprintf("p%d %s-%[1]d\n", i, token)
			}
			env.Write("~/tokens", tokens)
			env.Configure(object{"mcpServers": object{"many": testenv.Fake(b, "-generate", "1000")}, "users": users})
			env.OK("list")
			s := serveTeam(b, env)

			var people []*peer
			began := time.Now()
			for i := range size {
				people = append(people, newPeer(b, wire.Handshake, "").overHTTP(s.url, fmt.Sprint(token, "-", i)))
				people[i].text(native("capability_catalog", `{"query":"tool number 7"}`))
			}
			contact := time.Since(began) / time.Duration(size)
			var calls []time.Duration
			for i := 0; b.Loop(); i++ {
				began := time.Now()
				people[i%size].text(byName("many__tool_0", `{}`))
				calls = append(calls, time.Since(began))
			}
			slices.Sort(calls)
			b.ReportMetric(float64(calls[len(calls)/2].Microseconds()), "median-µs")
			b.ReportMetric(float64(contact.Microseconds())/1000, "first-contact-ms")
			_, figures := exchange(b, http.MethodGet, "http://"+s.address()+"/metrics", "", "Authorization: Bearer "+token+"-0")
			_, heap, _ := strings.Cut(figures, "\ngo_memstats_heap_alloc_bytes ")
			b.ReportMetric(gjson.Parse(heap).Float()/(1<<20), "heap-MiB")
		})
	}
}
