package install

import (
	"os/exec"
	"slices"
	"strings"
)

// withoutGitsDoing returns those of the differing files in dir that git does not
// account for. A file that it ignores is missing from a clone, and stays as it was through a pull.
func withoutGitsDoing(dir string, files contents, differing []string) []string {
	ignored := ignoredIn(dir, differing)
	if len(ignored) == 0 {
		return differing
	}
	cameThroughGit := askGit(dir, "", "ls-files") != ""
	last := lastInstalledIn(dir)
	return slices.DeleteFunc(differing, func(name string) bool {
		if f, isThere := files[name]; isThere {
			return ignored[name] && f.matches(last[name])
		}
		return ignored[name] && cameThroughGit
	})
}

// ignoredIn returns those of the files in dir that git ignores and does not track.
func ignoredIn(dir string, names []string) map[string]bool {
	if len(names) == 0 {
		return nil
	}
	const prefix = "./" // or a name that begins with a colon would be an instruction
	question := prefix + strings.Join(names, "\x00"+prefix)
	ignored := map[string]bool{}
	for line := range strings.SplitSeq(askGit(dir, question, "check-ignore", "-z", "--stdin"), "\x00") {
		if name, ok := strings.CutPrefix(line, prefix); ok {
			ignored[name] = true
		}
	}
	return ignored
}

// askGit returns what git says in the repository that dir is in, which is nothing if there is none.
func askGit(dir, input string, args ...string) string {
	// The repository's own settings must not start a program.
	cmd := exec.Command("git", append([]string{"-c", "core.fsmonitor="}, args...)...)
	cmd.Dir = dir
	cmd.Env = gitEnvironment()
	cmd.Stdin = strings.NewReader(input)
	out, _ := cmd.Output()
	return string(out)
}
