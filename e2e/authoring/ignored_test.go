package authoring

import (
	"os"
	"testing"

	"github.com/skillgate/skillgate/internal/testenv"
)

const bundle = ".sage/skills/pdf/dist/bundle.js"

// cloneOfProject installs a skill in a project that ignores these patterns, and commits
// it. It returns that project, and a clone on a teammate's machine.
func (r repo) cloneOfProject(ignored string) (project, clone repo) {
	r.put("skills/pdf/dist/bundle.js", "one")
	r.put("skills/pdf/sample [1].log", "one")
	r.commit()
	project = repo{Env: r.Env, t: r.t, dir: r.Dir}
	project.git("init", "--quiet")
	project.put(".gitignore", ignored)
	project.OK("add", r.url, "--yes")
	project.commit()

	clone = repo{Env: testenv.New(r.t), t: r.t}
	clone.Dir = clone.Path("~/clone")
	clone.dir = clone.Dir
	project.git("clone", "--quiet", ".", clone.dir)
	return project, clone
}

func TestAFileThatGitLeftOutOfACloneIsRestored(t *testing.T) {
	r := newRepo(t)
	_, clone := r.cloneOfProject("*.log\ndist/\n")
	for _, command := range [][]string{{"add"}, {"update"}, {"add", r.url}} {
		clone.OK(append(command, "--yes")...)
		clone.wantFiles("csv/SKILL.md", "pdf/SKILL.md", "pdf/dist/bundle.js", "pdf/sample [1].log", "pdf/scripts/fill.sh")
		clone.git("clean", "--quiet", "--force", "-dX")
	}

	check(t, os.Remove(clone.Path(script)))
	fails(t, clone.Run("add", "--yes"), "local edits (scripts/fill.sh)")
	clone.commit()
	fails(t, clone.Run("add", "--yes"), "local edits (scripts/fill.sh)")
	clone.git("reset", "--quiet", "--hard", "HEAD^")

	clone.Write(bundle, "mine")
	fails(t, clone.Run("add", "--yes"), "local edits (dist/bundle.js)")
	clone.git("add", "--force", bundle)
	check(t, os.Remove(clone.Path(bundle)))
	fails(t, clone.Run("add", "--yes"), "local edits (dist/bundle.js)")
}

func TestAFileThatAPullLeftBehindIsBroughtUpToDate(t *testing.T) {
	r := newRepo(t)
	project, clone := r.cloneOfProject("*.log\ndist/\n")
	clone.OK("add", "--yes", "--force")
	r.put("skills/pdf/dist/bundle.js", "two")
	r.git("rm", "--quiet", "skills/pdf/*.log")
	r.release("two")
	project.OK("update", "--yes")
	project.commit()

	clone.git("pull", "--quiet")
	clone.OK("add", "--yes")
	clone.wantFiles("csv/SKILL.md", "pdf/SKILL.md", "pdf/dist/bundle.js", "pdf/scripts/fill.sh")
	testenv.Contains(t, clone.Read(bundle), "two")
}

func TestADeletionFromASkillThatGitNeverHadIsAnEdit(t *testing.T) {
	project, _ := newRepo(t).cloneOfProject(".sage/skills/\n")
	check(t, os.Remove(project.Path(bundle)))
	fails(t, project.Run("add", "--yes"), "local edits (dist/bundle.js)")
}
