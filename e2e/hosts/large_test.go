package hosts

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/skillgate/skillgate/internal/testenv"
	"github.com/skillgate/skillgate/internal/testenv/realhost"
)

// BenchmarkProjectsThatShareAName sets up Claude Code, whose state file has every project with its servers.
func BenchmarkProjectsThatShareAName(b *testing.B) {
	for _, n := range []int{80, 800} {
		e := realhost.NewEnv(b)
		servers := fields{"db": fields{"command": "no-such-program"}}
		projects := fields{}
		for i := range n {
			projects[e.Path(fmt.Sprint("~/project", i))] = fields{"mcpServers": servers, "lastPrompt": strings.Repeat("word ", 200)}
		}
		state, _ := json.MarshalIndent(fields{"mcpServers": servers, "projects": projects}, "", "  ")
		e.Write("~/.claude.json", string(state))
		timeCommands(b, e, n)
	}
}

func TestUndoOfManyServersAfterTheHostRewroteItsFile(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	state := func(indent string, settings fields) string {
		data, _ := json.MarshalIndent(settings, "", indent)
		return string(data)
	}
	projects := fields{}
	for i := range 40 {
		projects[m.Path(fmt.Sprint("~/project", i))] = fields{"mcpServers": fields{fmt.Sprint("db", i): fields{"command": "no-such-program"}}}
	}
	m.Write("~/.claude.json", state("  ", fields{"projects": projects}))
	m.OK("setup", "--yes", "claude")

	// The host gets another server of a moved one's name, so that one cannot go back.
	var rewritten fields
	if err := json.Unmarshal([]byte(m.Read("~/.claude.json")), &rewritten); err != nil {
		t.Fatal(err)
	}
	theirs := fields{"mcpServers": fields{"db7": fields{"command": "theirs"}}}
	rewritten["projects"].(fields)[m.Path("~/project7")] = theirs
	projects[m.Path("~/project7")] = theirs
	m.Write("~/.claude.json", state("\t", rewritten))

	testenv.Contains(t, m.OK("setup", "--undo", "--yes"), `find the "db7"`)
	if got, want := m.Read("~/.claude.json"), state("\t", fields{"projects": projects}); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
	testenv.Contains(t, m.Read(ownConfig), "db7")
	testenv.Lacks(t, m.Read(ownConfig), "db8")
}

// BenchmarkSkills sets up hosts that hide skills one by one, and one that hides them all at once.
func BenchmarkSkills(b *testing.B) {
	for _, n := range []int{800, 8000} {
		e := realhost.NewEnv(b)
		for _, file := range []string{"~/.claude.json", "~/.config/crush/crush.json", "~/.config/opencode/opencode.json"} {
			e.Write(file, "{}")
		}
		for i := range n {
			name, description := madeUpSkill(i % 100)
			e.Write(fmt.Sprintf("~/.claude/skills/%s-%d/SKILL.md", name, i), fmt.Sprintf("---\nname: %s-%d\ndescription: %s\n---\nDo it.\n", name, i, description))
		}
		timeCommands(b, e, n)
	}
}

// timeCommands times setup, status and undo, each in the state that the one before leaves.
func timeCommands(b *testing.B, e *testenv.Env, size int) {
	b.Run(fmt.Sprint(size), func(b *testing.B) {
		commands := map[string][]string{"setup": {"setup", "--yes"}, "status": {"status"}, "undo": {"setup", "--undo", "--yes"}}
		took := map[string]time.Duration{}
		for b.Loop() {
			for _, name := range []string{"setup", "status", "undo"} {
				start := time.Now()
				e.OK(commands[name]...)
				took[name] += time.Since(start)
			}
		}
		for name, total := range took {
			b.ReportMetric(float64(total.Milliseconds())/float64(b.N), name+"-ms")
		}
	})
}
