package upstream

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/testenv"
)

func TestAServerRunsOnlyOnceCalled(t *testing.T) {
	def, journal := stdio.fake(t)
	s := open(t, def, Options{})
	s.warmUpTime = 50 * time.Millisecond
	mustList(t, s)
	testenv.Eventually(t, "the listed server stops", func() bool { return !testenv.Alive(t, journal.Starts()[0]) })

	var calls sync.WaitGroup
	for range 10 {
		calls.Go(func() { mustCall(t, s, "echo", "{}", Caller{}) })
	}
	calls.Wait()
	mustList(t, s)
	if starts := journal.Starts(); len(starts) != 2 || !s.Running() {
		t.Fatalf("started %v, running %v", starts, s.Running())
	}
	_ = s.Close()
	if _, err := callTool(t.Context(), s, "echo", "{}", Caller{}); err == nil || testenv.Alive(t, journal.Starts()[1]) {
		t.Error("the server outlived Close")
	}
}

func TestOldServersAreNeverProbed(t *testing.T) {
	for _, fault := range []string{"mute-at-unknown", "crash-at-unknown"} {
		for _, transport := range []string{config.Stdio, config.HTTP, config.SSE} {
			def, journal := dialect{transport, "2025-06-18"}.fake(t, "-fault", fault)
			mustCall(t, open(t, def, Options{}), "echo", "{}", Caller{})
			if probes := journal.Lines("server/discover"); probes != nil {
				t.Errorf("%s on %s got %q", fault, transport, probes)
			}
		}
	}
}

func TestIdleTimeout(t *testing.T) {
	def, journal := stdio.fake(t)
	def.IdleTimeout = 50 * time.Millisecond
	s := open(t, def, Options{})
	mustCall(t, s, "echo", "{}", Caller{})
	mustCall(t, s, "sleep", `{"ms":300}`, Caller{}) // a call under way is not idleness
	testenv.Eventually(t, "the server stops", func() bool { return !s.Running() })
	before := len(journal.Starts())
	if mustCall(t, s, "echo", "{}", Caller{}); len(journal.Starts()) != before+1 {
		t.Errorf("started %v", journal.Starts())
	}
}

func TestFailedStartsBackOff(t *testing.T) {
	def, journal := stdio.fake(t, "-fault", "crash")
	def.Env = map[string]string{"FAKE_SECRET": "hunter2hunter2"}
	s := open(t, def, Options{})
	began := time.Now()
	for range 50 {
		_, err := callTool(t.Context(), s, "echo", "{}", Caller{})
		wantError(t, err, `server "fake"`, "exit status 1", "with key [redacted]")
	}
	if starts, most := len(journal.Starts()), 2+int(time.Since(began)/firstBackoff); starts < 2 || starts > most {
		t.Errorf("%d starts, want 2 to %d", starts, most)
	}
	testenv.Eventually(t, "it is tried again", func() bool {
		_, _ = callTool(t.Context(), s, "echo", "{}", Caller{})
		return len(journal.Starts()) > 2
	})
}

func TestAServerThatStopsReadingBlocksNobody(t *testing.T) {
	testenv.Slow(t)
	def, _ := stdio.fake(t, "-fault", "deaf", "-generate", "1")
	def.Timeout = 100 * time.Millisecond
	s := open(t, def, Options{})
	for range 3 {
		_, err := callTool(t.Context(), s, "tool_0", fmt.Sprintf(`{"text":%q}`, strings.Repeat("x", 1<<20)), Caller{})
		wantError(t, err, "timed out")
	}
}

func TestCommandsAreFoundAsTheServerWouldFindThem(t *testing.T) {
	program := testenv.Fake(t)["command"].(string)
	dir, name := filepath.Dir(program), filepath.Base(program)
	for _, def := range []config.Server{
		{Command: name, Dir: os.TempDir(), Env: map[string]string{"PATH": dir}},
		{Command: "./" + name, Dir: dir},
	} {
		got := gjson.Get(mustCall(t, open(t, def, Options{}), "inspect", "{}", Caller{}), "dir").Str
		if want, _ := filepath.EvalSymlinks(def.Dir); got != want && got != def.Dir {
			t.Errorf("ran in %s, want %s", got, want)
		}
	}
	_, err := open(t, config.Server{Command: program, Dir: filepath.Join(dir, "gone")}, Options{}).List(t.Context())
	wantError(t, err, "working folder", "gone")
}

func TestACrashIsNoticedThoughAChildHoldsThePipes(t *testing.T) {
	def, _ := stdio.fake(t)
	def.Command, def.Args = testenv.Installed(t, "sh"), []string{"-c", `sleep 300 & exec "$0"`, def.Command}
	_, err := callTool(t.Context(), open(t, def, Options{}), "exit", "{}", Caller{})
	wantError(t, err, "exit status 1", "out of cheese")
}

func TestTheServerIsUsableAfterAMessagePastTheLimit(t *testing.T) {
	testenv.Slow(t)
	for _, c := range []struct{ transport, fault string }{{config.Stdio, ""}, {config.HTTP, ""}, {config.HTTP, "json-replies"}, {config.SSE, ""}} {
		def, _ := dialect{c.transport, wire.Handshake}.fake(t, "-fault", c.fault)
		s := open(t, def, Options{})
		_, err := callTool(t.Context(), s, "big", fmt.Sprintf(`{"bytes":%d}`, wire.MaxMessage), Caller{})
		wantError(t, err, "limit of 64 MiB")
		mustCall(t, s, "echo", "{}", Caller{})
	}
}

func TestSessionsLeaveNoGoroutines(t *testing.T) {
	ours := func() (n int) {
		stacks := make([]byte, 4<<20)
		for stack := range strings.SplitSeq(string(stacks[:runtime.Stack(stacks, true)]), "\n\n") {
			if strings.Contains(stack, "upstream.(*") || strings.Contains(stack, "persistConn") {
				n++
			}
		}
		return n
	}
	for _, d := range []dialect{stdio, {config.Stdio, wire.Stateless}, {config.HTTP, wire.Handshake}, {config.HTTP, wire.Stateless}, {config.SSE, wire.Handshake}} {
		def, _ := d.fake(t)
		s := open(t, def, Options{})
		mustCall(t, s, "ask", "{}", new(person).caller())
		if ours() == 0 {
			t.Fatal("the session's goroutines are not being counted")
		}
		_ = s.Close()
		testenv.Eventually(t, fmt.Sprint(d, " has no goroutines left"), func() bool { return ours() == 0 })
	}
}

func TestTheTailHidesSecretsWhereverItIsCut(t *testing.T) {
	const secret = "s3cr3t/\"with\"\na second line of the key"
	redact := redactor([]string{secret}).Replace
	for padding := tailShown - 60; padding < tailShown+5; padding++ {
		var stderr tail
		fmt.Fprintf(&stderr, "%s%s %q%s", strings.Repeat("x", 3*tailKept), secret, secret, strings.Repeat(".", padding))
		testenv.Lacks(t, stderr.text(redact), "key", "cr3t")
	}
}
