package lint

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/testenv"
	"github.com/skillgate/skillgate/skill"
)

const (
	header = "name: a\ndescription: Sorts imports. Use when a file's imports are untidy."
	body   = "Group the imports by origin, then sort each group."
)

func skillFile(header, body string) string { return "---\n" + header + "\n---\n\n" + body + "\n" }

func write(t testing.TB, files map[string]string) string {
	root := t.TempDir()
	for name, content := range files {
		testenv.WriteFile(t, filepath.Join(root, name), content)
	}
	return root
}

func run(t testing.TB, fix bool, paths ...string) Report {
	t.Helper()
	report, err := Run(paths, fix)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

// summary gives "rule:line" for each problem, with a ! before an error.
func summary(problems []Problem) string {
	var all []string
	for _, p := range problems {
		all = append(all, fmt.Sprintf("%s%s:%d", map[skill.Severity]string{skill.Error: "!"}[p.Severity], p.Rule, p.Line))
	}
	return strings.Join(all, " ")
}

func TestRules(t *testing.T) {
	for _, c := range []struct{ header, body, want string }{
		{header, body, ""},
		{header + "\nWhen-To-Use: When imports are out of order\npriority: 3\nmodel: haiku\ncontext: fork", body, ""},
		{header + "\nallowed_tools: {Read: true}", body, "!load:4"},
		{header + "\npriority: high", body, "load:4"},
		{header + "\nversion: 1\nauthor: me\ntrigers: x\ntools: Read", body, "!field:4 !field:6 !field:7"},
		{"name: 周报\ndescription: 用于整理周报", "先列出已完成的事项，再写风险。", "!name:2"},
		{"name: a\ndescription: Use when " + strings.Repeat("é", 190), body, ""},
		{"name: a\ndescription: Use when " + strings.Repeat("é", 191), body, "description-length:3"},
		{"name: a\ndescription: Use when posting to #general", body, "yaml:3"},
		{"name: a\ndescription: Sorts imports.", body, "when-to-use:3"},
		{"name: a\ndescription: Sorts imports.\ndisable-model-invocation: true", body, ""},
		{header + "\nwhen_to_use: Use it when needed", body, "when-to-use:4"},
		{header + "\nallowed_tools: Raed, bash, Teleport, Read(, x)y", body, "!load:4"},
		{header + "\nallowed_tools: Raed, bash, Teleport, WebSearch(x)", body, "tool:4 tool:4 tool:4 tool:4"},
		{header + "\nallowed_tools: Bash, files__read, mcp__docs\nallowed-tools: Bash(git log:*)", body, ""},
		{header + "\nallowed-tools: Read Bash(*)", body, "least-privilege:4"},
		{header + "\nallowed_tools: Read Grep Glob Edit Write Bash WebFetch WebSearch", body, "least-privilege:4"},
		{header + "\nargument_hint: '[file]'", body, "arguments:4"},
		{header + "\narguments: file", "Sort $file.", ""},
		{header, "# Title", "instructions:6"},
		{header, "Sort things out and do your best.", "instructions:6"},
		{header, "See [the guide](references/guide.md#top), `[x](y.md)`, https://example.com/scripts/a.sh and scripts/<name>.py.", ""},
		{header, body + "\nRead references/gone.md.\nRun `./scripts/a.sh` and `{baseDir}/scripts/b.sh`.\n[Up](../x.md) [and](../y.md)", "missing-file:7 missing-file:8 missing-file:9"},
		{header, "Run `git clone x`, and there `scripts/build.sh`.", ""},
		{header, body + " 👩\u200D💻 ❤️ 1️⃣ می\u200Cخواهم 🏴\U000E0067\U000E0062\U000E0073\U000E0063\U000E0074\U000E007F", ""},
		{header, body + "\na\u200Db\n\u202Ex\n\U000E0041\n😀\uFE0F\uFE01", "hidden-unicode:7 hidden-unicode:8 hidden-unicode:9 hidden-unicode:10"},
	} {
		root := write(t, map[string]string{"a/SKILL.md": skillFile(c.header, c.body), "a/references/guide.md": "", "notes.md": "No skill."})
		if problems := run(t, false, root).Problems; summary(problems) != c.want {
			t.Errorf("%s\n%s\ngot %q, want %q: %v", c.header, c.body, summary(problems), c.want, problems)
		}
	}
}

func TestScripts(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no executable bit")
	}
	root := write(t, map[string]string{
		"a/SKILL.md":       skillFile(header, "Run `./scripts/run.sh`,\n`python3 scripts/tool.py` and\n`./scripts/bare.sh`."),
		"a/scripts/run.sh": "#!/bin/sh\n", "a/scripts/tool.py": "#!/usr/bin/env python3\n", "a/scripts/helper.py": "", "a/scripts/bare.sh": "",
	})
	if got := summary(run(t, false, root).Problems); got != "script:6 script:8" {
		t.Errorf("got %s", got)
	}
	run(t, true, root)
	if got := summary(run(t, false, root).Problems); got != "script:8" {
		t.Errorf("after the repair, got %s", got)
	}
}

func TestProseIsNotTakenForAFileThatIsNeededOrRun(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no executable bit")
	}
	for text, want := range map[string]string{
		"See `scripts/tool.py` for the method, and ./scripts/run.sh for the flags.": "",
		"Results are written to `assets/out.png`.":                                  "",
		"The report will be saved to references/report.md.":                         "",
		"Do not run `scripts/old.sh`; it was removed.":                              "",
		"Logos are served from `assets/logo.png` in the app.":                       "",
		"```sh\npython \\\n  scripts/tool.py --check\n```":                          "",
		"### The runner (`scripts/run.sh`)":                                         "",
		"| [run.sh](scripts/run.sh) | Runs it |":                                    "",
		"Run `scripts/tool.py` on the draft, or `uv run scripts/tool.py -h`.":       "",
		"Render `./scripts/page.html`.":                                             "",
		"```\nscripts/tool.py\nHIGH scripts/gone.py:12\n```":                        "",
		"Keep long tables apart, e.g. in `references/tables.md`.":                   "",
		"Read the log, then write `references/summary.md`.":                         "",
		"Run your project's `scripts/deploy.sh`.":                                   "",
		"A references/schema.md can help here.":                                     "",
		"Follow `references/style.md` in the house-style skill.":                    "",
		"Read `references/shared.md`.":                                              "",
		"```sh\npython scripts/script_name.py > assets/a.png\n```":                  "",
		"Run `scripts/run.sh`.":                                                     "script:7",
		"Then `scripts/tool.py --check`.":                                           "script:7",
		"```sh\ncd x && ${CLAUDE_SKILL_DIR}/scripts/tool.py\n```":                   "script:8",
		"For examples, see `references/gone.md`.":                                   "missing-file:7",
		"- `references/gone.md`: the fields":                                        "missing-file:7",
		"The templates live in `references/gone.md`.":                               "missing-file:7",
		"Then `python scripts/gone.py`.":                                            "missing-file:7",
		"详见 `references/gone.md`。":                                                  "missing-file:7",
	} {
		root := write(t, map[string]string{
			"skills/a/SKILL.md": skillFile(header, body+" It has run.sh.\n"+text), "skills/a/scripts/page.html": "",
			"skills/a/scripts/run.sh": "#!/bin/sh\n", "skills/a/scripts/tool.py": "#!/usr/bin/env python3\n",
			"skills/house-style/references/style.md": "", "references/shared.md": "",
		})
		if got := summary(run(t, false, root).Problems); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestSkillsThatCannotBeToldApart(t *testing.T) {
	files := map[string]string{"copy/tables/SKILL.md": skillFile("name: tables\ndescription: Use when tidying.", body)}
	for name, description := range map[string]string{
		"tables":     "Extracts tables from PDF files. Use when a PDF holds data.",
		"grids":      "Extracts the tables from PDF documents. Use when a PDF holds data.",
		"deploy-aws": "Deploys the service to AWS with Terraform, and then extracts tables from the PDF report. Use when shipping to AWS.",
		"deploy-gcp": "Deploys the service to GCP with Terraform, and then extracts tables from the PDF report. Use when shipping to GCP.",
	} {
		files["all/"+name+"/SKILL.md"] = skillFile("name: "+name+"\ndescription: "+description, body)
	}
	problems := run(t, false, write(t, files)).Problems
	if summary(problems) != "similar:3 duplicate-name:2" || !strings.Contains(problems[0].Path+problems[0].Message, "grids") {
		t.Errorf("got %v", problems)
	}
}

func TestFixChangesOnlyWhatItRepairs(t *testing.T) {
	for before, after := range map[string]string{
		"\uFEFF\n---\r\n# mine\r\nDescription:   Use when: \"asked\"  # why\r\nmodel:   opus\r\n---\r\nKeep  this,\u200B as it is here.  ": "---\r\nname: a\r\n# mine\r\ndescription: \"Use when: \\\"asked\\\"\"  # why\r\nmodel:   opus\r\n---\r\nKeep  this, as it is here.  ",
		skillFile("name: a\ndescription: Use when: x\n  and y\n\nargument-hint: [a] [b]\npaths: [*.rs]", "$ARGUMENTS"):                     skillFile("name: a\ndescription: \"Use when: x and y\"\n\nargument-hint: \"[a] [b]\"\npaths: [\"*.rs\"]", "$ARGUMENTS"),
		// These need their author.
		skillFile("name: My Skill\nversion: 1\nallowed_tools: Raed", "\u202E"): "",
		skillFile("name: a\ndescription: Use when: caf\xe9", body):             "",
	} {
		path := filepath.Join(write(t, map[string]string{"a/SKILL.md": before}), "a", "SKILL.md")
		report := run(t, true, path)
		got, _ := os.ReadFile(path)
		if after == "" {
			after = before
		} else if len(report.Problems) > 0 {
			t.Errorf("left %v", report.Problems)
		}
		if string(got) != after {
			t.Errorf("got  %q\nwant %q", got, after)
		}
		if again := run(t, true, path); len(again.Fixed) > 0 {
			t.Errorf("a second run repaired %v", again.Fixed)
		}
	}
}

const validateWithSkillsRef = `
const [library, ...folders] = process.argv.slice(1);
const { validate } = await import((await import("node:url")).pathToFileURL(library));
console.log(JSON.stringify(await Promise.all(folders.map((folder) => validate(folder)))));`

func TestVerdictsAgreeWithSkillsRef(t *testing.T) {
	library, node := testenv.NPM(t, "skills-ref/dist/index.js"), testenv.Installed(t, "node")
	files := map[string]string{}
	for _, name := range []string{"ok-2", "Upper", "under_score", "-first", "last-", "dou--ble", "a b", strings.Repeat("n", 64), strings.Repeat("n", 65)} {
		files[name+"/SKILL.md"] = skillFile("name: "+name+"\ndescription: d", body)
	}
	for i, rest := range []string{
		"", `description: ""`, "description: " + strings.Repeat("é", 1024), "description: " + strings.Repeat("é", 1025), "description: d\ndescription: d",
		"description: d\ncompatibility: " + strings.Repeat("c", 500), "description: d\ncompatibility: " + strings.Repeat("c", 501),
		"description: d\ncompatibility: 3.12", "description: d\ncompatibility: [a]", "description: d\ncompatibility: '3.12'",
		"description: d\nmetadata:\n  a: [b]", "description: d\nmetadata: text", "description: d\nmetadata:\n\ta: b", "description: d\nLicense: MIT",
	} {
		files[fmt.Sprintf("n%d/SKILL.md", i)] = skillFile(fmt.Sprintf("name: n%d\n%s", i, rest), body)
	}
	report := run(t, false, write(t, files), filepath.Join(testenv.Root(), "skill", "testdata"))
	invalid := map[string]bool{}
	for _, p := range report.Problems {
		invalid[p.Path] = invalid[p.Path] || p.Severity == skill.Error
	}
	maps.DeleteFunc(invalid, func(path string, _ bool) bool { return !strings.EqualFold(filepath.Base(path), "SKILL.md") })
	paths := slices.Sorted(maps.Keys(invalid))

	cmd := exec.Command(node, "--input-type=module", "-e", validateWithSkillsRef, "--", library)
	for _, path := range paths {
		cmd.Args = append(cmd.Args, filepath.Dir(path))
	}
	var verdicts [][]string
	if out, err := cmd.CombinedOutput(); err != nil || json.Unmarshal(out, &verdicts) != nil || len(verdicts) < 80 {
		t.Fatalf("%v: %s", err, out)
	}
	for i, path := range paths {
		if faults := slices.DeleteFunc(verdicts[i], isAboutOurFields); invalid[path] != (len(faults) > 0) && !differsOnPurpose(path) {
			t.Errorf("%s: invalid is %t, but skills-ref says %q", path, invalid[path], faults)
		}
	}
}

func isAboutOurFields(fault string) bool {
	list, ok := strings.CutPrefix(fault, "Unexpected fields in frontmatter: ")
	list, _, _ = strings.Cut(list, ". Only")
	ours := strings.Fields("when_to_use triggers paths priority allowed_tools user_invocable argument_hint arguments disable_model_invocation model")
	return ok && !slices.ContainsFunc(strings.Split(list, ", "), func(key string) bool {
		return !slices.Contains(ours, strings.ReplaceAll(strings.ToLower(key), "-", "_"))
	})
}

// differsOnPurpose is true where skills-ref cannot know better: it reads no restriction, and it may run where file names ignore case.
func differsOnPurpose(path string) bool {
	return strings.Contains(path, "reject-unreadable-restriction") || filepath.Base(path) == "SKILL.MD" && runtime.GOOS != "linux"
}

func FuzzFix(f *testing.F) {
	f.Add("\uFEFF---\r\nDescription: a: b # c\r\npaths: [*.rs]\r\n---\r\n[a](b.md) ./scripts/x.sh\u200B")
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		file := inspect(place{path: filepath.Join(dir, "a", "SKILL.md"), folders: new(folderCache)}, []byte(text))
		for _, p := range file.problems {
			if edited := file.edited([]byte(text), p); edited != nil && inspect(file.place, edited).skill == nil {
				t.Errorf("repairing %v gave %q", p, edited)
			}
		}
	})
}

func BenchmarkRun(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 2))
	words := func(n int) (text string) {
		for range n {
			text += fmt.Sprintf("word%d ", random.IntN(3000))
		}
		return text
	}
	files := map[string]string{}
	for i := range 1000 {
		files[fmt.Sprintf("s%d/SKILL.md", i)] = skillFile(fmt.Sprintf("name: s%d\ndescription: Use when %s", i, words(18)), words(450))
	}
	root := write(b, files)
	for b.Loop() {
		run(b, false, root)
	}
}
