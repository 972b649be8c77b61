package serve_test

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/testenv"
)

func (s site) address() string {
	return strings.TrimSuffix(strings.TrimPrefix(s.url, "http://"), "/mcp")
}

func freeAddress(t *testing.T) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}

// startNginx runs the configuration that the project ships, and returns its URL.
func startNginx(t *testing.T, env *testenv.Env, first, second site) string {
	t.Helper()
	block := env.Read(filepath.Join(testenv.Root(), "deploy", "nginx.conf"))
	address := freeAddress(t)
	block = strings.NewReplacer("127.0.0.1:8080", address, "127.0.0.1:8081", first.address(), "127.0.0.1:8082", second.address()).Replace(block)
	for _, kind := range []string{"client_body", "proxy", "fastcgi", "uwsgi", "scgi"} {
		block += kind + "_temp_path temp;\n"
	}
	file := env.Write("~/nginx/nginx.conf", "daemon off; master_process off; pid pid; events {}\nhttp { access_log off;\n"+block+"}")
	launch(t, env.Program(testenv.Installed(t, "nginx"), "-p", filepath.Dir(file), "-c", file, "-e", os.DevNull))
	testenv.Eventually(t, "nginx answers", func() bool {
		status, _ := exchange(t, http.MethodGet, "http://"+address+"/healthz", "")
		return status == http.StatusOK
	})
	return "http://" + address + "/mcp"
}

func TestReplicasBehindNginxWithOneKilled(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	const callers, callsEach = 16, 150
	env, journal := withFake(t, object{"permissions": object{"ask": []string{"fake__sleep"}}})
	var tokens strings.Builder
	for i := range callers {
		fmt.Fprintf(&tokens, "caller%d %s-%d\n", i, token, i)
	}
	file := env.Write("~/tokens", tokens.String())
	replicas := []site{serveHTTP(t, env, "--token-file", file), serveHTTP(t, env, "--token-file", file)}
	url := startNginx(t, env, replicas[0], replicas[1])
	served := func(s site) int { return strings.Count(s.log.String(), `"method":"tools/call"`) }

	var made, failed atomic.Int64
	var work sync.WaitGroup
	var answered sync.Map
	killed := make(chan struct{})
	for i := range callers {
		p := newPeer(t, []string{wire.Handshake, wire.Stateless}[i%2], canAsk)
		p.answer = func(string, gjson.Result) string { return allowOnce }
		p.overHTTP(url, fmt.Sprintf("%s-%d", token, i))
		work.Go(func() {
			failures := 0
			for n := range callsEach {
				if n == callsEach*2/3 {
					<-killed
				}
				tool, arguments := "fake__echo", fmt.Sprintf(`{"call":"%d-%d"}`, i, n)
				if n%10 == 9 {
					tool = "fake__sleep"
				}
				reply := p.request("tools/call", byName(tool, arguments))
				made.Add(1)
				if reply.Error == nil {
					equal(t, "answer", wire.View(reply.Result).Get("content.0.text").Str, arguments)
					answered.Store(arguments, true)
					continue
				}
				// The second may have taken a connection that nginx did not yet know was dead.
				if failed.Add(1); failures == 2 || n > callsEach*2/3 {
					t.Errorf("call %s failed long after the kill: %s", arguments, reply.Error.Message)
				}
				failures++
			}
		})
	}

	for made.Load() < callers*callsEach/3 {
		time.Sleep(time.Millisecond)
	}
	before := []int{served(replicas[0]), served(replicas[1])}
	victim := replicas[0]
	if before[1] > before[0] {
		victim = replicas[1]
	}
	_ = victim.Process.Kill()
	_ = victim.Wait()
	close(killed)
	work.Wait()

	ran := map[string]int{}
	for _, line := range journal.Lines("tools/call") {
		ran[gjson.Get(line, "params.arguments").Raw]++
	}
	for arguments, times := range ran {
		equal(t, "runs of "+arguments, times, 1)
	}
	for arguments := range answered.Range {
		equal(t, fmt.Sprint("runs of the answered ", arguments), ran[arguments.(string)], 1)
	}
	if served(replicas[0]) == 0 || served(replicas[1]) == 0 {
		t.Error("a replica served nothing")
	}
	t.Logf("%d calls, %d failed; requests to each replica before the kill: %v", made.Load(), failed.Load(), before)
}

func TestAnyReplicaCarriesOnASession(t *testing.T) {
	t.Parallel()
	env, _ := withFake(t, nil)
	began := newPeer(t, wire.Handshake, canAsk).overHTTP(serveHTTP(t, env).url, token)

	moved := newPeer(t, wire.Handshake, "")
	moved.session, moved.answer = began.session, func(string, gjson.Result) string { return decline }
	other := serveHTTP(t, env).url
	moved.send = func(m wire.Message) { go moved.post(t.Context(), other, token, m) }
	equal(t, "a question, which the handshake allowed", moved.text(byName("fake__ask", `{}`)), decline)
}
