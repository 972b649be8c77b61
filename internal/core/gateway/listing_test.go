package gateway

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/skillgate/skillgate/internal/core/live"
	"github.com/skillgate/skillgate/internal/testenv"
)

func TestColdCallStartsItsServerOnce(t *testing.T) {
	journal := filepath.Join(t.TempDir(), "journal")
	g := openWith(t, object{"mcpServers": object{"s": testenv.Fake(t, "-log", journal)}}, nil)
	testenv.Contains(t, use(t, g.NewRun(), Caller{}, CallTool, `{"name":"s__echo","arguments":{"a":1}}`), `{"a":1}`)
	if starts := testenv.Journal(journal).Starts(); len(starts) != 1 {
		t.Errorf("started as %v", starts)
	}
}

func TestAnnouncedChangeHoldsForTheNextRequest(t *testing.T) {
	run := openWith(t, object{"mcpServers": object{"s": testenv.Fake(t)}}, nil).NewRun()
	use(t, run, Caller{}, CallTool, `{"name":"s__change","arguments":{"add":"fresh"}}`)
	testenv.Lacks(t, use(t, run, Caller{}, CallTool, `{"name":"s__fresh"}`), "ERROR")
	use(t, run, Caller{}, CallTool, `{"name":"s__change","arguments":{"add":"newest"}}`)
	testenv.Contains(t, use(t, run, Caller{}, Catalog, `{"query":"s__newest"}`), "s__newest")

	// The fake server answers this one with a JSON-RPC error, as for a tool that it lacks.
	use(t, run, Caller{}, CallTool, `{"name":"s__change","arguments":{"remove":"refuse"}}`)
	testenv.Contains(t, use(t, run, Caller{}, CallTool, `{"name":"s__refuse"}`), "ERROR", `no tool is named "s__refuse"`)
}

func TestHealthFollowsTheStartsThatCallsMake(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "work")
	server := testenv.Fake(t)
	server["cwd"] = folder
	testenv.WriteFile(t, filepath.Join(folder, "file"), "")
	g := openWith(t, object{"mcpServers": object{"s": server}}, nil)
	g.Snapshot(t.Context(), live.Complete)
	_ = g.Close()

	if err := os.RemoveAll(folder); err != nil {
		t.Fatal(err)
	}
	testenv.Contains(t, use(t, reopen(t).NewRun(), Caller{}, CallTool, `{"name":"s__echo"}`), "ERROR", "working folder")
	testenv.Contains(t, fmt.Sprint(reopen(t).Problems()), "working folder")

	testenv.WriteFile(t, filepath.Join(folder, "file"), "")
	g = reopen(t)
	use(t, g.NewRun(), Caller{}, CallTool, `{"name":"s__echo"}`)
	testenv.Eventually(t, "the problem is gone", func() bool { return len(g.Problems()) == 0 })
}

func TestRemoteSkillNamesItsFiles(t *testing.T) {
	skills := t.TempDir()
	testenv.WriteFile(t, filepath.Join(skills, "knots", "SKILL.md"), "---\nname: knots\ndescription: Ties knots\n---\nTie it.\n")
	testenv.WriteFile(t, filepath.Join(skills, "knots", "references", "bowline.md"), "Round the tree.")
	run := openWith(t, object{"mcpServers": object{"s": testenv.Fake(t, "-skills", skills)}}, nil).NewRun()
	testenv.Contains(t, use(t, run, Caller{}, SkillShow, `{"name":"knots"}`), "Tie it.", "references/bowline.md")
	testenv.Contains(t, use(t, run, Caller{}, SkillShow, `{"name":"knots","file":"references/bowline.md"}`), "Round the tree.")
}
