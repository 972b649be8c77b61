package skill_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/skillgate/skillgate/skill"
)

// eachCase runs test on every folder of testdata/<kind>, with its expect.json decoded.
func eachCase[Expect any](t *testing.T, kind string, test func(t *testing.T, dir string, want Expect)) {
	dirs, _ := filepath.Glob(filepath.Join("testdata", kind, "*"))
	if len(dirs) == 0 {
		t.Fatal("no cases")
	}
	for _, dir := range dirs {
		t.Run(filepath.Base(dir), func(t *testing.T) {
			var want Expect
			check(t, json.Unmarshal(must(os.ReadFile(filepath.Join(dir, "expect.json"))), &want))
			test(t, must(filepath.Abs(dir)), want)
		})
	}
}

func TestLoadCases(t *testing.T) {
	type expect struct {
		Skills   []map[string]any
		Rejected []string
	}
	eachCase(t, "load", func(t *testing.T, dir string, want expect) {
		skills, problems := skill.Discover(filepath.Join(dir, "skills"), nil)

		if len(skills) != len(want.Skills) {
			t.Fatalf("loaded %q, want %d skills; problems: %v", names(skills), len(want.Skills), problems)
		}
		for _, fields := range want.Skills {
			s := *find(t, skills, fields["name"].(string))
			s.AllowedTools = append(s.AllowedTools, s.Preapproved...)
			var got map[string]any
			check(t, json.Unmarshal(must(json.Marshal(s)), &got))
			for key, value := range fields {
				if diff := cmp.Diff(value, got[key]); diff != "" {
					t.Errorf("%s of %s (-want +got):\n%s", key, s.Name, diff)
				}
			}
		}

		var rejected []string
		for _, p := range problems {
			if p.Severity == skill.Error {
				rejected = append(rejected, filepath.ToSlash(must(filepath.Rel(dir, p.Path))))
				if p.Line == 0 || p.Message == "" {
					t.Errorf("%+v lacks a line or a cause", p)
				}
			}
		}
		if diff := cmp.Diff(slices.Sorted(slices.Values(want.Rejected)), rejected, cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("rejected (-want +got):\n%s", diff)
		}
	})
}

func TestRenderCases(t *testing.T) {
	type expect struct {
		Skill, Arguments, Message string
		Contains, Absent, Once    []string
	}
	eachCase(t, "render", func(t *testing.T, dir string, want expect) {
		skills, _ := skill.Discover(filepath.Join(dir, "skills"), nil)

		got := find(t, skills, want.Skill).Render(skill.Values{Arguments: want.Arguments, UserMessage: want.Message})

		for _, text := range want.Contains {
			if !strings.Contains(got, text) {
				t.Errorf("%q is missing from\n%s", text, got)
			}
		}
		for times, texts := range [][]string{want.Absent, want.Once} {
			for _, text := range texts {
				if n := strings.Count(got, text); n != times {
					t.Errorf("%q is there %d times, want %d, in\n%s", text, n, times, got)
				}
			}
		}
	})
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func names(skills []*skill.Skill) (all []string) {
	for _, s := range skills {
		all = append(all, s.Name)
	}
	return all
}

func find(t *testing.T, skills []*skill.Skill, name string) *skill.Skill {
	t.Helper()
	i := slices.Index(names(skills), name)
	if i < 0 {
		t.Fatalf("no skill %q among %q", name, names(skills))
	}
	return skills[i]
}
