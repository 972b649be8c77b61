package config

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/internal/platform/stamp"
	"github.com/skillgate/skillgate/internal/testenv"
)

func TestAPersonsScopeComesLast(t *testing.T) {
	dir := project(t, `{
		"users": {
			"Ann": {"mcpServers": {"db": {"command": "x", "env": {"KEY": "${ANN_KEY}", "BIN": "${PATH}"}}}},
			"intern": {"onlyServers": ["w*"], "onlySkills": [], "mcpServers": {"own": {"command": "x"}},
				"permissions": {"deny": ["wiki__edit"]}}
		},
		"mcpServers": {"wiki": {"command": "x"}}
	}`)
	t.Setenv("ANN_KEY", "ann-open-sesame")
	t.Setenv("COPY", "ann-open-sesame")
	testenv.WriteFile(t, filepath.Join(dir, ProjectFileName), `{"mcpServers": {"db": {"command": "x"}}, "onlyServers": ["*"]}`)
	must(0, load(t, Options{Dir: dir}).Trust.Grant(t.Context()))
	ann, intern, other := load(t, Options{Dir: dir, User: "ann"}), load(t, Options{Dir: dir, User: "intern"}), load(t, Options{Dir: dir, User: "bo"})

	if got := serverNames(ann) + "; " + serverNames(intern) + "; " + serverNames(other); got != "db wiki; own wiki; db wiki" {
		t.Errorf("servers: %s", got)
	}
	if ann.Servers["db"].Entry.User != "ann" || ann.Servers["wiki"].Key() != intern.Servers["wiki"].Key() {
		t.Errorf("Ann's servers: %+v", ann.Servers)
	}
	if intern.OnlySkills == nil || other.OnlySkills != nil {
		t.Error("an empty onlySkills must differ from none")
	}
	edit := policy.Use{Tool: "wiki__edit"}
	if got := intern.Ruling(edit); got != (policy.Ruling{Verdict: policy.Deny, Rule: "wiki__edit", File: UserFile(), Line: 5}) || other.Ruling(edit).Verdict != "" {
		t.Errorf("the intern's ruling: %+v", got)
	}

	testenv.Contains(t, strings.Join(ann.Servers["db"].Environ(), " "), "KEY=ann-open-sesame")
	shared := strings.Join(other.Servers["db"].Environ(), " ")
	if strings.Contains(shared, "sesame") || !strings.Contains(strings.ToUpper(shared), "PATH=") {
		t.Error("a shared server must inherit PATH, and not Ann's key")
	}
}

func TestStampsCoverAllThatCouldShapeIt(t *testing.T) {
	dir := project(t, `{"mcpServers": {"a": {"command": "${X:-x}", "envFile": "missing.env"}}}`)
	c := load(t, Options{Dir: filepath.Join(dir, "sub")})
	for _, path := range []string{
		UserFile(), filepath.Join(filepath.Dir(UserFile()), "missing.env"), trustRecord().Path, SecretsFile(),
		filepath.Join(dir, ProjectFileName), filepath.Join(dir, "sub", ProjectFileName),
	} {
		if !slices.ContainsFunc(c.Stamps, func(s stamp.Stamp) bool { return s.Path() == path }) {
			t.Errorf("%s has no stamp", path)
		}
	}
}

func BenchmarkLoadWithUsers(b *testing.B) {
	for _, count := range []int{0, 200, 2000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			dir := testenv.Isolate(b)
			var users []string
			for i := range count {
				users = append(users, fmt.Sprintf(`"user%d": {"permissions": {"deny": ["db__drop", "db__alter"]},
					"mcpServers": {"tracker": {"command": "x", "env": {"TOKEN": "${TOKEN_%[1]d:-none}"}}}}`, i))
			}
			testenv.WriteFile(b, UserFile(), `{"users": {`+strings.Join(users, ",\n")+`}}`)
			for b.Loop() {
				must(Load(Options{Dir: dir, User: "user150"}))
			}
		})
	}
}
