package manage_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"github.com/skillgate/skillgate/internal/testenv"
)

type stats struct {
	Used []struct {
		Kind, Name   string
		Uses, Errors int
	}
	Unused   []string
	DeadEnds []string `json:"dead_ends"`
	Saved    struct{ Conversations, Results int }
}

func statsOf(e *testenv.Env) (s stats) {
	e.JSON(&s, "stats")
	return s
}

// stored returns all that the files under a folder hold.
func stored(t *testing.T, dir string) string {
	var all []byte
	err := filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		content, _ := os.ReadFile(path)
		all = append(all, content...)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return string(all)
}

func TestStatsOfADay(t *testing.T) {
	testenv.Slow(t)
	e := testenv.New(t)
	e.Configure(object{"mcpServers": object{"db": testenv.Fake(t), "idle": testenv.Fake(t, "-generate", "3")}})
	e.Write("~/.claude/settings.json", `{"permissions": {"allow": ["mcp__db"]}}`)
	e.Write("~/.agents/skills/ship/SKILL.md", "---\nname: ship\ndescription: Publish a release\n---\nTag it.\n")
	e.OK("list")

	// A conversation is counted when its gateway ends.
	e.Pipe(`{"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}}`+"\n",
		"serve", "--host", "claude")
	client := e.Serve(nil, "--host", "claude")
	for range 12 {
		client.Use("db__echo", `{"card": "private-argument"}`)
	}
	for range 3 {
		client.Use("db__refuse", `{}`)
	}
	client.Use("db__big", `{"bytes": 100000}`)
	client.Call("capability_catalog", `{"query": "xylophone ghp_abcdefghijklmnop1234"}`)
	client.Call("capability_catalog", `{"query": "bassoon quokka"}`)
	client.Call("capability_skill_show", `{"name": "ship"}`)
	testenv.Eventually(t, "the gateway has written its record", func() bool {
		return strings.Contains(e.OK("stats"), `"ship"`) && len(statsOf(e).Used) == 4
	})

	s := statsOf(e)
	if first, second := s.Used[0], s.Used[1]; first.Name != "db__echo" || first.Uses != 12 || second.Errors != 3 {
		t.Errorf("used: %+v", s.Used)
	}
	if !slices.Contains(s.Unused, "db__sleep") || slices.Contains(s.Unused, "ship") || s.Saved.Conversations == 0 || s.Saved.Results < 95_000 {
		t.Errorf("saved: %+v; unused: %q", s.Saved, s.Unused)
	}
	if !slices.Equal(s.DeadEnds, []string{"bassoon quokka", "xylophone …"}) {
		t.Errorf("dead ends: %q", s.DeadEnds)
	}
	testenv.Lacks(t, stored(t, e.Path("~/.local/state/skillgate/usage")), "private-argument", "ghp_")

	text := e.OK("stats")
	_, advice, _ := strings.Cut(text, "What to do")
	testenv.Contains(t, advice, "skillgate mcp disable idle", `"alwaysOn": ["db__echo"]`, `"triggers": {"ship": ["bassoon quokka"]}`, "db__refuse failed 3 times")
	for line := range strings.Lines(text) {
		if ansi.StringWidth(line) > 80 {
			t.Errorf("too wide: %s", line)
		}
	}

	e.OK("stats", "--forget")
	if s := statsOf(e); len(s.Used)+len(s.DeadEnds) > 0 {
		t.Errorf("after --forget: %+v", s)
	}
}

func TestTenProcessesRecordAtOnce(t *testing.T) {
	e := withDB(t)
	var calls sync.WaitGroup
	for range 10 {
		calls.Go(func() { ends(t, e.Run("call", "db__echo"), 0) })
	}
	calls.Wait()
	e.Configure(object{"mcpServers": object{"db": testenv.Fake(t)}, "recordUsage": false})
	e.OK("call", "db__echo")
	if s := statsOf(e); len(s.Used) != 1 || s.Used[0].Uses != 10 {
		t.Errorf("used: %+v", s.Used)
	}
}
