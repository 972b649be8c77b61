package serve_test

import (
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/testenv"
)

const (
	decline     = `{"action":"decline"}`
	allowOnce   = `{"action":"accept","content":{"always":false}}`
	allowAlways = `{"action":"accept","content":{"always":true}}`
)

func withApprovals(t *testing.T) (*testenv.Env, testenv.Journal) {
	return withFake(t, object{"permissions": object{"ask": []string{"fake__echo", "fake__sleep"}, "deny": []string{"fake__exit"}}})
}

// A user answers approvals with the reply that is set.
type user struct {
	*peer
	reply atomic.Value
	asked atomic.Int64
}

func newUser(t *testing.T, revision, reply string) *user {
	u := &user{peer: newPeer(t, revision, canAsk)}
	u.reply.Store(reply)
	u.answer = func(_ string, params gjson.Result) string {
		u.asked.Add(1)
		testenv.Contains(t, params.Get("message").Str, "fake__", `{"n":1}`)
		return u.reply.Load().(string)
	}
	return u
}

func TestApproval(t *testing.T) {
	testenv.Slow(t)
	eachWay(t, func(t *testing.T, w way) {
		env, journal := withApprovals(t)
		u, call := newUser(t, w.revision, ""), byName("fake__echo", `{"n":1}`)
		w.connect(u.peer, env)
		testenv.Contains(t, u.refusal(byName("fake__exit", `{}`)), "denied")

		for _, no := range []string{decline, `{"action":"decline","content":{"always":true}}`} {
			u.reply.Store(no)
			testenv.Contains(t, u.refusal(call), "did not approve")
		}
		u.reply.Store(`{"action":"cancel"}`)
		testenv.Contains(t, u.refusal(call), "unanswered", `"allow"`)
		equal(t, "calls after refusals", len(journal.Lines("tools/call")), 0)
		for _, yes := range []string{allowOnce, allowAlways, decline} {
			u.reply.Store(yes)
			u.text(call)
		}
		equal(t, "questions", u.asked.Load(), 5)
		equal(t, "calls", len(journal.Lines("tools/call")), 3)

		later := newUser(t, w.revision, decline)
		w.connect(later.peer, env, "--no-gateway")
		later.text(native("fake__echo", `{"n":1}`))
		testenv.Contains(t, later.refusal(native("fake__sleep", `{"n":1}`)), "did not approve")
	})
}

func TestApprovalWhereNobodyCanBeAsked(t *testing.T) {
	t.Parallel()
	env, journal := withApprovals(t)
	for _, capabilities := range []string{`{}`, `{"elicitation":{"url":{}}}`, canAsk} { // the last answers with an error
		p := newPeer(t, wire.Handshake, capabilities).overStdio(env)
		p.discover("fake__echo")
		testenv.Contains(t, p.refusal(native("fake__echo", `{}`)), "approval", `"allow"`)
		testenv.Contains(t, p.refusal(byName("fake__echo", `{}`)), "approval", `"allow"`)
	}
	equal(t, "calls", len(journal.Lines("tools/call")), 0)
}

func TestAlwaysIsOnePersons(t *testing.T) {
	t.Parallel()
	const one, two = "the-token-of-one-01", "the-token-of-two-02"
	env, _ := withApprovals(t)
	url := serveHTTP(t, env, "--token-file", env.Write("~/tokens", "one "+one+"\nbob "+two+"\n"+token)).url
	call := byName("fake__echo", `{"n":1}`)
	connect := func(revision, token, reply string) *user {
		u := newUser(t, revision, reply)
		u.overHTTP(url, token)
		return u
	}

	connect(wire.Handshake, one, allowAlways).text(call)
	connect(wire.Stateless, one, decline).text(call)
	connect(wire.Handshake, two, decline).refusal(call)

	// Several people may hold a token that has no name.
	first := connect(wire.Handshake, token, allowAlways)
	first.text(call)
	first.text(call)
	equal(t, "questions within a session", first.asked.Load(), 1)
	connect(wire.Handshake, token, decline).refusal(call)

	asker, other := connect(wire.Stateless, two, allowOnce), connect(wire.Stateless, one, allowOnce)
	other.fails(wire.CodeInvalidParams, "tools/call", other.nextRound(call, asker.once("tools/call", call)))
}
