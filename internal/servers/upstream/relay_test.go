package upstream

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/testenv"
)

func TestResultsAndErrorsKeepTheirBytes(t *testing.T) {
	eachDialect(t, func(t *testing.T, d dialect) {
		def, _ := d.fake(t)
		s := open(t, def, Options{})
		const want = `{"z":9007199254740993,"content":[{"text":"<\u00e9>","type":"text"}],"a":1.0}`
		got, err := s.Request(t.Context(), "tools/call", fmt.Appendf(nil, "{\n\"name\":\"raw\",\"arguments\":{\r\n\"result\":%q}}", want), Caller{})
		if string(got) != want {
			t.Errorf("got %s, %v", got, err)
		}
		_, err = callTool(t.Context(), s, "refuse", `{"n":9007199254740993}`, Caller{})
		if diff := cmp.Diff(&wire.Error{Code: -32099, Message: "refused", Data: json.RawMessage(`{"n":9007199254740993}`)}, err); diff != "" {
			t.Error(diff)
		}
		_, err = s.Request(t.Context(), "tools/call", json.RawMessage(`{"name":"raw","arguments":{"result":"{\"n\":NaN}"}}`), Caller{})
		wantError(t, err, `server "fake"`, "not valid JSON")
	})
}

func TestProgressAndLogsReachTheirCaller(t *testing.T) {
	eachDialect(t, func(t *testing.T, d dialect) {
		def, journal := d.fake(t)
		s := open(t, def, Options{})
		var calls sync.WaitGroup
		for _, p := range []*person{{id: "a"}, {id: "b"}} {
			calls.Go(func() {
				_, err := callTool(t.Context(), s, "sleep", `{"ms":30,"steps":2}`, p.caller())
				want := []string{`notifications/progress {"progressToken":"mine","progress":1}`, `notifications/progress {"progressToken":"mine","progress":2}`}
				if diff := cmp.Diff(want, p.messages("")); err != nil || diff != "" {
					t.Error(err, diff)
				}
			})
		}
		calls.Wait()

		p := &person{id: "c"}
		c := p.caller()
		c.LogLevel = "debug"
		mustCall(t, s, "log", `{"text":"hello"}`, c)
		if len(p.messages(`"data":"hello"`)) != 1 || len(journal.Lines(`evel":"debug"`)) != 1 {
			t.Errorf("heard %q; the server got %q", p.messages(""), journal.Lines("debug"))
		}
	})
}

func TestQuestionsAreRelayedOrRefused(t *testing.T) {
	eachDialect(t, func(t *testing.T, d dialect) {
		def, _ := d.fake(t)
		s := open(t, def, Options{})
		for _, method := range []string{"elicitation/create", "sampling/createMessage", "roots/list"} {
			p, arguments := &person{id: "a"}, fmt.Sprintf(`{"method":%q}`, method)
			if got := mustCall(t, s, "ask", arguments, p.caller()); got != `{"from":"a"}` || len(p.messages(method)) != 1 {
				t.Errorf("%s: got %s, having heard %q", method, got, p.messages(""))
			}
			text, err := callTool(t.Context(), s, "ask", arguments, Caller{})
			testenv.Contains(t, fmt.Sprint(text, err), "does not support "+method)
		}
	})
}

func TestNobodyGetsAnothersQuestion(t *testing.T) {
	eachDialect(t, func(t *testing.T, d dialect) {
		def, _ := d.fake(t)
		s := open(t, def, Options{})
		var calls sync.WaitGroup
		for i := range 8 {
			p := &person{id: fmt.Sprint("person", i)}
			calls.Go(func() {
				for range 20 {
					got, err := callTool(t.Context(), s, "ask", fmt.Sprintf(`{"message":%q}`, p.id), p.caller())
					// Only an older revision on a single stream leaves the owner in doubt.
					excused := d.revision != wire.Stateless && d.transport != config.HTTP && strings.Contains(got, "cannot tell whom to ask")
					if got != fmt.Sprintf(`{"from":%q}`, p.id) && !excused {
						t.Errorf("%s got %s, %v", p.id, got, err)
					}
				}
				if all := p.messages("elicitation"); !slices.Equal(all, p.messages(p.id)) {
					t.Errorf("%s was asked %q", p.id, all)
				}
			})
		}
		calls.Wait()
	})
}

func TestOneUsersParallelCallsAreAllAsked(t *testing.T) {
	def, _ := stdio.fake(t)
	s := open(t, def, Options{})
	var calls sync.WaitGroup
	for range 16 {
		calls.Go(func() {
			if got, err := callTool(t.Context(), s, "ask", "{}", new(person).caller()); got != `{"from":""}` {
				t.Errorf("got %s, %v", got, err)
			}
		})
	}
	calls.Wait()
}

func TestAQuestionOutlivesAnUnrelatedCall(t *testing.T) {
	def, journal := stdio.fake(t)
	s := open(t, def, Options{})
	ctx, cancel := context.WithCancel(t.Context())
	p := &person{before: func(context.Context) {
		cancel()
		testenv.Eventually(t, "the other call is over", func() bool { return journal.Lines(`cancelled {"ms"`) != nil })
	}}
	asking := make(chan string)
	go func() {
		got, _ := callTool(t.Context(), s, "ask", `{"after":"sleep"}`, p.caller())
		asking <- got
	}()
	testenv.Eventually(t, "the first call runs", func() bool { return journal.Lines(`"ask"`) != nil })
	_, _ = callTool(ctx, s, "sleep", `{"ms":600000}`, p.caller())
	if got := <-asking; got != `{"from":""}` || len(p.messages("elicitation")) != 1 {
		t.Errorf("got %s, having heard %q", got, p.messages(""))
	}
}

func TestACancelledCallStillCountsAsAsking(t *testing.T) {
	def, journal := stdio.fake(t)
	s := open(t, def, Options{})
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		testenv.Eventually(t, "the call runs", func() bool { return journal.Lines(`"sleep"`) != nil })
		cancel()
	}()
	_, _ = callTool(ctx, s, "sleep", `{"ms":600000}`, Caller{ID: "a"})
	b := &person{id: "b"}
	testenv.Contains(t, mustCall(t, s, "ask", "{}", b.caller()), "cannot tell whom to ask")
}

func TestCancellingReachesTheServerAndTheQuestion(t *testing.T) {
	eachDialect(t, func(t *testing.T, d dialect) {
		def, journal := d.fake(t)
		s := open(t, def, Options{})
		ctx, cancel := context.WithCancel(t.Context())
		go func() {
			testenv.Eventually(t, "the call runs", func() bool { return journal.Lines(`"sleep"`) != nil })
			cancel()
		}()
		if _, err := callTool(ctx, s, "sleep", `{"ms":600000}`, Caller{}); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
		testenv.Eventually(t, "the server is told", func() bool { return journal.Lines(`cancelled {"ms":600000}`) != nil })

		ctx, cancel = context.WithCancel(t.Context())
		var withdrawn atomic.Bool
		p := &person{before: func(question context.Context) {
			cancel()
			<-question.Done()
			withdrawn.Store(true)
		}}
		if _, err := callTool(ctx, s, "ask", "{}", p.caller()); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
		testenv.Eventually(t, "the question is withdrawn", withdrawn.Load)
	})
}

func TestOnlySilenceTimesOut(t *testing.T) {
	testenv.Slow(t)
	eachDialect(t, func(t *testing.T, d dialect) {
		def, journal := d.fake(t)
		def.Timeout = 1500 * time.Millisecond
		s := open(t, def, Options{})
		mustCall(t, s, "sleep", `{"ms":2000,"steps":100}`, Caller{})
		slow := &person{before: func(context.Context) { time.Sleep(2 * time.Second) }}
		mustCall(t, s, "ask", "{}", slow.caller())

		_, err := callTool(t.Context(), s, "sleep", `{"ms":600000}`, Caller{})
		wantError(t, err, `server "fake"`, "timed out", "1.5s")
		testenv.Eventually(t, "the server is told", func() bool { return journal.Lines(`cancelled {"ms":600000}`) != nil })
		mustCall(t, s, "echo", "{}", Caller{})
	})
}

func TestListChangesAreFollowed(t *testing.T) {
	eachDialect(t, func(t *testing.T, d dialect) {
		def, _ := d.fake(t)
		var latest atomic.Value
		latest.Store([]string{})
		s := open(t, def, Options{OnListing: func(l Listing) { latest.Store(names(l.Tools)) }})
		mustCall(t, s, "change", `{"add":"fresh","remove":"big"}`, Caller{})
		testenv.Eventually(t, "the listing follows", func() bool {
			tools := latest.Load().([]string)
			return slices.Contains(tools, "fresh") && !slices.Contains(tools, "big")
		})
	})
}

func TestSubscriptionsSurviveARestart(t *testing.T) {
	eachDialect(t, func(t *testing.T, d dialect) {
		def, _ := d.fake(t)
		host := &person{}
		s := open(t, def, Options{Host: host.caller})
		note := json.RawMessage(`{"uri":"fake://note"}`)
		if _, err := s.Request(t.Context(), "resources/subscribe", note, Caller{}); err != nil {
			t.Fatal(err)
		}
		for _, when := range []string{"at first", "after a restart"} {
			before := len(host.messages(""))
			testenv.Eventually(t, "an update arrives "+when, func() bool {
				mustCall(t, s, "touch", string(note), Caller{})
				return len(host.messages(`notifications/resources/updated {"uri":"fake://note"}`)) > before
			})
			s.running().end(errStopped)
		}
		if _, err := s.Request(t.Context(), "resources/unsubscribe", note, Caller{}); err != nil || len(s.subscriptions) > 0 {
			t.Error(err, s.subscriptions)
		}
	})
}

func TestTheServerIsToldWhatTheClientCanDo(t *testing.T) {
	host := Caller{Capabilities: json.RawMessage(`{"roots":{"listChanged":true}}`)}
	for _, c := range []struct {
		host, caller Caller
		want         string
	}{
		{want: `{}`},
		{host: host, want: `{"roots":{"listChanged":true}}`},
		{caller: new(person).caller(), want: `{"elicitation":{},"sampling":{},"roots":{}}`},
		{caller: (&person{id: "remote"}).caller(), want: `{"elicitation":{},"sampling":{}}`},
	} {
		def, _ := stdio.fake(t)
		s := open(t, def, Options{Host: func() Caller { return c.host }})
		go s.List(t.Context()) //nolint:errcheck // only there to race with the call
		if got := gjson.Get(mustCall(t, s, "inspect", "{}", c.caller), "capabilities").Raw; got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestMetaIsPassedOnWithoutTheClientsProtocol(t *testing.T) {
	def, _ := stdio.fake(t)
	params := fmt.Appendf(nil, `{"name":"inspect","_meta":{%q:%q,"traceparent":"00-1"},"extra":1}`, wire.MetaVersion, wire.Stateless)
	result, err := open(t, def, Options{}).Request(t.Context(), "tools/call", params, Caller{})
	got := gjson.Get(gjson.GetBytes(result, "content.0.text").Str, "params").Raw
	if got != `{"name":"inspect","_meta":{"traceparent":"00-1"},"extra":1,"arguments":{}}` {
		t.Errorf("got %s, %v", got, err)
	}
}

func BenchmarkCall(b *testing.B) {
	for _, revision := range []string{wire.Handshake, wire.Stateless} {
		for _, size := range []int{10, 1 << 20} {
			b.Run(fmt.Sprintf("%s/%dB", revision, size), func(b *testing.B) {
				s := open(b, config.Server{Command: testenv.Fake(b)["command"].(string), Args: []string{"-revision", revision}}, Options{})
				params := fmt.Appendf(nil, `{"name":"big","arguments":{"bytes":%d}}`, size)
				mustCall(b, s, "echo", "{}", Caller{})
				b.ReportAllocs()
				for b.Loop() {
					if _, err := s.Request(b.Context(), "tools/call", params, Caller{}); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
