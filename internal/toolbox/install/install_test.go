package install

import (
	"os"
	"path/filepath"
	"testing"

	"pgregory.net/rapid"

	"github.com/skillgate/skillgate/internal/testenv"
)

func TestParseSource(t *testing.T) {
	for typed, want := range map[string]Source{
		"acme/skills":                                       {URL: "https://github.com/acme/skills.git"},
		"acme/skills/web/pdf@feature/x":                     {URL: "https://github.com/acme/skills.git", Path: "web/pdf", Ref: "feature/x"},
		"github.com/acme/skills":                            {URL: "https://github.com/acme/skills"},
		"https://github.com/acme/skills/tree/main/a%20b/":   {URL: "https://github.com/acme/skills", Ref: "main", Path: "a b"},
		"https://github.com/acme/s/blob/v1/pdf/SKILL.md":    {URL: "https://github.com/acme/s", Ref: "v1", Path: "pdf"},
		"https://example.com/group/sub/s/-/tree/main/pdf":   {URL: "https://example.com/group/sub/s", Ref: "main", Path: "pdf"},
		"git@example.com:acme/skills.git":                   {URL: "git@example.com:acme/skills.git"},
		"git@example.com:acme/skills.git//pdf@v2":           {URL: "git@example.com:acme/skills.git", Path: "pdf", Ref: "v2"},
		"work:acme/skills":                                  {URL: "work:acme/skills"},
		"ssh://git@example.com:2222/skills.git#v2":          {URL: "ssh://git@example.com:2222/skills.git", Ref: "v2"},
		"https://me:token@example.com/@team/skills.git//a/": {URL: "https://me:token@example.com/@team/skills.git", Path: "a"},
	} {
		if got, err := ParseSource(t.TempDir(), typed, "", ""); got != want || err != nil {
			t.Errorf("%s: got %#v, %v", typed, got, err)
		}
	}
	for _, typed := range []string{"", "pdf", "./missing", "../missing/x", "--help", "ext::true", "a/b#--help", "a/b/../../c"} {
		if got, err := ParseSource(t.TempDir(), typed, "", ""); err == nil {
			t.Errorf("%q was taken for %#v", typed, got)
		}
	}
}

func FuzzParseSource(f *testing.F) {
	f.Add("https://me:token@example.com/a.git//b#c")
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, typed string) {
		if s, err := ParseSource(dir, typed, "", ""); err == nil && !isUnder(dir, filepath.Join(dir, s.Path)) {
			t.Errorf("%q leaves the source: %s", typed, s)
		}
	})
}

func TestAnyNameGivesAFolderInsideTheTarget(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name := folderName(rapid.OneOf(rapid.String(), rapid.StringMatching(`[./\\:a -]{0,80}`)).Draw(t, "name"))
		if name != "" && (!filepath.IsLocal(name) || filepath.Base(name) != name || folderName(name) != name) {
			t.Fatalf("got %q", name)
		}
	})
}

func TestASkillMovedAsideComesBack(t *testing.T) {
	stage := staging{t.TempDir()}
	testenv.WriteFile(t, stage.path(displaced, "cut-short/SKILL.md"), "old")
	testenv.WriteFile(t, stage.path(displaced, "replaced/SKILL.md"), "old")
	testenv.WriteFile(t, filepath.Join(stage.target, "replaced/SKILL.md"), "new")

	if err := stage.clear(); err != nil {
		t.Fatal(err)
	}

	for name, want := range map[string]string{"cut-short": "old", "replaced": "new"} {
		if got, _ := os.ReadFile(filepath.Join(stage.target, name, "SKILL.md")); string(got) != want {
			t.Errorf("%s holds %q", name, got)
		}
	}
	if entries, _ := os.ReadDir(stage.target); len(entries) != 2 {
		t.Errorf("left %v", entries)
	}
}

func TestAnEditMadeWhileTheUserIsAskedSurvives(t *testing.T) {
	testenv.Isolate(t)
	target := filepath.Join(t.TempDir(), "skills")
	path := testenv.WriteFile(t, filepath.Join(target, "a", "SKILL.md"), "shown")
	plan, err := NewPlan(t.Context(), Options{Target: target, Force: true})
	if err != nil {
		t.Fatal(err)
	}
	defer plan.Close()
	if err := plan.Remove([]string{"a"}); err != nil {
		t.Fatal(err)
	}
	testenv.WriteFile(t, path, "edited since")

	if err := plan.Apply(t.Context()); err == nil || !exists(path) {
		t.Errorf("the edit was discarded; error %v", err)
	}
}
