package faults_test

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/skillgate/skillgate/internal/testenv"
)

func TestNoChildOutlivesTheGateway(t *testing.T) {
	testenv.Slow(t)
	for how, stop := range map[string]func(*host) error{
		"end of input": func(h *host) error { return h.stdin.Close() },
		"SIGTERM":      func(h *host) error { return h.cmd.Process.Signal(syscall.SIGTERM) },
		"SIGKILL":      func(h *host) error { return h.cmd.Process.Kill() },
	} {
		t.Run(how, func(t *testing.T) {
			entry, journal := watched(t, "-fault", "stubborn")
			// The command after the server keeps the shell from replacing itself.
			args := append([]string{"-c", `"$0" "$@"; true`, entry["command"].(string)}, entry["args"].([]string)...)
			h := serve(t, machine(t, object{"s": object{"command": testenv.Installed(t, "sh"), "args": args}}))
			h.succeeds("s__echo", "{}")
			started := descendants(t, h.cmd.Process.Pid)
			if len(started) < 2 {
				t.Fatalf("the gateway runs only %v", started)
			}
			if err := stop(h); err != nil {
				t.Fatal(err)
			}
			for _, pid := range append(append(started, h.cmd.Process.Pid), journal.Starts()...) {
				testenv.Eventually(t, fmt.Sprint("process ", pid, " ends"), func() bool { return !testenv.Alive(t, pid) })
			}
		})
	}
}

func TestAStaleHTTPSessionIsRenewed(t *testing.T) {
	for _, fault := range []string{"", "stale-400"} {
		t.Run(fault, func(t *testing.T) {
			url, stop := testenv.FakeURL(t, "-fault", fault)
			h := serve(t, machine(t, object{"s": object{"url": url + "/mcp"}}))
			h.succeeds("s__echo", "{}")
			stop()
			journal := testenv.Journal(t.TempDir() + "/journal")
			testenv.FakeURL(t, "-fault", fault, "-http", strings.TrimPrefix(url, "http://"), "-log", string(journal))

			const calls = 5
			var waits [calls]func() gjson.Result
			for i := range waits {
				_, waits[i] = h.begin("tools/call", byName("s__echo", fmt.Sprintf(`{"n":%d}`, i)))
			}
			for i, wait := range waits {
				equal(t, "result", textOf(wait().Get("result")), fmt.Sprintf(`{"n":%d}`, i))
			}
			equal(t, "handshakes", len(journal.Lines(`"initialize"`)), 1)
			equal(t, "calls run", len(journal.Lines("tools/call")), calls)
		})
	}
}

func TestTheGatewayAnswers404ToAnUnknownSession(t *testing.T) {
	_, url := serveHTTP(t, machine(t, nil))
	status, _, _ := post(t, url, "no-such-session", `"id":1,"method":"tools/list"`)
	equal(t, "status", status, 404)
}

func TestHungServersDelayNoOther(t *testing.T) {
	testenv.Slow(t)
	// Were anything to wait for these two, the test would run out of patience.
	env := machine(t, object{
		"mute":    with(testenv.Fake(t, "-fault", "mute"), "startTimeout", "1h"),
		"slow":    with(testenv.Fake(t), "timeout", "1h"),
		"healthy": testenv.Fake(t),
	})
	h := serve(t, env)
	h.begin("tools/call", byName("mute__echo", "{}"))
	h.begin("tools/call", byName("slow__sleep", `{"ms":3600000}`))
	testenv.Contains(t, h.request("tools/list", "{}").Raw, "capability_call")
	equal(t, "result", h.succeeds("healthy__echo", `{"a":1}`), `{"a":1}`)
	found := textOf(h.request("tools/call", direct("capability_catalog", `{"query":"healthy__echo"}`)).Get("result"))
	testenv.Contains(t, found, "healthy__echo")
}

func TestHungServersTimeOutByName(t *testing.T) {
	h := serve(t, machine(t, object{
		"mute": with(testenv.Fake(t, "-fault", "mute"), "startTimeout", "200ms"),
		"slow": with(testenv.Fake(t), "timeout", "200ms"),
	}))
	h.fails("mute__echo", "{}", `server "mute"`, "timed out", "startTimeout")
	h.fails("slow__sleep", `{"ms":3600000}`, `server "slow"`, "timed out")
}

func TestFailingServersGiveTheirCause(t *testing.T) {
	const secret = "sk-0123456789"
	flaky, _ := watched(t, "-fault", "crash-once")
	crashing, journal := watched(t)
	env := machine(t, object{
		"absent":   object{"command": "no-such-mcp-server"},
		"flaky":    flaky,
		"crashing": with(crashing, "env", object{"FAKE_SECRET": secret}),
		"broken":   with(testenv.Fake(t, "-fault", "crash"), "env", object{"FAKE_SECRET": secret}),
	})
	testenv.Contains(t, env.Run("call", "flaky__echo").Stderr, `server "flaky"`, "cannot reach the database")
	h := serve(t, env)
	h.succeeds("flaky__echo", "{}")
	h.fails("absent__anything", "{}", `server "absent"`, `"no-such-mcp-server" not found`)
	h.fails("broken__echo", "{}", `server "broken"`, "exit status 1", "with key [redacted]")

	h.fails("crashing__exit", "{}", `server "crashing"`, "exit status 1", "out of cheese, key [redacted]")
	h.succeeds("crashing__echo", "{}")
	equal(t, "runs of the call that crashed", len(journal.Lines(`"name":"exit"`)), 1)

	testenv.Lacks(t, h.stderr.String()+env.OK("status"), secret)
	for _, file := range cacheFiles(env) {
		content, _ := os.ReadFile(file) // it may have been a temporary one
		testenv.Lacks(t, string(content), secret)
	}
}

func TestAnIdleServerStopsOnlyIfAsked(t *testing.T) {
	h := serve(t, machine(t, object{"brief": with(testenv.Fake(t), "idleTimeout", "100ms"), "lasting": testenv.Fake(t)}))
	lasting, brief := h.pidOf("lasting"), h.pidOf("brief")
	testenv.Eventually(t, "the idle server stops", func() bool { return !testenv.Alive(t, brief) })
	equal(t, "the other server", h.pidOf("lasting"), lasting)
	h.succeeds("brief__echo", "{}")
}

func (h *host) pidOf(server string) int {
	return int(gjson.Get(h.succeeds(server+"__inspect", "{}"), "pid").Int())
}

func TestCancellingOneCallLeavesTheOther(t *testing.T) {
	entry, journal := watched(t)
	other, otherJournal := watched(t)
	h := serve(t, machine(t, object{"s": entry, "other": other}))
	h.succeeds("other__echo", "{}")
	_, second := h.begin("tools/call", byName("s__ask", `{"after":"sleep"}`))
	testenv.Eventually(t, "that call runs", func() bool { return journal.Lines(`"ask"`) != nil })
	slow, _ := h.begin("tools/call", byName("s__sleep", `{"ms":3600000}`))
	question := h.hears("elicitation/create")

	h.send(`"method":"notifications/cancelled","params":{"requestId":%s}`, slow)
	testenv.Eventually(t, "the server stops it", func() bool { return journal.Lines(`cancelled {"ms":3600000}`) != nil })
	h.send(`"id":%s,"result":{"action":"decline"}`, question.Get("id").Raw)
	equal(t, "the second call", textOf(second().Get("result")), `{"action":"decline"}`)
	equal(t, "cancellations", len(journal.Lines("notifications/cancelled"))+len(otherJournal.Lines("notifications/cancelled")), 1)
}

func TestMessagesDuringACall(t *testing.T) {
	for _, revision := range []string{"2025-06-18", "2025-11-25", "2026-07-28"} {
		t.Run(revision, func(t *testing.T) {
			h := serve(t, machine(t, object{"s": testenv.Fake(t, "-revision", revision)}))
			_, wait := h.begin("tools/call", strings.TrimSuffix(byName("s__ask", `{"message":"Name?"}`), "}")+`,"_meta":{"progressToken":"mine"}}`)
			equal(t, "progress", h.hears("notifications/progress").Get("params.progressToken").Raw, `"mine"`)
			question := h.hears("elicitation/create")
			equal(t, "question", question.Get("params.message").Str, "Name?")
			const answer = `{"action":"accept","content":{"name":"Orion"}}`
			h.send(`"id":%s,"result":%s`, question.Get("id").Raw, answer)
			equal(t, "answer", textOf(wait().Get("result")), answer)

			// This host has no sampling.
			testenv.Contains(t, h.call("s__ask", `{"method":"sampling/createMessage"}`).Raw, "does not support sampling")
		})
	}
}

func TestSecretsThatAServerEchoesAreBlanked(t *testing.T) {
	secrets := []string{"9f86d081884c7d659a2feaa0", "open-sesame", "correct-horse", "battery-staple"}
	entry := testenv.Fake(t, "-fault", "crash", "--", secrets[0], "--auth", secrets[1], "postgres://app:"+secrets[2]+"@db/main", `{"apiKey":"`+secrets[3]+`"}`)
	env := machine(t, object{"s": entry})
	h := serve(t, env, "--log-level", "debug")
	h.fails("s__echo", "{}", "cannot reach the database", "postgres://app:[redacted]@db/main")
	said := h.stderr.String()
	for _, args := range [][]string{{"status", "--check"}, {"status", "--json"}, {"list", "--json"}, {"call", "s__echo"}} {
		result := env.Run(args...)
		testenv.Contains(t, result.Stdout+result.Stderr, "cannot reach the database")
		said += result.Stdout + result.Stderr
	}
	for _, file := range cacheFiles(env) {
		said += env.Read(file)
	}
	testenv.Lacks(t, said, secrets...)
}
