package authoring

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/testenv"
)

const script = ".sage/skills/pdf/scripts/fill.sh"

func (r repo) move(from, to string) {
	check(r.t, os.MkdirAll(filepath.Dir(filepath.Join(r.dir, to)), 0o755))
	r.git("mv", from, to)
}

func (r repo) wantUpToDate(args ...string) {
	r.t.Helper()
	testenv.Contains(r.t, r.Run(args...).Stderr, "up to date")
}

// forget makes the machine a teammate's, on which nothing was ever installed.
func (r repo) forget() { check(r.t, os.RemoveAll(r.Path("~/.local/state"))) }

func (r repo) wantExecutable(name string, want bool) {
	r.t.Helper()
	if info, err := os.Stat(r.Path(name)); err != nil || (info.Mode()&0o100 != 0) != want {
		r.t.Errorf("%s: want executable to be %t; error %v", name, want, err)
	}
}

func TestALockFileOfTheFirstReleaseOpensWhole(t *testing.T) {
	r := newRepo(t)
	fixture, err := os.ReadFile("testdata/version1.lock.json")
	check(t, err)
	lock := strings.NewReplacer("{url}", r.url, "{commit}", r.git("rev-parse", "HEAD")).Replace(string(fixture))
	r.Write(lockFile, lock)
	r.Write("drafts/notes/SKILL.md", strings.ReplaceAll(skillFile("notes", "Takes notes."), "\n", "\r\n"))

	r.OK("add", "--yes")
	r.wantFiles("csv/SKILL.md", "notes/SKILL.md", "pdf/SKILL.md", "pdf/scripts/fill.sh")
	if got := r.Read(lockFile); got != lock {
		t.Errorf("restoring changed the lock file to\n%s", got)
	}
	if runtime.GOOS != "windows" {
		r.wantUpToDate("add")
		r.forget()
		r.wantUpToDate("update")
		r.wantExecutable(script, true)
	}
	r.release("two")
	r.OK("update", "--yes")
	r.wantScript("two")
}

func TestLineEndsAndLitterAreNotEdits(t *testing.T) {
	r := newRepo(t)
	r.put("skills/pdf/windows.txt", "one\r\ntwo\r\n")
	r.put("skills/pdf/mixed.txt", "one\r\ntwo\n")
	r.put("skills/pdf/data.bin", "\x00\n")
	r.commit()
	r.OK("add", r.url, "--yes")
	r.forget()
	r.Write(".sage/skills/pdf/SKILL.md", strings.ReplaceAll(r.Read(".sage/skills/pdf/SKILL.md"), "\n", "\r\n"))
	r.Write(".sage/skills/pdf/windows.txt", "one\ntwo\n")
	r.Write(".sage/skills/pdf/mixed.txt", "one\r\ntwo\r\n")
	r.Write(".sage/skills/pdf/Thumbs.db", "x")
	r.Write(".sage/skills/pdf/scripts/.pytest_cache/v", "x")
	r.wantUpToDate("add")
	r.wantUpToDate("update")

	r.release("two")
	r.Write(".sage/skills/pdf/data.bin", "\x00\r\n")
	fails(t, r.Run("update", "--yes"), "local edits (data.bin)")
	r.Write(".sage/skills/pdf/data.bin", "\x00\n")
	testenv.Lacks(t, r.OK("update", "--yes"), "Work through")
	r.wantScript("two")
}

func TestATeammatesNewerLockFileIsNoEdit(t *testing.T) {
	r := newRepo(t)
	r.OK("add", r.url, "--yes")
	r.release("two")
	r.OK("add", r.url+"//skills/pdf", "--yes", "--skills", "theirs")
	for _, command := range []string{"add", "update"} {
		r.Write(lockFile, r.Read("theirs.lock.json"))
		r.Write(script, "#!/bin/sh\necho mine\n")
		fails(t, r.Run("add", "--yes"), "local edits")

		r.Write(script, "#!/bin/sh\necho one\n")
		r.OK(command, "--yes")
		r.wantScript("two")
	}
	testenv.Contains(t, r.Run("add").Stderr, "csv is no longer in the lock file")
	r.OK("remove", "csv", "--yes")
}

func TestAChangeOfModeIsAChange(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no executable bit")
	}
	r := newRepo(t)
	chmod := func(mode os.FileMode) {
		check(t, os.Chmod(filepath.Join(r.dir, "skills/pdf/scripts/fill.sh"), mode))
		r.commit()
	}
	r.OK("add", r.url, "--yes")
	chmod(0o644)
	testenv.Contains(t, r.OK("update", "--yes"), "fill.sh is no longer executable")
	r.wantExecutable(script, false)
	chmod(0o755)
	testenv.Contains(t, r.OK("update", "--yes"), "fill.sh becomes executable")

	// As in a clone of what was committed on Windows.
	check(t, os.Chmod(r.Path(script), 0o644))
	r.OK("add", "--yes")
	r.wantExecutable(script, true)

	check(t, os.Chmod(r.Path(".sage/skills/pdf/SKILL.md"), 0o755))
	r.wantUpToDate("update")
	r.release("two")
	r.OK("update", "--yes")
	r.wantExecutable(".sage/skills/pdf/SKILL.md", true)
}

func TestUpdateFollowsASkillThatMoved(t *testing.T) {
	r := newRepo(t)
	r.put("web/deploy/SKILL.md", skillFile("deploy", "Ships the site."))
	r.put("api/deploy/SKILL.md", skillFile("deploy", "Ships the service."))
	r.commit()
	r.OK("add", r.url, "--yes", "--only", "pdf,csv,web:deploy")

	r.put("skills/pdf/scripts/fill.sh", "#!/bin/sh\necho two\n")
	r.move("skills/pdf", "documents/pdf")
	r.put("skills/pdf/README.md", "Moved.")
	r.put("a/examples/pdf/SKILL.md", skillFile("pdf", "An example."))
	r.put(".host/skills/pdf/SKILL.md", skillFile("pdf", "A copy."))
	r.move("skills/csv.md", "data/tables/SKILL.md")
	r.put("data/tables/SKILL.md", strings.Replace(skillFile("tables", "Cleans tables."), "Work", "Go", 1))
	r.git("rm", "-r", "--quiet", "web")
	r.commit()

	fails(t, r.Run("update", "--yes"), "moved from", "web-deploy: it is no longer at")
	r.wantScript("two")
	testenv.Contains(t, r.Read(lockFile), `"documents/pdf"`, `"data/tables"`)
	testenv.Contains(t, r.Read(".sage/skills/web-deploy/SKILL.md"), "the site")

	r.move("documents/pdf", "office/pdf")
	r.commit()
	r.OK("add", r.url, "--yes", "--only", "pdf")
	testenv.Lacks(t, r.Read(lockFile), "documents/pdf")
}

func TestAnExampleOrACopyIsNotInstalledForTheRealSkill(t *testing.T) {
	r := newRepo(t)
	r.put(".host/skills/pdf/SKILL.md", skillFile("pdf", "A copy."))
	r.put("examples/pdf/SKILL.md", skillFile("pdf", "An example."))
	r.put("skills/course/SKILL.md", skillFile("course", "Teaches."))
	r.put("skills/course/lesson/pdf/SKILL.md", skillFile("pdf", "A lesson."))
	r.commit()

	testenv.Contains(t, r.Run("add", r.url, "--yes").Stderr, "left out .host/skills/pdf/SKILL.md, examples/pdf/SKILL.md: an example")
	r.wantFiles("course/SKILL.md", "course/lesson/pdf/SKILL.md", "csv/SKILL.md", "pdf/SKILL.md", "pdf/scripts/fill.sh")
	testenv.Contains(t, r.OK("show", "pdf"), r.Path(".sage/skills/pdf"))

	r.put("skills/pdf/SKILL.md", "---\nname: pdf\n")
	r.commit()
	fails(t, r.Run("add", r.url, "--yes", "--only", "pdf", "--skills", "other"), "never closes")
}

func TestAnExampleInTheProjectLeavesItsNameToTheUsersSkill(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	e.Write(".sage/skills/course/SKILL.md", skillFile("course", "Teaches."))
	e.Write(".sage/skills/course/examples/ledger/SKILL.md", skillFile("ledger", "An example.")+"Only a lesson.")
	e.Write("~/.agents/skills/ledger/SKILL.md", skillFile("ledger", "Tidies a ledger.")+"The real one.")
	testenv.Contains(t, e.OK("show", "ledger"), "The real one.")
	testenv.Contains(t, e.OK("show", "course:ledger"), "Only a lesson.")
}

func TestTwoSkillsThatWantOneFolderBothInstall(t *testing.T) {
	r := newRepo(t)
	r.put("skills/cpp/SKILL.md", skillFile("C++", "Reviews templates."))
	r.put("skills/csharp/SKILL.md", skillFile("C#", "Reviews assemblies."))
	r.commit()
	r.Write("~/office/pdf/SKILL.md", skillFile("pdf", "Signs forms."))
	for range 2 {
		r.OK("add", r.url, "--yes")
		r.OK("add", r.Path("~/office"), "--yes")
		r.wantFiles("c/SKILL.md", "csharp/SKILL.md", "csv/SKILL.md", "office-pdf/SKILL.md", "pdf/SKILL.md", "pdf/scripts/fill.sh")
	}
	testenv.Contains(t, r.OK("list"), "Reviews templates.", "Reviews assemblies.", "office-pdf:pdf")

	r.Write("~/office/pdf/SKILL.md", skillFile("pdf", "Seals forms."))
	r.OK("update", "--yes")
	testenv.Contains(t, r.Read(".sage/skills/office-pdf/SKILL.md"), "Seals")
}

func TestTheReviewNamesAllThatWillNotWork(t *testing.T) {
	r := newRepo(t)
	const pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n"
	r.put("skills/pdf/SKILL.md", skillFile("pdf", "Fills forms.\npriority: high")+
		"See [rules](../../shared/rules.md), ../sign/SKILL.md, `${CLAUDE_PLUGIN_ROOT}/lib/total.py` and scripts/top.sh, then ../../out.txt.")
	r.put("skills/sign/SKILL.md", skillFile("sign", "Signs."))
	r.put("skills/large/SKILL.md", pointer)
	r.put("skills/pdf/assets/font.ttf", pointer)
	r.put("skills/pdf/inner/SKILL.md", "---\n")
	r.put("skills/pdf/node_modules/a/index.js", "")
	r.put("shared/rules.md", "Rules.")
	r.put("scripts/top.sh", "")
	r.put("lib/total.py", "")
	r.link("skills/gone", "../nowhere")
	r.commit()
	for _, name := range []string{"skills/pdf/vendor", "skills/theirs"} {
		r.git("update-index", "--add", "--cacheinfo", "160000,"+r.git("rev-parse", "HEAD")+","+name)
	}
	r.git("commit", "--quiet", "--message", "submodules")

	shown := fails(t, r.Run("add", r.url, "--yes"),
		"assets/font.ttf: kept in Git LFS", "large: its SKILL.md is kept in Git LFS", "vendor: a submodule", "skills/theirs: a submodule",
		"skills/gone: a link", "inner/SKILL.md: it does not load", "node_modules: installed dependencies", "priority is ignored",
		"../../shared/rules.md, lib/total.py, scripts/top.sh\n")
	testenv.Lacks(t, shown, "../sign")
}
