package hosts

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/skillgate/skillgate/internal/format/edit"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/testenv"
	"github.com/skillgate/skillgate/internal/testenv/realhost"
)

const ownConfig = "~/.config/skillgate/config.json"

// A machine is a user's home in which no host is installed yet.
type machine struct {
	*testenv.Env
	t *testing.T
}

func newMachine(t *testing.T) machine { return machine{realhost.NewEnv(t), t} }

// write saves a host's file, in which SERVER is a server's command and PROJECT
// the project's folder. The server has the tools in serverTools.
func (m machine) write(name, text string) {
	tools := m.Write("~/tools.json", serverTools)
	quote := func(s string) string { return strings.Trim(fmt.Sprintf("%q", s), `"`) }
	m.Write(name, strings.NewReplacer(
		"SERVER", quote(testenv.Fake(m.t)["command"].(string)), "TOOLS", quote("-tools="+tools), "PROJECT", quote(m.Dir),
	).Replace(text))
}

const serverTools = `{"tools": [
	{"name": "read_note", "description": "Read a note from the notebook", "inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": true}},
	{"name": "write_note", "description": "Write a note in the notebook", "inputSchema": {"type": "object"}},
	{"name": "share_note", "description": "Share a note with a colleague", "inputSchema": {"type": "object"}},
	{"name": "delete_note", "description": "Delete a note for good", "inputSchema": {"type": "object"}}
]}`

func (m machine) skill(folder, name, header, body string) {
	m.Write(folder+"/"+name+"/SKILL.md", fmt.Sprintf("---\nname: %s\n%s\n---\n%s\n", name, header, body))
}

// git makes dir a repository that tracks a file.
func (m machine) git(dir, file string) {
	m.t.Helper()
	m.runGit("-C", dir, "init", "-q")
	m.runGit("-C", dir, "add", file)
}

// setting returns a value of a settings file as compact JSON, or "".
func (m machine) setting(file string, path ...string) string {
	m.t.Helper()
	doc, err := edit.Parse(file, []byte(m.Read(file)))
	if err != nil {
		m.t.Fatal(err)
	}
	return string(doc.Get(path...))
}

func (m machine) wantSetting(want, file string, path ...string) {
	m.t.Helper()
	if got := m.setting(file, path...); got != want && (got == "" || want == "" || !wire.Equal(json.RawMessage(got), json.RawMessage(want))) {
		m.t.Errorf("%s %q is %s, want %s", file, path, got, want)
	}
}

// verdicts returns what the gateway does with each tool of a server in a host: allow, ask or deny.
func (m machine) verdicts(host, server string) string {
	m.t.Helper()
	var all []string
	for _, verb := range []string{"read", "write", "share", "delete"} {
		tool := server + "__" + verb + "_note"
		verdict := "deny"
		if m.Run("call", "--host", host, tool).Status == 0 {
			verdict = "allow"
		} else if m.Run("call", "--host", host, "--yes", tool).Status == 0 {
			verdict = "ask"
		}
		all = append(all, verb+":"+verdict)
	}
	return strings.Join(all, " ")
}

func (m machine) wantVerdicts(want, host, server string) {
	m.t.Helper()
	if got := m.verdicts(host, server); got != want {
		m.t.Errorf("%s in %s: got %s, want %s", server, host, got, want)
	}
}

// snapshot returns every file and folder of the user's, but for Skillgate's cache and state.
func (m machine) snapshot() map[string]string {
	m.t.Helper()
	files := map[string]string{}
	err := filepath.WalkDir(m.Home, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if name := entry.Name(); name == ".cache" || name == ".local" || name == "bin" || name == ".git" {
			return filepath.SkipDir
		}
		content, _ := os.ReadFile(path) // a folder has none
		files[strings.TrimPrefix(path, m.Home)] = entry.Type().String() + string(content)
		return nil
	})
	if err != nil {
		m.t.Fatal(err)
	}
	return files
}

func (m machine) wantUnchanged(before map[string]string, after string) {
	m.t.Helper()
	if diff := cmp.Diff(before, m.snapshot()); diff != "" {
		m.t.Fatalf("after %s (-want +got):\n%s", after, diff)
	}
}

// setUp runs setup and returns its output. It checks on the way what must hold
// for any settings: a dry run and a second run change nothing, and undo restores every byte.
func (m machine) setUp(hosts ...string) string {
	m.t.Helper()
	run := func(flags ...string) string { return m.OK(append(append([]string{"setup"}, flags...), hosts...)...) }
	original := m.snapshot()
	run("--dry-run")
	m.wantUnchanged(original, "a dry run")
	run("--yes")
	installed := m.snapshot()
	run() // with something to change it would fail, for want of a terminal
	m.wantUnchanged(installed, "a second run")
	run("--undo", "--yes")
	m.wantUnchanged(original, "undo")
	return run("--yes")
}

type fields = map[string]any

// savingOf runs setup or status, and returns the bytes that it says the one host saves.
func (m machine) savingOf(args ...string) int {
	m.t.Helper()
	var out struct {
		Hosts []struct{ Saving struct{ Bytes int } }
	}
	m.JSON(&out, args...)
	if len(out.Hosts) != 1 {
		m.t.Fatalf("%q reports on %d hosts", args, len(out.Hosts))
	}
	return out.Hosts[0].Saving.Bytes
}

// commit makes the project a repository, if it is none, and commits all that is in it.
func (m machine) commit() {
	m.t.Helper()
	m.git(m.Dir, ".")
	m.runGit("-c", "user.name=t", "-c", "user.email=t@example.com", "commit", "-q", "-m", "all")
}

func (m machine) runGit(args ...string) string {
	m.t.Helper()
	out, err := m.Program(testenv.Installed(m.t, "git"), args...).CombinedOutput()
	if err != nil {
		m.t.Fatalf("%v\n%s", err, out)
	}
	return string(out)
}

// offers reports whether a host's gateway has a tool in the working folder.
func (m machine) offers(host, tool string) bool {
	m.t.Helper()
	return strings.Contains(m.OK("list", "--host", host), tool)
}

// wantLoadable checks which skills a model can load through a host's gateway.
func (m machine) wantLoadable(host string, skills map[string]bool) {
	m.t.Helper()
	client := m.Serve(nil, "--host", host)
	for name, want := range skills {
		if answer := client.Call("capability_skill_show", `{"name": "`+name+`"}`); strings.Contains(answer, "Do it.") != want {
			m.t.Errorf("%s in %s: %s", name, host, answer)
		}
	}
}
