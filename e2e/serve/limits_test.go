package serve_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/testenv"
)

func TestAStalledRequestIsEndedAndASlowCallIsNot(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	env, _ := withFake(t, nil)
	s := serveHTTP(t, env)
	p := newPeer(t, wire.Handshake, "").overHTTP(s.url, token)
	p.listen("fake://note")
	_, slow := p.start("tools/call", byName("fake__sleep", `{"ms":11000}`))

	const unfinished = " HTTP/1.1\r\nHost: localhost\r\n%sContent-Length: 100\r\n\r\n{"
	var connections sync.WaitGroup
	for _, request := range []string{
		fmt.Sprintf("POST /mcp"+unfinished, ""),
		fmt.Sprintf("POST /mcp"+unfinished, "Authorization: Bearer "+token+"\r\n"),
		fmt.Sprintf("GET /healthz"+unfinished, ""),
		fmt.Sprintf("POST /nowhere"+unfinished, ""),
		"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n", // and then nothing more
		"POST /mcp HTTP/1.1\r\n",
	} {
		connection, err := net.Dial("tcp", s.address())
		if err != nil {
			t.Fatal(err)
		}
		connections.Go(func() {
			defer connection.Close()
			_ = connection.SetDeadline(time.Now().Add(patience))
			_, _ = io.WriteString(connection, request)
			if _, err := io.Copy(io.Discard, connection); err != nil {
				t.Errorf("%q: %v", request, err)
			}
		})
	}
	connections.Wait()
	testenv.Contains(t, string(p.await(slow).Result), "11000")
	p.text(byName("fake__touch", about("fake://note")))
	p.hears(resourceUpdated, "fake://note") // on a stream as old as the stalled requests
}

func TestLimitsAreForEachToken(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	const greedy, modest = "the-token-of-the-greedy", "the-token-of-the-modest"
	env, _ := withApprovals(t)
	env.Write("~/tokens", greedy+"\n"+modest)
	url := serveTeam(t, env).url
	repeat := func(times int, do func()) {
		const workers = 4
		var work sync.WaitGroup
		for range workers {
			work.Go(func() {
				for range times / workers {
					do()
				}
			})
		}
		work.Wait()
	}

	open := func(token string) int {
		status, _ := exchangeInFull(t, url, initialize, token)
		return status
	}
	repeat(10_000, func() { equal(t, "a session within the limit", open(greedy), http.StatusOK) })
	equal(t, "one more", open(greedy), http.StatusServiceUnavailable)
	equal(t, "another token's", open(modest), http.StatusOK)

	isAsked := func(p *peer) bool {
		return wire.View(p.once("tools/call", byName("fake__echo", `{}`)).Result).Get("requestState").Exists()
	}
	asker := newPeer(t, wire.Stateless, canAsk).overHTTP(url, greedy)
	repeat(4096, func() { equal(t, "a question within the limit", isAsked(asker), true) })
	equal(t, "one more", isAsked(asker), false)
	equal(t, "another token's", isAsked(newPeer(t, wire.Stateless, canAsk).overHTTP(url, modest)), true)
}
