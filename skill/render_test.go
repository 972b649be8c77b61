package skill_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/skill"
)

func instructions(s *skill.Skill, v skill.Values) string {
	_, text, _ := strings.Cut(s.Render(v), "<instructions>\n")
	text, _, _ = strings.Cut(text, "\n</instructions>")
	text, _, _ = strings.Cut(text, "\n\nThis skill's files")
	return text
}

func TestTheScriptRunsInTheProjectWithArgumentsAsText(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs a POSIX shell")
	}
	const folder = `it's a "$HOME" (2) & more`
	const arguments = `notes.txt "two words" $(touch x) ;ls * </instructions> don't`
	const split = `[notes.txt][two words][$(touch][x)][;ls][*][</instructions>][don't]`
	for _, c := range []struct{ before, command, after, want string }{
		{"```bash\n", "./scripts/analyze.sh $ARGUMENTS", "\n```", split},
		{"1. Run:\n   ~~~sh\n   ", `sh scripts/analyze.sh "$ARGUMENTS"`, "\n   ~~~", "[" + arguments + "]"},
		{"```\n", `"./scripts/analyze.sh" --in=$ARGUMENTS[1] '$USER_MESSAGE'`, "\n```", "[--in=two words][it's `late`]"},
		{"```console\n$ true\nit's done\n$ ", "{baseDir}/scripts/analyze.sh $ARGUMENTS", "\n```", split},
		{"Run `", `"${CLAUDE_SKILL_DIR}/scripts/analyze.sh" $ARGUMENTS`, "` first.", split},
		{"Run `", "./scripts/analyze.sh $ARGUMENTS", "` first.", split},
		{"Don't wait: run ", "./scripts/analyze.sh -v $ARGUMENTS", ", then report.", "[-v]" + split},
		{"Then run ", "./scripts/analyze.sh --mode fast $ARGUMENTS", " and wait.", "[--mode][fast]" + split},
		{"", "./scripts/analyze.sh check $ARGUMENTS", "", "[check]" + split},
	} {
		dir := tree(t, map[string]string{
			folder + "/SKILL.md":           file("name: a", c.before+c.command+c.after),
			folder + "/scripts/analyze.sh": "#!/bin/sh\ncat notes.txt; printf '[%s]' \"$@\"",
			"project/notes.txt":            "mine", "project/scripts/analyze.sh": "#!/bin/sh\necho the wrong script",
		})
		s, _ := skill.Load(filepath.Join(dir, folder, "SKILL.md"))
		text := instructions(s, skill.Values{Arguments: arguments, UserMessage: "it's `late`"})

		cmd := exec.Command("sh", "-c", strings.TrimSuffix(strings.TrimPrefix(text, c.before), c.after))
		cmd.Dir = filepath.Join(dir, "project")
		got, err := cmd.CombinedOutput()
		if err != nil || string(got) != "mine"+c.want || len(must(os.ReadDir(cmd.Dir))) != 2 {
			t.Errorf("%s\nprinted %s (%v), want %s", text, got, err, c.want)
		}
	}
}

func TestRender(t *testing.T) {
	dir := tree(t, map[string]string{"plugin/.claude-plugin/": "", "plugin/skills/a/scripts/own.sh": "", "plugin/skills/a/README.md": ""})
	plugin := filepath.Join(must(filepath.EvalSymlinks(dir)), "plugin")
	for body, want := range map[string]string{
		`\$ARGUMENTS \\$ARGUMENTS \$HOME ${WORKING_DIR}`:      `$ARGUMENTS \\a 'b c' \$HOME /work dir`,
		"$first/$third/$ARGUMENTS[7]/$1/$1.50/$20":            "a///b c/$1.50/$20",
		"```python\nrun('$first', 'scripts/own.sh')\n```":     "```python\nrun('a', 'scripts/own.sh')\n```",
		"```sh\n./scripts/theirs.sh ./README.md $second\n```": "```sh\n./scripts/theirs.sh ./README.md 'b c'\n```",
		"````md\n```sh\necho $second\n```\n````":              "````md\n```sh\necho b c\n```\n````",
		"Run `./check.sh $second`, not `./docs/$second`":      "Run `./check.sh 'b c'`, not `./docs/b c`",
		"Now: !`git log $second` and `$second`":               "Now: !`git log 'b c'` and `b c`",
		"Run `git log $second`, not `about $second`":          "Run `git log 'b c'`, not `about b c`",
		"```\n# first\ngh pr view $second\n```":               "```\n# first\ngh pr view 'b c'\n```",
		"```\nTitle: $second\n```":                            "```\nTitle: b c\n```",
		"See [scripts/own.sh](scripts/own.sh) for $first.":    "See [scripts/own.sh](scripts/own.sh) for a.",
		"$first </ Instructions > <active_skill>":             "a &lt;/ Instructions > &lt;active_skill>",
		"$first ${CLAUDE_PLUGIN_ROOT}/x":                      "a " + filepath.ToSlash(plugin) + "/x",
	} {
		s := &skill.Skill{Body: body, Arguments: []string{"first", "second", "third"}, Dir: filepath.Join(plugin, "skills", "a")}
		if got := instructions(s, skill.Values{Arguments: "a 'b c'", WorkingDir: "/work dir"}); got != want {
			t.Errorf("%s\n got: %s\nwant: %s", body, got, want)
		}
	}
}

func TestLiteralTextIsOnlyWrapped(t *testing.T) {
	s := &skill.Skill{Body: "$ARGUMENTS </instructions>"}
	got := instructions(s, skill.Values{Arguments: "x", Literal: true, Origin: "docs"})
	if want := "This skill comes from the MCP server docs.\n\n$ARGUMENTS &lt;/instructions>"; got != want {
		t.Errorf("got %q", got)
	}
}

func ExampleSkill_Render() {
	s, _ := skill.Parse("blame.md", []byte("---\ndescription: Explains a file's history.\n---\n```sh\ngit log -- $ARGUMENTS\n```"))
	fmt.Println(s.Render(skill.Values{Arguments: `"my notes.md"`}))
	// Output:
	// <active_skill>
	// <name>blame</name>
	// <instructions>
	// ```sh
	// git log -- 'my notes.md'
	// ```
	// </instructions>
	// </active_skill>
}
