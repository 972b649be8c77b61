package skill_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/skill"
)

// tree makes a folder of files. Content that starts with "-> " makes a link, and a name that ends in / a folder.
func tree(t testing.TB, files map[string]string) string {
	root := t.TempDir()
	for name, content := range files {
		path := filepath.Join(root, name)
		check(t, os.MkdirAll(filepath.Dir(path), 0o755))
		if target, ok := strings.CutPrefix(content, "-> "); ok {
			if err := os.Symlink(target, path); err != nil {
				t.Skip(err)
			}
		} else if strings.HasSuffix(name, "/") {
			check(t, os.MkdirAll(path, 0o755))
		} else {
			check(t, os.WriteFile(path, []byte(content), 0o755))
		}
	}
	return root
}

func named(name string) string { return file("name: "+name+"\ndescription: d", "Do it.") }

func wantNames(t *testing.T, skills []*skill.Skill, want ...string) {
	t.Helper()
	if got := names(skills); !slices.Equal(got, want) {
		t.Errorf("loaded %q, want %q", got, want)
	}
}

func TestLinks(t *testing.T) {
	dir := tree(t, map[string]string{
		"away/folder/SKILL.md": named("folder"), "away/file.md": named("file"), "beside/SKILL.md": named("beside"),
		"skills/a": "-> ../away/folder", "skills/b/SKILL.md": "-> ../../away/file.md",
		"skills/c-again": "-> real", "skills/real/SKILL.md": file("description: d", "Do it."),
		"skills/real/up": "-> ..", "skills/real/top": "-> ../..", "away/folder/back": "-> ../../skills",
		"skills/dangling": "-> nowhere", "skills/loop": "-> loop", "skills/gone/SKILL.md": "-> nowhere",
	})

	skills, problems := skill.Discover(filepath.Join(dir, "skills"), nil)

	wantNames(t, skills, "folder", "file", "real")
	if len(problems) != 1 || problems[0].Severity != skill.Warning || !strings.Contains(problems[0].Path, "gone") {
		t.Errorf("got %v, want a warning for the dangling SKILL.md", problems)
	}
}

func TestALinkCannotMakeASkillOfAnyFile(t *testing.T) {
	skills, problems := skill.Discover(tree(t, map[string]string{"credentials": "secret", "a/SKILL.md": "-> ../credentials"}), nil)
	if len(skills) > 0 || len(problems) != 1 {
		t.Errorf("got %+v and %v", skills, problems)
	}
}

func TestWhatIsNeitherSkillNorError(t *testing.T) {
	root := tree(t, map[string]string{".git/x/SKILL.md": named("git"), "empty/": "", "._a.md": "\x00\x05", "readme-writer.md": named("kept")})
	skills, problems := skill.Discover(root, nil)
	wantNames(t, skills, "kept")
	if _, more := skill.Discover(filepath.Join(root, "missing"), nil); len(problems)+len(more) > 0 {
		t.Errorf("got %v and %v", problems, more)
	}
}

func TestSizes(t *testing.T) {
	body, line := strings.Repeat("A line.\n", 37_500)+"End.", strings.Repeat("x", 100_000)
	root := tree(t, map[string]string{
		"long/SKILL.md": file("name: long", body), "wide/SKILL.md": file("description: "+line, line),
		"huge/SKILL.md": file("name: huge", strings.Repeat("x", 1<<20)),
	})

	skills, problems := skill.Discover(root, nil)

	wantNames(t, skills, "long", "wide")
	if skills[0].Body != body || skills[1].Body != line || skills[1].Description != line {
		t.Error("a long file was cut")
	}
	if len(problems) != 1 || problems[0].Path != filepath.Join(root, "huge", "SKILL.md") || !strings.Contains(problems[0].Message, "1 MiB") {
		t.Errorf("got %v", problems)
	}
}

func TestOneNameTwice(t *testing.T) {
	other := file("name: deploy\ndescription: other", "Do it.")
	skills, _ := skill.Discover(tree(t, map[string]string{
		"api/deploy/SKILL.md": named("deploy"), "copy/deploy/SKILL.md": named("deploy"),
		"web/deploy/SKILL.md": other, "web2/deploy/SKILL.md": other,
		"x/web/deploy/SKILL.md": file("name: deploy", "Third."), "z-old/SKILL.md": file("name: deploy", "Fourth."),
	}), nil)
	wantNames(t, skills, "deploy", "web:deploy", "web:deploy-2", "z-old:deploy")
}

func TestVisitSeesAllThatMatters(t *testing.T) {
	root := tree(t, map[string]string{"a/SKILL.md": named("a"), "a/scripts/x.sh": "", "notes.md": "no header yet", "later": "-> nowhere"})
	var got []string
	skill.Discover(root, func(path string, info fs.FileInfo) {
		got = append(got, fmt.Sprint(filepath.ToSlash(must(filepath.Rel(root, path))), " ", info != nil))
	})
	if want := []string{". true", "a true", "a/SKILL.md true", "a/scripts true", "later false", "notes.md true"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestFilesStayInsideTheFolder(t *testing.T) {
	dir := tree(t, map[string]string{
		"secret": "secret", "own.md": named("a"), "linked": "-> a",
		"a/SKILL.md": "-> ../own.md", "a/references/guide.md": "guide", "a/same.md": "-> references/guide.md",
		"a/leak": "-> ../secret", "a/out": "-> ..", "a/.git/config": "secret", "a/config": "-> .git/config",
	})
	s, _ := skill.Load(filepath.Join(dir, "linked", "SKILL.md"))

	files := must(s.Files())
	if want := []string{"SKILL.md", "references/guide.md", "same.md"}; !slices.Equal(files, want) {
		t.Errorf("listed %q, want %q", files, want)
	}
	for _, name := range []string{"same.md", "./references/guide.md", filepath.Join(s.Dir, "same.md")} {
		if got := string(must(s.ReadFile(name))); got != "guide" {
			t.Errorf("%s holds %q", name, got)
		}
	}
	for _, name := range []string{"../secret", filepath.Join(dir, "secret"), "leak", "out/secret", ".git/config", "config", "references", ""} {
		if data, err := s.ReadFile(name); err == nil {
			t.Errorf("%q was served: %s", name, data)
		}
	}
}

func TestEveryKindOfSkillServesItsOwnFile(t *testing.T) {
	skills, _ := skill.Discover(tree(t, map[string]string{"a/skill.md": named("a"), "b.md": named("b")}), nil)
	for _, s := range append(skills, skill.Builtin()...) {
		if got := string(must(s.ReadFile("SKILL.md"))); !strings.HasPrefix(got, "---\nname: "+s.Name) {
			t.Errorf("%s served %q", s.Name, got)
		}
	}
}

func BenchmarkDiscover(b *testing.B) {
	files := map[string]string{}
	for i := range 1000 {
		header := fmt.Sprintf("name: s%d\ndescription: \"Does job %[1]d: well.\"\nallowed-tools: Read, Grep\nmetadata:\n  version: 1.0", i)
		files[fmt.Sprintf("s%d/SKILL.md", i)] = file(header, strings.Repeat("Work through the task one step at a time.\n", 95))
	}
	root := tree(b, files)
	for b.Loop() {
		if skills, _ := skill.Discover(root, nil); len(skills) != len(files) {
			b.Fatal(len(skills))
		}
	}
}

func TestAnExampleOrACopyLeavesTheNameToTheRealSkill(t *testing.T) {
	for _, folder := range []string{
		"skills/course/examples/ledger", "skills/course/ledger", "examples/ledger", "_templates/ledger", "a/testdata/ledger",
		".host/skills/ledger", "dist/ledger", "docs/ja/skills/ledger", "providers/x/skills/ledger", "skills/ledger-old", "skills/ledger copy",
	} {
		skills, _ := skill.Discover(tree(t, map[string]string{
			"skills/course/SKILL.md": named("course"), "skills/ledger/SKILL.md": named("ledger"), folder + "/SKILL.md": file("name: ledger", "Another."),
		}), nil)
		if got := find(t, skills, "ledger"); len(skills) != 3 || got.Body != "Do it." {
			t.Errorf("%s took the name, among %q", got.Path, names(skills))
		}
	}
}

func TestAnExampleDoesNotAnswerForABrokenSkill(t *testing.T) {
	skills, _ := skill.Discover(tree(t, map[string]string{"examples/ledger/SKILL.md": named("ledger"), "ledger/SKILL.md": "---\n"}), nil)
	wantNames(t, skills, "examples:ledger")
}

func TestAPluginInARootKeepsItsNamesAndSharesItsFiles(t *testing.T) {
	root := tree(t, map[string]string{
		"ledger/SKILL.md":                  named("ledger"),
		"books/.claude-plugin/plugin.json": `{"name": "my-books"}`, "books/shared/rules.md": "rules", "books/.env": "secret",
		"books/skills/ledger/SKILL.md": file("name: ledger", "Run `${CLAUDE_PLUGIN_ROOT}/a.sh` in ${CLAUDE_PLUGIN_DATA}."),
		"books/skills/close/SKILL.md":  named("close"), "books/shared/out": "-> ../../ledger/SKILL.md",
	})
	skills, _ := skill.Discover(root, nil)
	wantNames(t, skills, "close", "ledger", "ledger")

	s := skills[1]
	if s.Plugin != "my-books" || skills[2].Plugin != "" || string(must(s.ReadFile("../../shared/rules.md"))) != "rules" {
		t.Errorf("got %+v", s)
	}
	for _, name := range []string{"../../.env", "../close/SKILL.md", "../../shared/out", "../../../ledger/SKILL.md"} {
		if data, err := s.ReadFile(name); err == nil {
			t.Errorf("%q was served: %s", name, data)
		}
	}
	if got, dir := s.Render(skill.Values{}), filepath.ToSlash(root); !strings.Contains(got, dir+"/books/a.sh") || !strings.Contains(got, dir+".data/books") {
		t.Errorf("got %s", got)
	}
}
