package conversation

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/core/gateway"
	"github.com/skillgate/skillgate/internal/hosts/host"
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
	run, _ := f.Resolve([]byte(meta), nil)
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
	f, one, two := follow(t), Identify(host.Claude, "1"), Identify(host.Claude, "2")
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
	if run, _ := f.Resolve([]byte(meta("s", "1")), nil); !slices.Equal(run.State().Tools, []string{"a"}) {
		t.Errorf("the parent has %q", run.State().Tools)
	}
	if err := Identify(host.Codex, "helper").Save(Record{}); err != nil {
		t.Fatal(err)
	}
	f.wantListed("a")
	f.Resolve([]byte(meta("s", "2")), nil)
	f.wantListed("")
}

func TestResolveTakesOutOnlyWhatWasAdded(t *testing.T) {
	f, id := follow(t), Identify(host.OpenCode, "1")
	if err := id.Save(running("b")); err != nil {
		t.Fatal(err)
	}
	stamped := strings.TrimSuffix(string(id.Stamp()), "}") + `,"n":9007199254740993,"wait_for_previous":true}`
	if run, own := f.Resolve(nil, []byte(stamped)); string(own) != `{"n":9007199254740993}` || len(run.State().Tools) != 1 {
		t.Errorf("got %s in the run %+v", own, run.State())
	}
	const plain = `{ "text": "wait_for_previous" }`
	if run, own := f.Resolve(nil, []byte(plain)); string(own) != plain || len(run.State().Tools) != 0 {
		t.Errorf("got %s in the run %+v", own, run.State())
	}
}

func TestThreadsAreBounded(t *testing.T) {
	f := follow(t)
	for i := range 3 * maxThreads {
		f.Resolve(fmt.Appendf(nil, `{"vscode.conversationId":"%d"}`, i), nil)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.threads) != maxThreads || !slices.Contains(f.threads, f.current) {
		t.Errorf("%d threads", len(f.threads))
	}
}

func TestHostIsFoundThroughAShell(t *testing.T) {
	if os.Getenv("PRINT_HOST") != "" {
		fmt.Println(hostProcess())
		return
	}
	child := []string{os.Args[0], "-test.run=^" + t.Name() + "$"}
	for _, command := range [][]string{child, append([]string{testenv.Installed(t, "sh"), "-c", `"$@"; true`, "sh"}, child...)} {
		cmd := exec.Command(command[0], command[1:]...)
		cmd.Env = append(os.Environ(), "PRINT_HOST=1")
		if out, err := cmd.Output(); err != nil || !strings.HasPrefix(string(out), fmt.Sprintf("%d-", os.Getpid())) {
			t.Errorf("%q: got %s, %v", command, out, err)
		}
	}
}
