package agent_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/testenv"
)

func (s *session) fails(args ...string) string {
	s.t.Helper()
	r := s.Run(append([]string{"run"}, args...)...)
	if r.Status != 1 {
		s.t.Errorf("exit status %d, want 1:\n%s", r.Status, r.Stderr)
	}
	return r.Stderr
}

func TestAnswerGoesToStdoutAndPipedInputToTheModel(t *testing.T) {
	bothAPIs(t, func(t *testing.T, s *session) {
		s.play(say("你好, world"), say("again"))
		r := s.Pipe("log: $rust-expert\n", "run", "explain", "this")
		if r.Stdout != "你好, world\n" || r.Status != 0 {
			t.Errorf("got %+v", r)
		}
		testenv.Contains(t, r.Stderr, "100 tokens in (40 cached), 7 out")
		testenv.Contains(t, s.request(0).prompts[0], "explain this", "log: $rust-expert")
		testenv.Lacks(t, s.request(0).system, "<active_skill>")

		s.Pipe("the prompt itself\n", "run")
		expect(t, s.request(1).prompts, "the prompt itself")
		if r := s.Run("run"); r.Status != 2 {
			t.Errorf("no prompt gives %+v", r)
		}
	})
}

func TestJSONEvents(t *testing.T) {
	bothAPIs(t, func(t *testing.T, s *session) {
		s.Write("a.txt", "alpha")
		s.play(use(read("a.txt")), say("it is alpha"))
		lines := strings.Split(strings.TrimSpace(s.OK("run", "--json", "/rust-expert look")), "\n")
		var types []string
		for _, line := range lines {
			var event struct{ Type string }
			if err := json.Unmarshal([]byte(line), &event); err != nil {
				t.Fatal(err)
			}
			types = append(types, event.Type)
		}
		if got := strings.Join(types, " "); got != "skill model tool_call tool_result text text done" {
			t.Fatalf("events: %s", got)
		}
		testenv.Contains(t, lines[2], `"arguments":{"file_path":"a.txt"}`)
		testenv.Contains(t, lines[6], `"text":"it is alpha"`, `"steps":2`, `{"input_tokens":200,"cached_tokens":80,"output_tokens":14}`)

		testenv.Contains(t, s.Run("run", "--json", "hi").Stdout, `"type":"done"`, `"error":"`, "the script has ended")
	})
}

func TestNoModelSaysHowToGetOne(t *testing.T) {
	s := newSession(t, "openai")
	s.Configure(object{})
	testenv.Contains(t, s.fails("hi"), "ANTHROPIC_API_KEY", "OPENAI_API_KEY", "Ollama", "config.json")
	s.Configure(object{"agent": object{"provider": "anthropic"}})
	testenv.Contains(t, s.fails("hi"), "ANTHROPIC_API_KEY is not set")
}

func TestTheUsualVariablesAreEnough(t *testing.T) {
	bothAPIs(t, func(t *testing.T, s *session) {
		s.Configure(object{})
		s.Setenv(strings.ToUpper(s.api)+"_API_KEY", key)
		s.Setenv(strings.ToUpper(s.api)+"_BASE_URL", s.url+"/v1")
		s.play(say("hello"))
		s.OK("run", "hi")
		got := s.request(0)
		testenv.Contains(t, got.header.Get("X-Api-Key")+got.header.Get("Authorization"), key)
		testenv.Contains(t, got.model, map[string]string{"anthropic": "claude-sonnet-", "openai": "gpt-"}[s.api])

		s.Setenv(strings.ToUpper(s.api)+"_API_KEY", "")
		s.play(say("a local server needs no key"))
		s.OK("run", "hi")
	})
}

func TestAKeyGoesOnlyToItsOwnProvider(t *testing.T) {
	bothAPIs(t, func(t *testing.T, s *session) {
		for _, name := range []string{"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "OPENAI_API_KEY", "OPENAI_ORG_ID"} {
			s.Setenv(name, "secret-of-another-server")
		}
		s.configure(object{"apiKeyEnv": "", "provider": ""}, nil)
		s.play(turn{status: http.StatusUnauthorized, text: "no key"})
		testenv.Contains(t, s.fails("hi"), "agent.apiKeyEnv")
		testenv.Lacks(t, fmt.Sprint(s.request(0).header), "secret-of")

		s.Setenv(strings.ToUpper(s.api)+"_API_KEY", key)
		s.configure(object{"apiKeyEnv": ""}, nil)
		s.play(say("hello"))
		s.OK("run", "hi")
		if sent := strings.Contains(fmt.Sprint(s.request(0).header), key); sent != (s.api == "anthropic") {
			t.Errorf("a local %s server got the usual key: %v", s.api, sent)
		}
		testenv.Lacks(t, fmt.Sprint(s.request(0).header), "secret-of")

		other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") }))
		defer other.Close()
		s.configure(nil, nil)
		s.play(turn{serve: http.RedirectHandler(other.URL, http.StatusTemporaryRedirect).ServeHTTP})
		testenv.Contains(t, s.fails("hi"), "307")

		s.play(turn{status: http.StatusUnauthorized, text: "wrong key " + key})
		stderr := s.fails("hi")
		testenv.Contains(t, stderr, "check the key in TEST_KEY")
		testenv.Lacks(t, stderr, key)
	})
}

func TestRetries(t *testing.T) {
	bothAPIs(t, func(t *testing.T, s *session) {
		s.play(turn{status: http.StatusTooManyRequests}, turn{status: http.StatusInternalServerError}, turn{broken: true}, say("at last"))
		if out := s.OK("run", "hi"); out != "at last\n" {
			t.Errorf("got %q", out)
		}
		s.play(turn{text: "half an ans", broken: true}, say("never asked for"))
		testenv.Contains(t, s.fails("hi"), "broke off")
	})
}

func TestACutReplyRunsNoCall(t *testing.T) {
	bothAPIs(t, func(t *testing.T, s *session) {
		s.play(turn{calls: []call{bash("touch ran")}, cut: true})
		testenv.Contains(t, s.fails("--yes", "hi"), "agent.maxTokens")
		if _, err := os.Stat(s.Path("ran")); err == nil {
			t.Error("the call ran")
		}
	})
}

func TestBadCallsGoBackToTheModel(t *testing.T) {
	bothAPIs(t, func(t *testing.T, s *session) {
		results := s.try([]string{"--yes", "--json", "hi"}, call{"Read", `{"file_path": "a`}, tool("Write", object{"file_path": "a"}),
			tool("Bash", object{"command": 1}), tool("Nonesuch", object{}), call{"capability_catalog", ""},
			tool("Grep", object{"pattern": "x", "-i": true}))
		expect(t, results, "Error: argument", "Error: content", "Error: wrong type", "Error: Nonesuch", "rust-expert", "no such argument: -i")
	})
}

func TestThePrefixStaysTheSame(t *testing.T) {
	bothAPIs(t, func(t *testing.T, s *session) {
		s.Write("a.txt", "alpha")
		s.play(use(read("a.txt")), say("one"), say("two"))
		s.OK("run", "what is in a.txt")
		s.OK("run", "fix the borrow checker error in my Rust code")
		parts := func(i int) (body struct {
			System, Tools json.RawMessage
			Messages      []json.RawMessage
		},
		) {
			_ = json.Unmarshal([]byte(s.request(i).body), &body)
			return body
		}
		first, second, other := parts(0), parts(1), parts(2)
		if encode(first.Messages) != encode(second.Messages[:len(first.Messages)]) {
			t.Error("an earlier message changed")
		}
		if s.request(0).system != s.request(2).system || s.request(0).system != s.request(1).system ||
			!slices.Equal(first.Tools, second.Tools) || !slices.Equal(first.Tools, other.Tools) {
			t.Error("the system prompt or the tools changed")
		}
		if s.api == "anthropic" {
			testenv.Contains(t, string(first.System), "cache_control")
			testenv.Contains(t, string(second.Messages[1]), `"thinking":"hmm"`)
		}
	})
}

func TestALongConversationGoesOn(t *testing.T) {
	bothAPIs(t, func(t *testing.T, s *session) {
		s.Write("a.txt", strings.Repeat("aaaaaaaaa\n", 1500))
		s.Write("b.txt", strings.Repeat("bbbbbbbbb\n", 1500))
		s.tooLongAt = 40_000
		s.play(use(read("a.txt")), use(read("b.txt")), say("done"))
		r := s.Run("run", "hi")
		testenv.Contains(t, r.Stdout+r.Stderr, "done", "going on without older tool results")
		expect(t, s.request(-1).results, "Left out", "1500\tbbbbbbbbb")

		stderr := s.Pipe(strings.Repeat("word ", 10_000), "run", "sum up").Stderr
		testenv.Contains(t, stderr, "too long for base", "shorten it")
		testenv.Lacks(t, stderr, "400")
	})
}

func TestTheCapEndsARunawayLoop(t *testing.T) {
	bothAPIs(t, func(t *testing.T, s *session) {
		s.configure(object{"maxSteps": 3}, nil)
		s.play(slices.Repeat([]turn{use(read("none"))}, 10)...)
		testenv.Contains(t, s.fails("hi"), "cap of 3 steps", "agent.maxSteps")
		if s.count() != 3 {
			t.Errorf("%d requests", s.count())
		}
	})
}

func TestAModelThatTakesToolsOnlyWithoutReasoning(t *testing.T) {
	s := newSession(t, "openai")
	s.play(turn{serve: func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, `{"error": {"message": "not with tools", "param": "reasoning_effort"}}`, http.StatusBadRequest)
	}}, say("hello"))
	s.OK("run", "hi")
	testenv.Lacks(t, s.request(0).body, "reasoning_effort")
	testenv.Contains(t, s.request(1).body, `"reasoning_effort":"none"`)
}
