package agent_test

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/testenv"
)

// A terminal is chat, running in a tmux server of its own.
type terminal struct {
	*session
	socket string
}

func (s *session) chat() terminal {
	dir, err := os.MkdirTemp("", "") // a test's own folder is too long a path for a socket
	if err != nil {
		s.t.Fatal(err)
	}
	term := terminal{s, filepath.Join(dir, "tmux")}
	s.t.Cleanup(func() {
		_ = exec.Command("tmux", "-S", term.socket, "kill-server").Run()
		os.RemoveAll(dir)
	})
	term.tmux("-f", os.DevNull, "new-session", "-d", "-x", "120", "-y", "200", "skillgate chat; echo left with $?; sleep 600")
	term.awaitPrompt()
	return term
}

func (term terminal) tmux(args ...string) string {
	term.t.Helper()
	out, err := term.Program(testenv.Installed(term.t, "tmux"), append([]string{"-u", "-S", term.socket}, args...)...).CombinedOutput()
	if err != nil {
		term.t.Fatalf("tmux %q: %v\n%s", args, err, out)
	}
	return string(out)
}

func (term terminal) press(keys ...string) { term.tmux(append([]string{"send-keys"}, keys...)...) }

// await waits until the screen shows the text and ends with the line, if one is given.
func (term terminal) await(text, lastLine string) {
	term.t.Helper()
	screen := ""
	defer func() {
		if term.t.Failed() {
			term.t.Log(screen)
		}
	}()
	testenv.Eventually(term.t, "the screen shows "+text+" "+lastLine, func() bool {
		screen = strings.TrimSpace(term.tmux("capture-pane", "-p"))
		return strings.Contains(screen, text) && strings.HasSuffix(screen, lastLine)
	})
}

func (term terminal) awaitPrompt() { term.await("", "\n>") }

// enter sends a line, and waits for the text and then the next prompt.
func (term terminal) enter(line, text string) {
	term.t.Helper()
	term.press(line, "Enter")
	term.await(text, "\n>")
}

func TestChatIsBackToNormalHoweverARunEnds(t *testing.T) {
	testenv.Slow(t)
	bothAPIs(t, func(t *testing.T, s *session) {
		s.withFiles(object{"maxSteps": 2})
		s.skill("narrow", "model: other\nallowed_tools: [Bash, 'files__*']\nallowed-tools: Bash", "Stay narrow.")
		discover := use(tool("capability_discover", object{"name": "files__read_text_file"}))
		term := s.chat()
		s.play(say("first answer"))
		term.enter("hi", "first answer")
		normal := s.request(0)

		for _, ending := range []struct {
			name  string
			last  turn
			shown string
		}{
			{"answer", say("finished"), "finished"},
			{"error", turn{status: http.StatusBadRequest, text: "no good"}, "no good"},
			{"cap", discover, "cap of 2 steps"},
			{"stream", turn{text: "streaming now", hang: true}, "streaming now"},
			{"command", use(bash("sleep 600 & echo $! > pid; wait"), bash("touch never")), "echo $! > pid"},
		} {
			s.play(discover, ending.last, say("after the "+ending.name))
			term.press("/narrow", "Enter")
			term.await(ending.shown, "")
			switch ending.name {
			case "stream":
				term.press("C-c")
			case "command":
				testenv.Eventually(t, "the command runs", func() bool { pid, _ := os.ReadFile(s.Path("pid")); return len(pid) > 0 })
				term.press("C-c")
				s.awaitEnd("pid")
			}
			term.awaitPrompt()
			term.enter("hi", "after the "+ending.name)

			during, after := s.request(1), s.request(2)
			if during.model != "other" || !slices.Contains(during.tools, "files__read_text_file") || slices.Contains(during.tools, "Read") {
				t.Errorf("%s: the skill had no effect: %s %q", ending.name, during.model, during.tools)
			}
			if after.model != normal.model || after.system != normal.system || !slices.Equal(after.tools, normal.tools) {
				t.Errorf("%s: left with %s %q\n%s", ending.name, after.model, after.tools, after.system)
			}
			testenv.Contains(t, after.body, "first answer")
		}
		if _, err := os.Stat(s.Path("never")); err == nil {
			t.Error("a call ran after Ctrl-C")
		}

		s.play(say("fresh start"))
		term.enter("/clear", "> /clear")
		term.enter("hello", "fresh start")
		expect(t, s.request(0).prompts, "hello")
		term.press("C-c")
		term.await("^C", "\n>")
		term.press("C-d")
		term.await("left with 0", "")
	})
}

func TestChatAsksAndRemembers(t *testing.T) {
	bothAPIs(t, func(t *testing.T, s *session) {
		s.play(use(write("a.txt", "new text"), bash("echo once"), bash("echo always")), say("all done"))
		term := s.chat()
		term.press("hi", "Enter")
		for _, step := range [][2]string{{"+new text", "n"}, {"approval: echo once", "y"}, {"remembers Bash(echo always)", "a"}} {
			term.await(step[0], "[N]o:")
			term.press(step[1], "Enter")
		}
		term.await("all done", "\n>")
		expect(t, s.request(1).results, "Error: did not approve", "once", "always")

		s.play(use(bash("echo stop")))
		term.press("hi", "Enter")
		term.await("approval: echo stop", "[N]o:")
		term.press("C-c")
		term.await("interrupted", "\n>")

		expect(t, s.try(unasked, bash("echo always"), bash("echo once")), "always", "Error: --yes")
	})
}

func TestChatCompletesPastesAndRecalls(t *testing.T) {
	t.Parallel()
	s := newSession(t, "openai")
	s.skill("deploy", "argument_hint: <environment>", "Ship it.")
	s.skill("depend", "user_invocable: false", "Hidden.")
	s.play(say("shipped"), say("pasted"), say("recalled"))
	term := s.chat()
	term.press("/dep", "Tab")
	term.await("/deploy <environment>", "> /deploy")
	term.enter("staging", "shipped")

	term.tmux("set-buffer", "line one\n\tline two\n", ";", "paste-buffer", "-p")
	term.enter("more", "pasted")
	expect(t, s.request(1).prompts, "/deploy staging", "line one\n\tline two\nmore")
	term.press("/exit", "Enter")
	term.await("left with 0", "")

	term = s.chat()
	term.press("Up", "Up", "Up", "Enter")
	term.await("recalled", "\n>")
	expect(t, s.request(2).prompts, "/deploy staging")
}

func TestTypingAheadAnswersNoQuestion(t *testing.T) {
	t.Parallel()
	s := newSession(t, "openai")
	typed := make(chan struct{})
	s.play(turn{serve: func(w http.ResponseWriter, r *http.Request) {
		<-typed
		streamOpenAI(w, r, use(bash("touch one"), bash("touch two")), "id")
	}}, say("first done"), say("second done"))
	term := s.chat()
	term.press("hi", "Enter", "yes", "Enter")
	close(typed)
	term.await("approval: touch one", "[N]o:")
	term.press("n", "Enter")
	term.await("approval: touch two", "[N]o:")
	term.press("n", "Enter")
	term.await("second done", "\n>")
	expect(t, s.request(2).results, "Error: did not approve", "Error: did not approve")
	expect(t, s.request(2).prompts, "hi", "yes")
}

func TestEachQuestionShowsItsOwnCall(t *testing.T) {
	t.Parallel()
	s := newSession(t, "openai")
	s.configure(object{"searxng": serve(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("{}")) })}, nil)
	queries := []string{"one", "two", "three"}
	var searches []call
	for _, query := range queries {
		searches = append(searches, tool("WebSearch", object{"query": query}))
	}
	s.play(use(searches...), say("all done"))
	term := s.chat()
	term.press("hi", "Enter")
	for answered := range queries {
		testenv.Eventually(t, "the next question shows", func() bool { return strings.Count(term.tmux("capture-pane", "-p"), "[N]o:") > answered })
		term.press("y", "Enter")
	}
	term.await("all done", "\n>")
	testenv.Contains(t, term.tmux("capture-pane", "-p"), "approval: one", "approval: two", "approval: three")
}

func TestChatRelaysAServersQuestion(t *testing.T) {
	t.Parallel()
	for _, revision := range []string{"2025-11-25", "2026-07-28"} {
		s := newSession(t, "openai")
		s.configure(nil, object{"mcpServers": object{"fake": testenv.Fake(t, "-revision", revision)}})
		ask := func(message string) call {
			return tool("capability_call", object{"name": "fake__ask", "arguments": object{"message": message}})
		}
		s.play(use(ask("Who goes?"), ask("And now?")), say("all done"), use(ask("Once more?")), say("still here"))
		term := s.chat()
		term.press("hi", "Enter")
		term.await("The server fake asks: Who goes?", "[N]o:")
		term.press("y", "Enter")
		term.await("", "name:")
		term.press("Orion", "Enter")
		term.await("asks: And now?", "[N]o:")
		term.enter("n", "all done")
		expect(t, s.request(1).results, `{"action":"accept","content":{"name":"Orion"}}`, `{"action":"decline"}`)

		term.press("again", "Enter")
		term.await("asks: Once more?", "[N]o:")
		term.press("C-c")
		term.await("interrupted", "\n>")
		term.enter("hello", "still here")
	}
}

func TestChatFollowsItsConfiguration(t *testing.T) {
	t.Parallel()
	s := newSession(t, "openai")
	s.play(say("first answer"), use(bash("echo ran"), tool("capability_call", object{"name": "fake__inspect", "arguments": object{"env": "GIVEN"}})), say("second answer"))
	term := s.chat()
	term.enter("hi", "first answer")

	server := testenv.Fake(t)
	server["env"] = object{"GIVEN": "named ${TEST_KEY}"}
	s.configure(object{"model": "newer"}, object{"permissions": object{"deny": []string{"Bash"}}, "mcpServers": object{"fake": server}})
	term.enter("again", "second answer")
	if got := s.request(1).model; got != "newer" {
		t.Errorf("the model is %s", got)
	}
	expect(t, s.request(2).results, "Error: denied", "named [redacted]")
}
