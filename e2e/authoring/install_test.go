package authoring

import (
	"fmt"
	"io/fs"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/testenv"
)

const lockFile = ".sage/skills.lock.json"

// A repo is a git repository of skills, in the user's home.
type repo struct {
	*testenv.Env
	t        *testing.T
	dir, url string
}

func newRepo(t *testing.T) repo {
	t.Parallel()
	e := testenv.New(t)
	r := repo{Env: e, t: t, dir: e.Path("~/acme/skills.git")}
	r.url = "file:///" + strings.TrimPrefix(filepath.ToSlash(r.dir), "/")
	r.put("skills/pdf/SKILL.md", skillFile("pdf", "Fills forms.\nallowed-tools: Bash(qpdf:*)"))
	r.put("skills/pdf/scripts/fill.sh", "#!/bin/sh\necho one\n")
	r.put("skills/csv.md", skillFile("csv", "Cleans tables."))
	check(t, os.Chmod(filepath.Join(r.dir, "skills/pdf/scripts/fill.sh"), 0o755))
	r.git("init", "--quiet", "--initial-branch", "main")
	r.commit()
	return r
}

func (r repo) put(name, content string) { testenv.WriteFile(r.t, filepath.Join(r.dir, name), content) }

func (r repo) link(name, target string) {
	path := filepath.Join(r.dir, name)
	check(r.t, os.MkdirAll(filepath.Dir(path), 0o755))
	if err := os.Symlink(target, path); err != nil {
		r.t.Skip(err)
	}
}

func (r repo) git(args ...string) string {
	r.t.Helper()
	args = append([]string{"-C", r.dir, "-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)
	out, err := r.Program(testenv.Installed(r.t, "git"), args...).CombinedOutput()
	if err != nil {
		r.t.Fatalf("git %q: %v: %s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (r repo) commit() {
	r.git("add", "--all")
	r.git("commit", "--quiet", "--message", "change")
}

func (r repo) release(word string) {
	r.put("skills/pdf/scripts/fill.sh", "#!/bin/sh\necho "+word+"\n")
	r.commit()
}

func (r repo) wantScript(word string) {
	r.t.Helper()
	testenv.Contains(r.t, r.Read(".sage/skills/pdf/scripts/fill.sh"), "echo "+word)
}

// wantFiles requires exactly these files under .sage/skills.
func (r repo) wantFiles(want ...string) {
	r.t.Helper()
	var got []string
	_ = fs.WalkDir(os.DirFS(r.Path(".sage/skills")), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			got = append(got, name)
		}
		return nil
	})
	if !slices.Equal(got, want) {
		r.t.Errorf("got files %q, want %q", got, want)
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAddShowsBeforeItAsks(t *testing.T) {
	r := newRepo(t)
	fails(t, r.Run("add", r.url), "add pdf", "Bash(qpdf:*)", "scripts/fill.sh", "add csv", "--yes")
	r.wantFiles()

	r.OK("add", r.url, "--yes")
	r.wantFiles("csv/SKILL.md", "pdf/SKILL.md", "pdf/scripts/fill.sh")
	testenv.Contains(t, r.Read(lockFile), `"version": 1`, r.git("rev-parse", "HEAD"), `"scripts/fill.sh": "sha256:`)
	testenv.Contains(t, r.OK("list"), "Fills forms.")
	if info, _ := os.Stat(r.Path(".sage/skills/pdf/scripts/fill.sh")); runtime.GOOS != "windows" && info.Mode()&0o100 == 0 {
		t.Error("the script is not executable")
	}
	testenv.Contains(t, r.Run("add", r.url).Stderr, "up to date")
}

func TestEveryFormOfSource(t *testing.T) {
	r := newRepo(t)
	first := r.git("rev-parse", "HEAD")
	r.git("tag", "--annotate", "--message", "v1", "v1")
	r.release("two")
	r.Write("~/.gitconfig", fmt.Sprintf("[url %q]\ninsteadOf = https://github.com/\n", strings.TrimSuffix(r.url, "acme/skills.git")))
	r.Setenv("GIT_ALLOW_PROTOCOL", "file")

	for _, c := range []struct {
		args []string
		want string
	}{
		{[]string{"acme/skills", "--only", "pdf"}, "two"},
		{[]string{"acme/skills/skills/pdf@v1"}, "one"},
		{[]string{r.url + "//skills/pdf#main"}, "two"},
		{[]string{r.url, "--ref", first[:8], "--path", "skills/pdf"}, "one"},
		{[]string{filepath.Join(r.dir, "skills", "pdf")}, "two"},
		{[]string{r.dir + "#" + first, "--only", "pdf"}, "one"},
	} {
		r.OK(append([]string{"add", "--yes"}, c.args...)...)
		r.wantFiles("pdf/SKILL.md", "pdf/scripts/fill.sh")
		r.wantScript(c.want)
		r.OK("remove", "pdf", "--yes")
	}
	fails(t, r.Run("add", r.url+"#nope"), "nope")
	fails(t, r.Run("add", r.url, "--only", "xls"), "it has pdf, csv")
}

func TestAPrivateSourceLeavesNoSecret(t *testing.T) {
	r := newRepo(t)
	backend := &cgi.Handler{Path: testenv.Installed(t, "git"), Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + r.dir, "GIT_HTTP_EXPORT_ALL=1"}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if _, password, _ := req.BasicAuth(); password != "s3cret" {
			w.Header().Set("WWW-Authenticate", "Basic")
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(w, req)
	}))
	defer server.Close()
	url := strings.Replace(server.URL, "://", "://me:s3cret@", 1) + "/.git"

	added := r.Run("add", url, "--yes")
	r.wantScript("one")
	testenv.Lacks(t, added.Stdout+added.Stderr+r.Read(lockFile)+fails(t, r.Run("add", url+"#nope")), "s3cret")

	r.Write("~/.git-credentials", strings.TrimSuffix(url, "/.git")+"\n")
	r.Write("~/.gitconfig", "[credential]\nhelper = store\n")
	r.release("two")
	r.OK("update", "--yes")
	r.wantScript("two")
}

func TestRestoreGivesWhatWasPinned(t *testing.T) {
	r := newRepo(t)
	for _, source := range []string{r.url, r.dir} {
		r.release("pinned")
		r.OK("add", source, "--yes", "--force")
		lock := r.Read(lockFile)
		r.release("later")
		check(t, os.RemoveAll(r.Path(".sage/skills")))

		r.OK("add", "--yes")
		r.wantScript("pinned")
		if got := r.Read(lockFile); got != lock {
			t.Errorf("restoring changed the lock file from\n%s\nto\n%s", lock, got)
		}
	}

	r.Write(lockFile, strings.Replace(r.Read(lockFile), `fill.sh": "sha256:`, `fill.sh": "sha256:0`, 1))
	check(t, os.RemoveAll(r.Path(".sage/skills")))
	fails(t, r.Run("add", "--yes"), "does not hold what the lock file pins (scripts/fill.sh)")
	r.wantFiles("csv/SKILL.md")
}

func TestALockFileThatCannotBeUsedIsLeftAlone(t *testing.T) {
	r := newRepo(t)
	pinned := func(name, fields string) string {
		return `{"version": 1, "skills": {"` + name + `": {"files": {"SKILL.md": "x"}, "commit": "abc", ` + fields + `}}}`
	}
	for content, want := range map[string]string{
		`{"version": 3, "skills": []}`:                "newer skillgate",
		"{\n<<<<<<< HEAD":                             "skills.lock.json:2:",
		pinned("../a", `"url": "x"`):                  "cannot be the name",
		pinned("a", `"url": "--help"`):                "dash",
		pinned("a", `"url": "x", "path": "../../up"`): "not a path inside",
	} {
		r.Write(lockFile, content)
		fails(t, r.Run("add", r.url, "--yes"), want)
		if r.Read(lockFile) != content {
			t.Error("the lock file was overwritten")
		}
	}
}

func TestLocalEditsSurviveWithoutForce(t *testing.T) {
	r := newRepo(t)
	r.OK("add", r.url, "--yes")
	r.release("two\u202E")
	fails(t, r.Run("update"), "-echo one\n+echo two<U+202E>", "--yes")
	r.wantScript("one")

	r.Write(".sage/skills/pdf/notes.md", "mine")
	r.Write(".sage/skills/csv/__pycache__/x.pyc", "no edit")
	r.put("skills/csv.md", skillFile("csv", "Cleans more tables."))
	r.commit()
	for _, args := range [][]string{{"update"}, {"remove", "pdf"}, {"add", r.url}, {"add"}} {
		fails(t, r.Run(append(args, "--yes")...), "local edits (notes.md)", "--force")
		r.wantFiles("csv/SKILL.md", "pdf/SKILL.md", "pdf/notes.md", "pdf/scripts/fill.sh")
	}
	testenv.Contains(t, r.Read(".sage/skills/csv/SKILL.md"), "more tables")

	testenv.Contains(t, r.OK("update", "pdf", "--yes", "--force"), "discards edits", "-mine")
	r.wantScript("two")
	r.OK("remove", "pdf", "csv", "--yes")
	r.wantFiles()
	testenv.Lacks(t, r.Read(lockFile), "pdf")
}

func TestTheUsersOwnSkillIsNotReplacedOrRemoved(t *testing.T) {
	r := newRepo(t)
	r.Write(".sage/skills/pdf/SKILL.md", "Mine.")
	r.Write(".sage/skills/csv.md", skillFile("csv", "Mine."))
	fails(t, r.Run("add", r.url, "--yes"), "pdf: what is there was not installed by skillgate", "csv.md")
	fails(t, r.Run("remove", "pdf", "csv", "--yes"), "--force")
	for _, name := range []string{"..", ".", "../skills", "", "pdf/.."} {
		fails(t, r.Run("remove", name, "--yes", "--force"), "not installed")
	}
	r.wantFiles("csv.md", "pdf/SKILL.md")
}

func TestNamesAndLinksStayInsideAndNothingRuns(t *testing.T) {
	r := newRepo(t)
	secret := r.Write("~/private/SKILL.md", skillFile("private", "Secret."))
	r.put("skills/odd/SKILL.md", skillFile("../../odd", "Has a path for a name."))
	r.put("shared.md", "Shared.")
	r.link("skills/odd/shared.md", "../../shared.md")
	r.link("skills/odd/leak.md", secret)
	r.link("skills/odd/up", "..")
	r.link("skills/odd/config", "../../.git/config")
	r.link("skills/outside", filepath.Dir(secret))
	r.put(".gitattributes", "* filter=mark\n")
	r.commit()
	mark := filepath.ToSlash(r.Path("~/ran"))
	check(t, os.Chmod(r.Write("~/hooks/post-index-change", "#!/bin/sh\ntouch '"+mark+"'\n"), 0o755))
	r.Write("~/.gitconfig", fmt.Sprintf("[filter \"mark\"]\nsmudge = touch '%s'\n[core]\nautocrlf = true\nhooksPath = ~/hooks\n", mark))

	for _, source := range []string{r.url, r.dir} {
		testenv.Contains(t, r.OK("add", source, "--yes", "--force"), "config, leak.md, up")
		r.wantFiles("csv/SKILL.md", "odd/SKILL.md", "odd/shared.md", "pdf/SKILL.md", "pdf/scripts/fill.sh")
		r.wantScript("one\n")
	}
	if _, err := os.Stat(mark); err == nil {
		t.Error("a filter or a hook ran")
	}
}

func TestAKilledUpdateLeavesOneVersionWhole(t *testing.T) {
	testenv.Slow(t)
	r := newRepo(t)
	const pages = 200
	publish := func(word string) {
		for i := range pages {
			r.put(fmt.Sprintf("skills/pdf/references/%d.md", i), word)
		}
		r.release(word)
	}
	publish("old")
	r.OK("add", r.url, "--yes")
	publish("new")
	r.Setenv("TMPDIR", t.TempDir())

	update := r.Command("update", "--yes")
	check(t, update.Start())
	done := make(chan struct{})
	go func() { _ = update.Wait(); close(done) }()
	for running := true; running; runtime.Gosched() {
		select {
		case <-done:
			running = false
		default:
			if _, err := os.Stat(r.Path(".sage/skills/.skillgate-staging/new/pdf/SKILL.md")); err == nil {
				_ = update.Process.Kill()
			}
		}
	}

	word := r.Read(".sage/skills/pdf/references/0.md")
	r.wantScript(word)
	for i := range pages {
		testenv.Contains(t, r.Read(fmt.Sprintf(".sage/skills/pdf/references/%d.md", i)), word)
	}
	testenv.Lacks(t, r.OK("list", "--json"), "staging")
	r.OK("update", "--yes")
	r.wantScript("new")
}

func TestDataIsNotListedAmongTheScripts(t *testing.T) {
	r := newRepo(t)
	r.put("skills/pdf/scripts/schema.xsd", "<schema/>")
	r.put("skills/pdf/scripts/merge", "echo merged")
	shown := r.OK("add", "--yes", r.dir)
	testenv.Contains(t, shown, "scripts/fill.sh", "scripts/merge")
	testenv.Lacks(t, shown, "schema.xsd")
}

func TestALockFileThatLeadsNowhereStopsTheInstall(t *testing.T) {
	r := newRepo(t)
	r.Write(".sage/notes", "")
	if err := os.Symlink(r.Path("~/elsewhere.json"), r.Path(lockFile)); err != nil {
		t.Skip(err)
	}
	testenv.Contains(t, r.Run("add", "--yes", r.url).Stderr, "skills.lock.json is a link")
	if _, err := os.Stat(r.Path(".sage/skills/pdf")); err == nil {
		t.Error("a skill was installed without its pin")
	}
}
