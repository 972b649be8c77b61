package serve_test

import (
	"bufio"
	"bytes"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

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
