package skillgate_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/skillgate/skillgate"
	"github.com/skillgate/skillgate/internal/testenv"
)

// TestMain keeps the examples away from the real user's skills and servers.
func TestMain(m *testing.M) {
	home, err := os.MkdirTemp("", "skillgate-home-")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(home)
	for name, value := range testenv.Throwaway(home) {
		_ = os.Setenv(name, value)
	}
	m.Run()
}

func open(t testing.TB, files map[string]string) *skillgate.Gateway {
	t.Helper()
	dir := filepath.Join(testenv.Isolate(t), "project")
	for name, content := range files {
		testenv.WriteFile(t, filepath.Join(dir, name), content)
	}
	gw, err := skillgate.Open(skillgate.Options{Dir: dir})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = gw.Close() })
	return gw
}

func begin(t testing.TB, gw *skillgate.Gateway, prompt string) *skillgate.Run {
	t.Helper()
	run, err := gw.Begin(t.Context(), prompt, skillgate.RunOptions{})
	if err != nil {
		t.Fatal(err)
	}
	return run
}

func echo(_ context.Context, arguments json.RawMessage) (string, error) {
	return string(arguments), nil
}

func TestRegisterRefusesWhatAModelCouldNotCall(t *testing.T) {
	gw := open(t, nil)
	if err := gw.Register(skillgate.Tool{Name: "taken"}, echo); err != nil {
		t.Fatal(err)
	}
	for _, tool := range []skillgate.Tool{
		{Name: "taken"}, {Name: "capability_call"}, {Name: "two words"}, {Name: ""},
		{Name: "a", InputSchema: json.RawMessage(`{"type":"string"}`)}, {Name: "b", InputSchema: json.RawMessage(`{"type":"object"`)},
	} {
		if gw.Register(tool, echo) == nil {
			t.Errorf("%q with %s was accepted", tool.Name, tool.InputSchema)
		}
	}
}

func TestEveryFailureIsAResult(t *testing.T) {
	gw := open(t, nil)
	err := gw.Register(skillgate.Tool{Name: "fail"}, func(context.Context, json.RawMessage) (string, error) { return "", errors.New("out of paper") })
	if err != nil {
		t.Fatal(err)
	}
	run := begin(t, gw, "hello")
	for arguments, want := range map[string]string{`{"name":"fail"}`: "out of paper", `{"name":"fai`: "not valid JSON", ``: `needs "name"`} {
		if result := run.Call(t.Context(), "capability_call", json.RawMessage(arguments)); !result.IsError || !strings.Contains(result.Text, want) {
			t.Errorf("%s gave %q", arguments, result.Text)
		}
	}
}

func TestRoutingRecommendsButNeverLoads(t *testing.T) {
	gw := open(t, map[string]string{".sage/skills/background.md": "---\nuser_invocable: false\n---\nFor the model."})
	plain, advised := begin(t, gw, "thanks"), begin(t, gw, "fix the borrow checker error in src/main.rs")
	testenv.Contains(t, advised.Message(), "src/main.rs", "skill rust-expert")
	if plain.Message() != "thanks" || plain.SystemPrompt() != advised.SystemPrompt() {
		t.Errorf("message %q; system prompts:\n%s\n%s", plain.Message(), plain.SystemPrompt(), advised.SystemPrompt())
	}
	if _, err := gw.Begin(t.Context(), "/background", skillgate.RunOptions{}); err == nil {
		t.Error("user_invocable: false was ignored")
	}
}

func TestFileContextFollowsTheRun(t *testing.T) {
	run := begin(t, open(t, map[string]string{".sage/skills/look.md": "---\n---\n$FILE_CONTEXT", "a.txt": "alpha", "b.txt": "beta"}), "/look at a.txt")
	testenv.Contains(t, run.SystemPrompt(), "alpha")
	testenv.Lacks(t, run.SystemPrompt(), "beta")
	run.Touch("b.txt")
	testenv.Contains(t, run.SystemPrompt(), "alpha", "beta")
}

func TestConcurrentRunsStayApart(t *testing.T) {
	gw := open(t, nil)
	var runs sync.WaitGroup
	for i := range 16 {
		runs.Go(func() {
			name := fmt.Sprint("tool", i)
			if err := gw.Register(skillgate.Tool{Name: name}, echo); err != nil {
				t.Error(err)
			}
			run, err := gw.Begin(t.Context(), "hello", skillgate.RunOptions{})
			if err != nil {
				t.Error(err)
				return
			}
			run.Call(t.Context(), "capability_discover", fmt.Appendf(nil, `{"name":%q}`, name))
			if tools := run.Tools(); len(tools) != 5 || tools[4].Name != name {
				t.Errorf("run %d is offered %d tools, the last being %s", i, len(tools), tools[len(tools)-1].Name)
			}
		})
	}
	runs.Wait()
}

func BenchmarkLibrary(b *testing.B) {
	for _, size := range []int{10, 1000} {
		files := map[string]string{}
		for i := range size {
			files[fmt.Sprintf(".sage/skills/s%d/SKILL.md", i)] = fmt.Sprintf("---\ndescription: Drafts report %d on topic%d.\n---\nSteps.", i, i%97)
		}
		gw := open(b, files)
		run := begin(b, gw, "hello")
		b.Run(fmt.Sprint("Begin/", size), func(b *testing.B) {
			for b.Loop() {
				begin(b, gw, "draft the report on topic7").End()
			}
		})
		b.Run(fmt.Sprint("Search/", size), func(b *testing.B) {
			for b.Loop() {
				run.Call(b.Context(), "capability_catalog", json.RawMessage(`{"query":"draft the report on topic7"}`))
			}
		})
	}
}
