package permissions_test

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/testenv"
)

// setUpByFirstRelease returns a machine with the files that the first release's setup left, for the server notes.
func setUpByFirstRelease(t *testing.T) machine {
	testenv.Slow(t)
	if runtime.GOOS != "linux" {
		t.Skip("the files are where Linux has them")
	}
	t.Parallel()
	m := newMachine(t)
	for _, name := range []string{"before", "after"} {
		archive, err := os.ReadFile("../hosts/testdata/first-release/" + name + ".txtar")
		if err != nil {
			t.Fatal(err)
		}
		for _, file := range strings.Split("\n"+strings.ReplaceAll(string(archive), "/tmp/HOME", m.Home), "\n-- ")[1:] {
			path, content, _ := strings.Cut(file, " --\n")
			m.Write("~/"+path, content)
		}
	}
	tools := m.Write("~/notes.json", noteTools)
	script := fmt.Sprintf("#!/bin/sh\nexec %q -tools %q\n", testenv.Fake(t)["command"], tools)
	if err := os.Chmod(m.Write("~/bin/notes", script), 0o755); err != nil {
		t.Fatal(err)
	}
	return m
}

func TestTheFirstReleasesSetupKeepsWorking(t *testing.T) {
	m := setUpByFirstRelease(t)
	// For reading, writing, sharing and deleting. In the last three hosts the host asks, before the call arrives.
	for host, want := range map[string]string{
		"claude": "runs asks asks refused", "codex": "runs asks runs refused", "cursor": "asks asks asks refused", "vscode": "asks asks asks asks",
		"opencode": "runs runs runs refused", "gemini": "runs runs runs refused", "crush": "runs runs runs refused",
	} {
		c := m.Serve(testenv.Answering(testenv.Accept), "--host", host)
		var got []string
		for _, tool := range []string{"notes__read_note", "notes__write_note", "notes__share_note", "notes__delete_note"} {
			c.Call("capability_discover", `{"name":"`+tool+`"}`)
			switch result := c.Call(tool, "{}"); {
			case len(c.Questions()) > 0:
				got = append(got, "asks")
			case strings.HasPrefix(result, "ERROR"):
				got = append(got, "refused")
			default:
				got = append(got, "runs")
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %q, want %q", host, got, want)
		}
		testenv.Contains(t, c.Call("capability_skill_show", `{"name":"plain"}`), "<active_skill>")
	}
}
