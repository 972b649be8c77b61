package conversation

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/core/gateway"
	"github.com/skillgate/skillgate/internal/hosts"
	"github.com/skillgate/skillgate/internal/hosts/parent"
	"github.com/skillgate/skillgate/internal/testenv"
)

type fixture struct {
	*Tracker
	t       *testing.T
	changes *atomic.Int64
}

func follow(t *testing.T) fixture {
	g, err := gateway.Open(gateway.Options{Config: config.Options{Dir: testenv.Isolate(t)}})
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"a", "b"} {
		definition := fmt.Appendf(nil, `{"name":%q,"inputSchema":{"type":"object"}}`, name)
		if err := g.Register(name, definition, func(context.Context, json.RawMessage) (json.RawMessage, error) { return nil, nil }); err != nil {
			t.Fatal(err)
		}
	}
	f := fixture{t: t, changes: new(atomic.Int64)}
	f.Tracker = Follow(t.Context(), g, func() { f.changes.Add(1) })
	t.Cleanup(func() { f.Close(); _ = g.Close() })
	return f
}

func (f fixture) discover(tool, meta string) {
	run := f.Run([]byte(meta))
	call := gateway.Call{Name: gateway.Discover, Arguments: fmt.Appendf(nil, `{"name":%q}`, tool)}
	if _, err := run.Call(f.t.Context(), call, gateway.Caller{}); err != nil {
		f.t.Fatal(err)
	}
}

func (f fixture) hook(id ID, r Record) {
	if err := id.Save(r); err != nil || id.Announce() != nil {
		f.t.Fatal(err)
	}
}

func (f fixture) wantListed(want string) {
	f.t.Helper()
	var names []string
	for _, tool := range f.Tools() {
		if !gateway.IsCapability(tool.Name) {
			names = append(names, tool.Name)
		}
	}
	if slices.Sort(names); strings.Join(names, " ") != want {
		f.t.Errorf("listed %q, want %q", names, want)
	}
}

func running(tools ...string) Record { return Record{Running: true, Run: gateway.State{Tools: tools}} }

func TestHooksBeginAndEndTheRunOfCallsWithoutIDs(t *testing.T) {
	f, one, two := follow(t), Identify("claude", "1"), Identify("claude", "2")
	f.discover("a", "")
	f.wantListed("a")
	f.hook(one, Record{})
	testenv.Eventually(t, "the server is told", func() bool { return f.changes.Load() > 0 })
	f.wantListed("")

	f.hook(one, running("b"))
	f.discover("a", "")
	f.wantListed("a b")
	f.hook(two, Record{})
	f.wantListed("a b")
	f.hook(one, running())
	f.wantListed("")

	f.discover("a", "")
	f.hook(two, running("b"))
	f.wantListed("b")
}

func TestCallsWithIDsStayApart(t *testing.T) {
	f := follow(t)
	meta := func(thread, turn string) string {
		return fmt.Sprintf(`{"x-codex-turn-metadata":{"session_id":"s","thread_id":%q,"turn_id":%q}}`, thread, turn)
	}
	f.discover("a", meta("s", "1"))
	f.discover("b", meta("helper", "1"))
	if run := f.Run([]byte(meta("s", "1"))); !slices.Equal(run.State().Tools, []string{"a"}) {
		t.Errorf("the parent has %q", run.State().Tools)
	}
	if err := Identify("codex", "helper").Save(Record{}); err != nil {
		t.Fatal(err)
	}
	f.wantListed("a")
	f.Run([]byte(meta("s", "2")))
	f.wantListed("")
}

func TestThreadsAreBounded(t *testing.T) {
	f := follow(t)
	for i := range 3 * maxThreads {
		f.Run(fmt.Appendf(nil, `{"vscode.conversationId":"%d"}`, i))
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.threads) != maxThreads || !slices.Contains(f.threads, f.current) {
		t.Errorf("%d threads", len(f.threads))
	}
}

func TestANoteCountsOnceAndOnlyForItsOwnCall(t *testing.T) {
	testenv.Isolate(t)
	h, _ := hosts.Named("claude")
	id := Identify(h.Name, "1")
	for _, tt := range []struct {
		arguments, callID, process string
		found, asked               bool
	}{
		{`{ "b": "\u0078", "a": 1.0 }`, "", parent.ID(), true, true},
		{`{"a":1,"b":"x"}`, "one", "another", true, true},
		{`{"a":1,"b":"x"}`, "", "another", true, false},
		{`{"a":1,"b":"x"}`, "two", parent.ID(), false, false},
		{`{"a":2,"b":"x"}`, "one", parent.ID(), false, false},
	} {
		note := Note{Conversation: id, Owner: id, CallID: "one", Asked: true}
		if err := errors.Join(id.Save(Record{}), note.Leave(h, "db__drop", []byte(`{"a":1,"b":"x"}`))); err != nil {
			t.Fatal(err)
		}
		got, found := takeNote(h, "db__drop", []byte(tt.arguments), tt.callID, tt.process)
		_, again := takeNote(h, "db__drop", []byte(tt.arguments), tt.callID, tt.process)
		if found != tt.found || got.Asked != tt.asked || again {
			t.Errorf("%+v: got %+v, %v, and again %v", tt, got, found, again)
		}
	}
}
