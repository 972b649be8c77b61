package gateway_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/testenv"
)

func TestAPromptThatLedToACallFindsThatToolNextTime(t *testing.T) {
	t.Parallel()
	e := withGit(t, object{})
	testenv.Lacks(t, e.OK("route", "time to zorble the gazette"), "forge__")

	c := e.Serve(testenv.Answering(testenv.Accept), "--host", "claude")
	for _, text := range []string{"please zorble the gazette", "zorble this week's gazette", "can you zorble our gazette"} {
		hook(e, object{"hook_event_name": "UserPromptSubmit", "prompt": text, "session_id": text})
		c.Call("capability_catalog", `{"query":"issues"}`) // what is only shown teaches nothing
		testenv.Lacks(t, c.Use("forge__merge_pull_request", `{"number":"1"}`), "ERROR")
		hook(e, object{"hook_event_name": "Stop", "session_id": text})
	}
	var explained string
	testenv.Eventually(t, "the words are learned", func() bool {
		explained = e.OK("route", "--explain", "time to zorble the gazette")
		named, _, _ := strings.Cut(explained, "fell short")
		return strings.Contains(named, "forge__merge_pull_request")
	})
	testenv.Contains(t, explained, "learned")
	testenv.Lacks(t, e.OK("route", "time to zorble the gazette"), "issue")

	_ = filepath.WalkDir(e.Path("~/.local/state"), func(path string, _ fs.DirEntry, _ error) error {
		content, _ := os.ReadFile(path)
		testenv.Lacks(t, path+": "+string(content), "zorble")
		return nil
	})
}

func TestADeadEndLeadsToWhatWasUsedAfterIt(t *testing.T) {
	t.Parallel()
	e := withGit(t, object{})
	c := e.Serve(nil)
	testenv.Contains(t, c.Call("capability_catalog", `{"query":"zorble gazette"}`), "Nothing fits")
	c.Use("forge__merge_pull_request", `{"number":"1"}`)
	testenv.Eventually(t, "the search finds it", func() bool {
		return strings.Contains(e.OK("search", "zorble gazette"), "forge__merge_pull_request")
	})
}
