package agent_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/skillgate/skillgate/internal/testenv"
)

var (
	unasked  = []string{"hi"}
	approved = []string{"--yes", "hi"}
)

func write(path, content string) call {
	return tool("Write", object{"file_path": path, "content": content})
}
func grep(pattern string) call { return tool("Grep", object{"pattern": pattern}) }
func glob(pattern string) call { return tool("Glob", object{"pattern": pattern}) }
func fetch(url string) call    { return tool("WebFetch", object{"url": url}) }

func edit(path, before, after string) call {
	return tool("Edit", object{"file_path": path, "old_string": before, "new_string": after})
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func TestFileTools(t *testing.T) {
	bothAPIs(t, func(t *testing.T, s *session) {
		s.Write(".gitignore", "build/\r\n*.log\r\n")
		s.Write("build/out.go", "needle")
		s.Write("src/x.log", "needle")
		s.Write("dos.txt", "one\r\ntwo\r\ntwo\r\n")
		results := s.try(approved,
			write("src/new.go", "hay\nneedle\n"), edit("src/new.go", "hay", "straw"), read("src/new.go"),
			grep("need+le"), glob("**/*.go"), glob("src/*"), glob("build/*"),
			edit("dos.txt", "two", "2"), edit("dos.txt", "three", "3"), edit("dos.txt", "one\ntwo", "1\n2"), read("src"), bash("cat src/new.go; exit 3"))
		expect(t, results, "Wrote", "Edited", "1\tstraw\n2\tneedle\n", "src/new.go:2:needle", "src/new.go", "src/new.go", "build/out.go",
			"Error: 2 times", "Error: is not in", "Edited", "Error: folder", "Error: needle\nexit status 3")
		testenv.Lacks(t, strings.Join(results[3:6], ""), "out.go", "x.log")
		if got := s.Read("dos.txt"); got != "1\r\n2\r\ntwo\r\n" {
			t.Errorf("dos.txt is %q", got)
		}
		if got := strings.Join(s.request(0).tools[:8], " "); got != "Read Grep Glob Edit Write Bash WebFetch WebSearch" {
			t.Errorf("offered %s", got)
		}
	})
}

func TestOnlyReadingTheProjectAndSkillsIsFree(t *testing.T) {
	bothAPIs(t, func(t *testing.T, s *session) {
		s.skill("notes", "", "Take notes.")
		s.Write("in.txt", "inside")
		secret := s.Write("~/private/secret.txt", "outside")
		if err := os.Symlink(filepath.Dir(secret), s.Path("link")); err != nil {
			t.Fatal(err)
		}
		const refused = "Error: --yes"
		results := s.try(unasked, read("in.txt"), read("~/.agents/skills/notes/SKILL.md"), grep("side"),
			read(secret), read("link/secret.txt"), glob("../private/*"), tool("Grep", object{"pattern": ".", "path": "link"}),
			write("in.txt", "x"), edit("in.txt", "in", "x"), bash("echo x > in.txt"), fetch(s.url), tool("WebSearch", object{"query": "x"}))
		expect(t, results, "inside", "Take notes.", "inside", refused, refused, refused, refused, refused, refused, refused, refused, refused)
		testenv.Lacks(t, s.request(1).body, "1:outside", `\toutside`)
		if s.Read("in.txt") != "inside" {
			t.Error("the file was changed")
		}
		expect(t, s.try(approved, read(secret)), "outside")
	})
}

func TestRules(t *testing.T) {
	bothAPIs(t, func(t *testing.T, s *session) {
		s.Write(".env", "TOKEN=hidden")
		s.Write("main.go", "TOKEN=shown")
		s.configure(nil, object{"permissions": object{
			"allow": []string{"Bash(echo:*)", "Edit(out/**)"}, "ask": []string{"Grep"}, "deny": []string{"Read(.env)", "Bash(rm:*)", "WebSearch"},
		}})
		const refused, denied = "Error: --yes", "Error: denied"
		expect(t, s.try(unasked, bash("echo a && echo b"), write("out/a", ""), bash("echo c > out/b"),
			bash("echo a; touch x"), bash("echo $(touch x)"), bash("echo a > x"), write("x", ""), grep("TOKEN")),
			"a\nb", "Wrote", "no output", refused, refused, refused, refused, refused)
		testenv.Lacks(t, strings.Join(s.request(0).tools, " "), "WebSearch")

		expect(t, s.try(approved, bash("ls && rm main.go"), read(".env"), grep("TOKEN")), denied, denied, "shown")
		testenv.Lacks(t, s.request(1).body, "TOKEN=hidden")
	})
}

func TestBashHasNoKeyAndLeavesNothingRunning(t *testing.T) {
	testenv.Slow(t)
	bothAPIs(t, func(t *testing.T, s *session) {
		s.Setenv("OPENAI_API_KEY", "another-key")
		s.Setenv("COPY", key)
		s.Setenv("OTHER", "kept")
		s.Write("key.txt", key)
		results := s.try(approved, bash("env"), read("key.txt"),
			tool("Bash", object{"command": "sleep 600", "timeout_seconds": 1}), bash("sleep 600 >/dev/null 2>&1 & echo $! > pid"))
		expect(t, results, "OTHER=kept", "[redacted]", "Error: stopped after 1 seconds", "")
		testenv.Lacks(t, results[0], "TEST_KEY", "COPY", "another-key")
		s.awaitEnd("pid")
	})
}

// awaitEnd waits until the process whose id is in the file has ended.
func (s *session) awaitEnd(pidFile string) {
	testenv.Eventually(s.t, "the command has ended", func() bool {
		state, _ := s.Program(testenv.Installed(s.t, "ps"), "-o", "stat=", "-p", strings.TrimSpace(s.Read(pidFile))).Output()
		return len(state) == 0 || strings.Contains(string(state), "Z")
	})
}

func TestALongResultIsCutAndTheRestCanBeRead(t *testing.T) {
	bothAPIs(t, func(t *testing.T, s *session) {
		s.configure(nil, object{"permissions": object{"allow": []string{"Bash"}}})
		var saved string
		s.play(use(bash("seq 100000")), turn{serve: func(w http.ResponseWriter, r *http.Request) {
			saved = regexp.MustCompile(`is in (\S+)`).FindStringSubmatch(s.request(1).results[0])[1]
			next := use(tool("Read", object{"file_path": saved, "offset": 50000, "limit": 1}))
			if s.api == "openai" {
				streamOpenAI(w, r, next, "next")
			} else {
				streamAnthropic(w, r, next, "next", regexp.MustCompile(`"signature":"(\w+)"`).FindStringSubmatch(s.request(1).body)[1])
			}
		}}, say("done"))
		s.OK("run", "hi")
		results := s.request(2).results
		expect(t, results, "\n100000\n", "50000\t50000\n")
		if _, err := os.Stat(saved); len(results[0]) > 30_000 || err == nil {
			t.Errorf("the result has %d bytes, and %s is left: %v", len(results[0]), saved, err)
		}
	})
}

func TestWebFetch(t *testing.T) {
	bothAPIs(t, func(t *testing.T, s *session) {
		var hits atomic.Int32
		site := serve(t, func(w http.ResponseWriter, r *http.Request) {
			hits.Add(1)
			if to := r.FormValue("to"); to != "" {
				http.Redirect(w, r, to, http.StatusFound)
				return
			}
			w.Header().Set("Content-Type", "text/html; charset=iso-8859-1")
			fmt.Fprint(w, "<script>x()</script><h1>Caf\xe9</h1><a href=/menu>Menu</a>")
		})
		named := strings.Replace(site, "127.0.0.1", "localhost", 1)
		expect(t, s.try(approved, fetch(site), fetch(named), fetch("file://"+s.Write("a", "a"))),
			"Error: agent.allowPrivate", "Error: agent.allowPrivate", "Error: not an http")
		if hits.Load() != 0 {
			t.Error("a private address was reached")
		}

		s.configure(object{"allowPrivate": true}, object{"permissions": object{"allow": []string{"WebFetch(domain:127.0.0.1)"}}})
		expect(t, s.try(unasked, fetch(site+"?to=/page"), fetch(site+"?to="+named)), "# Café\n\n[Menu]("+site+"/menu)", "Error: --yes")
	})
}

func TestCallsThatOnlyReadRunTogether(t *testing.T) {
	bothAPIs(t, func(t *testing.T, s *session) {
		var both sync.WaitGroup
		both.Add(2)
		site := serve(t, func(w http.ResponseWriter, r *http.Request) {
			both.Done()
			both.Wait()
			fmt.Fprint(w, r.URL.Path)
		})
		s.configure(object{"allowPrivate": true}, nil)
		expect(t, s.try(approved, fetch(site+"/one"), fetch(site+"/two")), "/one", "/two")
	})
}

func TestWebSearch(t *testing.T) {
	bothAPIs(t, func(t *testing.T, s *session) {
		search := tool("WebSearch", object{"query": "go & mcp"})
		page := object{"type": "web_search_result", "title": "Go", "url": "https://go.example"}
		own := turn{serve: func(w http.ResponseWriter, r *http.Request) {
			if s.api == "anthropic" {
				streamAnthropic(w, r, say("Found."), "", "", object{"type": "web_search_tool_result", "content": []object{page}})
				return
			}
			w.Header().Set("Content-Type", "application/json")
			message := object{"type": "message", "content": []object{{"type": "output_text", "text": "Found.", "annotations": []object{page}}}}
			fmt.Fprint(w, encode(object{"output": []object{{"type": "web_search_call"}, message}}))
		}}
		s.play(use(search), own, use(search), turn{status: http.StatusNotFound}, say("done"))
		s.OK("run", "--yes", "hi")
		testenv.Contains(t, s.request(1).body, `"type":"web_search`, "mcp")
		expect(t, s.request(4).results, "Found.\n- Go: https://go.example", "Error: agent.searxng")

		s.configure(object{"searxng": serve(t, func(w http.ResponseWriter, r *http.Request) {
			page["content"] = r.URL.Path + " " + r.FormValue("format") + " " + r.FormValue("q")
			fmt.Fprint(w, encode(object{"results": []object{page}}))
		})}, nil)
		expect(t, s.try(approved, search), "Go: https://go.example\n  /search json go & mcp")
	})
}

func TestAServerInheritsNoKey(t *testing.T) {
	testenv.Slow(t)
	bothAPIs(t, func(t *testing.T, s *session) {
		s.Setenv("OPENAI_API_KEY", "another-key")
		s.Setenv("COPY", key)
		s.Setenv("OTHER", "kept")
		server := object{"command": testenv.NPM(t, ".bin/mcp-server-everything"), "env": object{"GIVEN": "named ${OPENAI_API_KEY}"}}
		s.configure(nil, object{"mcpServers": object{"all": server}})
		results := s.try(unasked, tool("capability_call", object{"name": "all__get-env"}))
		testenv.Contains(t, results[0], "kept", "named another-key")
		testenv.Lacks(t, results[0], "TEST_KEY", "COPY", "OPENAI_API_KEY")
	})
}

func TestAServersQuestionIsRefused(t *testing.T) {
	bothAPIs(t, func(t *testing.T, s *session) {
		s.configure(nil, object{"mcpServers": object{"fake": testenv.Fake(t)}})
		results := s.try(approved, tool("capability_call", object{"name": "fake__ask", "arguments": object{"method": "elicitation/create"}}))
		testenv.Contains(t, results[0], "does not support elicitation")
	})
}
