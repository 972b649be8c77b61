package faults_test

import (
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/skillgate/skillgate/internal/testenv"
)

var soakCalls = flag.Int("calls", 4000, "calls in each soak test")

const (
	soakCallers  = 64
	soakServers  = 4
	soakPeople   = 2 // in the team
	callsPerKill = 200
)

// A caller calls a tool through the gateway, and returns the response.
type caller func(tool, arguments string) gjson.Result

// A rig is a gateway and its callers.
type rig struct {
	*process
	t       *testing.T
	callers []caller
}

func TestSoak(t *testing.T) {
	testenv.Slow(t)
	for transport, connect := range map[string]func(*testing.T, *testenv.Env) rig{"stdio": stdioRig, "http": httpRig, "team": teamRig} {
		t.Run(transport, func(t *testing.T) {
			servers, journals := object{}, make([]testenv.Journal, soakServers)
			for i := range journals {
				servers[fmt.Sprint("s", i)], journals[i] = watched(t, "-revision", []string{"2025-11-25", "2026-07-28"}[i%2])
			}
			env := machine(t, servers)
			var own []testenv.Journal
			if transport == "team" {
				own = giveOwnServers(t, env, servers)
			}
			env.Setenv("GODEBUG", "gctrace=1")
			list(env)

			// Counting goroutines ends the process, so a twin gives the figure at the start.
			before := connect(t, env).measure()
			r := connect(t, env)
			began := time.Now()
			answered, kills := r.storm()
			took := time.Since(began)
			checkRecord(t, env, len(answered))
			after := r.measure()
			t.Logf("%d calls in %v: %d answered, %d kills\nbefore %+v\nafter  %+v", *soakCalls, took.Round(time.Millisecond), len(answered), kills, before, after)

			checkRuns(t, append(journals, own...), answered)
			for person, journal := range own {
				if all := journal.Lines(`"soak":`); len(all) == 0 || len(all) != len(journal.Lines(fmt.Sprintf(`"person":%d,`, person))) {
					t.Errorf("the server of person %d got no calls, or another's", person)
				}
			}
			if kills == 0 || len(answered) == *soakCalls || len(answered) < *soakCalls/2 {
				t.Error("the kills should cost some calls, but not most")
			}
			// The runtime and idle connections account for a few goroutines either way.
			if after.Processes != before.Processes || after.Goroutines > before.Goroutines+4 || after.HeapMB > before.HeapMB+3 {
				t.Error("the gateway did not return to where it began")
			}
		})
	}
}

func stdioRig(t *testing.T, env *testenv.Env) rig {
	h := serve(t, env)
	r := rig{process: h.process, t: t}
	for range soakCallers {
		r.callers = append(r.callers, func(tool, arguments string) gjson.Result { return h.request("tools/call", byName(tool, arguments)) })
	}
	return r
}

func httpRig(t *testing.T, env *testenv.Env) rig {
	p, url := serveHTTP(t, env)
	return sessionsRig(t, p, url, "")
}

// giveOwnServers gives each person of a team their own s0, and returns their journals.
func giveOwnServers(t *testing.T, env *testenv.Env, shared object) (journals []testenv.Journal) {
	users := object{}
	for person := range soakPeople {
		server, journal := watched(t)
		users[fmt.Sprint("person", person)] = object{"mcpServers": object{"s0": server}}
		journals = append(journals, journal)
	}
	env.Configure(object{"mcpServers": shared, "users": users})
	return journals
}

func teamRig(t *testing.T, env *testenv.Env) rig {
	var tokens []string
	for person := range soakPeople {
		tokens = append(tokens, strings.TrimSpace(env.OK("token", "add", fmt.Sprint("person", person))))
	}
	p, url := listen(t, env)
	return sessionsRig(t, p, url, tokens...)
}

// sessionsRig gives each caller a session, with the tokens in turn.
func sessionsRig(t *testing.T, p *process, url string, tokens ...string) rig {
	r := rig{process: p, t: t}
	var ids atomic.Int64
	for i := range soakCallers {
		token := tokens[i%len(tokens)]
		_, session, _ := postAs(t, token, url, "", `"id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"test","version":"1"}}`)
		postAs(t, token, url, session, `"method":"notifications/initialized"`)
		r.callers = append(r.callers, func(tool, arguments string) gjson.Result {
			_, _, response := postAs(t, token, url, session, fmt.Sprintf(`"id":%d,"method":"tools/call","params":%s`, ids.Add(1), byName(tool, arguments)))
			return response
		})
	}
	return r
}

// storm makes the calls while killing servers, and returns the numbers of
// those that were answered.
func (r rig) storm() (answered map[int64]bool, kills int) {
	answered = map[int64]bool{}
	var mu, killing sync.Mutex
	var next atomic.Int64
	var callers sync.WaitGroup
	for i, call := range r.callers {
		random := rand.New(rand.NewPCG(1, uint64(i)))
		callers.Go(func() {
			for n := next.Add(1); n <= int64(*soakCalls) && !r.t.Failed(); n = next.Add(1) {
				server := fmt.Sprint("s", random.IntN(soakServers))
				if random.IntN(callsPerKill) == 0 && killing.TryLock() {
					kills += kill(call, server)
					killing.Unlock()
				}
				arguments := fmt.Sprintf(`{"soak":%d,"person":%d,"ms":%d}`, n, i%soakPeople, random.IntN(3))
				result := call(server+"__sleep", arguments).Get("result")
				if text := textOf(result); text == arguments {
					mu.Lock()
					answered[n] = true
					mu.Unlock()
				} else if !result.Get("isError").Bool() || !strings.Contains(text, strconv.Quote(server)) || !strings.Contains(text, "killed") {
					r.t.Errorf("call %s to %s got %q", arguments, server, result.Raw)
				}
			}
		})
	}
	callers.Wait()
	return answered, kills
}

// kill kills the process that a server says it is, and returns how many died.
func kill(call caller, server string) int {
	pid := gjson.Get(textOf(call(server+"__inspect", "{}").Get("result")), "pid").Int()
	if pid <= 0 {
		return 0
	}
	if p, err := os.FindProcess(int(pid)); err != nil || p.Kill() != nil {
		return 0
	}
	return 1
}

// checkRuns requires the servers to have got no call twice, and each answered one once.
func checkRuns(t *testing.T, journals []testenv.Journal, answered map[int64]bool) {
	runs := map[int64]int{}
	for _, journal := range journals {
		for _, line := range journal.Lines(`"soak":`) {
			n := gjson.Get(line, "params.arguments.soak").Int()
			runs[n]++
			if runs[n] > 1 {
				t.Fatalf("call %d ran twice", n)
			}
		}
	}
	for n := range answered {
		if runs[n] == 0 {
			t.Fatalf("call %d was answered without having run", n)
		}
	}
}

// checkRecord requires the record of use to have every call once.
func checkRecord(t *testing.T, env *testenv.Env, answered int) {
	var uses, failures int64
	testenv.Eventually(t, "the record has every call", func() bool {
		uses, failures = 0, 0
		for _, tool := range gjson.Get(env.OK("stats", "--json"), `used.#(name%"*__sleep")#`).Array() {
			uses += tool.Get("uses").Int()
			failures += tool.Get("errors").Int()
		}
		return uses >= int64(*soakCalls)
	})
	if uses != int64(*soakCalls) || uses-failures != int64(answered) {
		t.Errorf("the record has %d calls and %d failures, though %d were answered", uses, failures, answered)
	}
}

type usage struct{ Processes, Goroutines, HeapMB, ResidentMB int }

// measure brings every server up, takes the gateway's figures and ends it.
func (r rig) measure() usage {
	web.CloseIdleConnections()
	live := regexp.MustCompile(`->(\d+) MB, `)
	collections := func() [][]string { return live.FindAllStringSubmatch(r.stderr.String(), -1) }
	// Calls that make garbage bring on collections, whose trace gives the live heap.
	filler := fmt.Sprintf(`{"filler":%q}`, strings.Repeat("x", 20_000))
	enough := len(collections()) + 3
	testenv.Eventually(r.t, "the heap has been collected", func() bool {
		for i := range soakServers * soakPeople {
			if textOf(r.callers[i%soakPeople](fmt.Sprint("s", i/soakPeople, "__echo"), filler).Get("result")) != filler {
				return false
			}
		}
		return len(collections()) >= enough
	})
	var u usage
	u.HeapMB, _ = strconv.Atoi(collections()[enough-1][1])
	resident, _ := strconv.Atoi(strings.TrimSpace(ps(r.t, "-o", "rss=", "-p", strconv.Itoa(r.cmd.Process.Pid))))
	children := descendants(r.t, r.cmd.Process.Pid)
	u.ResidentMB = resident >> 10
	u.Processes = len(children)

	if err := r.cmd.Process.Signal(syscall.SIGQUIT); err != nil {
		r.t.Fatal(err)
	}
	_ = r.cmd.Wait()
	for stack := range strings.SplitSeq(r.stderr.String(), "\n\ngoroutine ") {
		if strings.Contains(stack, "\ncreated by ") && !strings.Contains(stack, "\ncreated by runtime.") {
			u.Goroutines++
		}
	}
	for _, pid := range children {
		testenv.Eventually(r.t, "the servers end", func() bool { return !testenv.Alive(r.t, pid) })
	}
	return u
}

func ps(t *testing.T, args ...string) string {
	out, err := exec.Command(testenv.Installed(t, "ps"), args...).Output()
	if err != nil {
		t.Fatal(err)
	}
	return string(out)
}

// descendants returns the processes under pid, uncollected ones included.
func descendants(t *testing.T, pid int) []int {
	children := map[int][]int{}
	for line := range strings.Lines(ps(t, "-A", "-o", "pid=", "-o", "ppid=")) {
		var child, parent int
		_, _ = fmt.Sscan(line, &child, &parent)
		children[parent] = append(children[parent], child)
	}
	all := children[pid]
	for i := 0; i < len(all); i++ {
		all = append(all, children[all[i]]...)
	}
	return all
}

func serveHTTP(t *testing.T, env *testenv.Env) (p *process, url string) {
	return listen(t, env, "--no-auth")
}

func listen(t *testing.T, env *testenv.Env, flags ...string) (p *process, url string) {
	p = start(t, env, append([]string{"serve", "--http", "127.0.0.1:0"}, flags...)...)
	testenv.Eventually(t, "the gateway listens", func() bool {
		url = regexp.MustCompile(`http://[\d.:]+/mcp`).FindString(p.stderr.String())
		return url != ""
	})
	return p, url
}

// post sends a message to a gateway on HTTP, and returns the last one in the response.
func post(t *testing.T, url, session, members string) (status int, newSession string, message gjson.Result) {
	return postAs(t, "", url, session, members)
}

func postAs(t *testing.T, token, url, session, members string) (status int, newSession string, message gjson.Result) {
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, url, strings.NewReader(`{"jsonrpc":"2.0",`+members+"}"))
	request.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	request.Header.Set("Authorization", "Bearer "+token)
	if session != "" {
		request.Header.Set("Mcp-Session-Id", session)
	}
	response, err := web.Do(request)
	if err != nil {
		t.Error(err)
		return 0, "", message
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	events := strings.Split(string(body), "data: ")
	return response.StatusCode, response.Header.Get("Mcp-Session-Id"), gjson.Parse(events[len(events)-1])
}

var web = &http.Client{Timeout: patience, Transport: &http.Transport{MaxIdleConnsPerHost: soakCallers}}
