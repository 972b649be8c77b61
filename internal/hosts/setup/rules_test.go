package setup

import (
	"cmp"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/internal/testenv"
)

// Whatever ordered rules a host has, the gateway's lists give each tool the same verdict.
func TestTranslatedRulesDecideAlike(t *testing.T) {
	verdicts := rapid.SampledFrom([]policy.Verdict{policy.Allow, policy.Ask, policy.Deny})
	testenv.Property(t, func(t *rapid.T) {
		tools := rapid.SliceOfN(rapid.StringMatching(`[ab_]{1,4}`), 1, 8).Draw(t, "tools")
		fallback, canAsk := verdicts.Draw(t, "fallback"), rapid.Bool().Draw(t, "canAsk")
		var hosts, rs rules
		for _, glob := range rapid.SliceOfN(rapid.StringMatching(`(s_|\*|s)[ab_*]{0,3}`), 0, 5).Draw(t, "globs") {
			hosts = append(hosts, rule{glob, verdicts.Draw(t, "verdict")})
			rs.add(glob, "s_", hosts[len(hosts)-1].verdict)
		}
		grants, ok := rs.translate("s", fallback, canAsk)
		filter := config.Server{}
		if !ok {
			rs, filter.IncludeTools = rs.toolByTool(tools)
			if grants, ok = rs.translate("s", fallback, canAsk); !ok {
				t.Fatal("rules for single tools still have exceptions")
			}
		}

		for _, tool := range tools {
			want := fallback
			for _, r := range hosts {
				if regexp.MustCompile("^" + strings.ReplaceAll(r.tools, "*", ".*") + "$").MatchString("s_" + tool) {
					want = r.verdict
					break
				}
			}
			use := policy.Use{Tool: "s__" + tool}
			got := cmp.Or(policy.Rules{Allow: grants["allow"], Ask: grants["ask"], Deny: grants["deny"]}.Decide(use), fallback)
			if !filter.Takes(tool) {
				got = policy.Deny
			} else if got == policy.Allow && policy.Grants(grants[nativeList], use) && want == policy.Ask {
				got = policy.Ask // the host asks
			}
			if got != want {
				t.Fatalf("%s: got %s, want %s from %v", tool, got, want, grants)
			}
		}
	})
}

func TestVariablesKeepTheirMeaning(t *testing.T) {
	t.Setenv("SET", "value")
	for _, tt := range []struct {
		dialect     dialect
		typed, want string // want is empty if the server must stay
	}{
		{bracedDialect(), "${SET} $SET ${UNSET_HERE:-d} ${a.b}", "value $SET d ${a.b}"},
		{shellDialect(), "$SET ${SET} [$UNSET_HERE] ${UNSET_HERE:-d} 5$", "value value [] d 5$"},
		{bracedDialect(), "[${UNSET_HERE}]", "[]"},
		{shellDialect(), "$(id)", ""},
		{shellDialect(), "${SET:?gone}", ""},
		{opencodeDialect(), "{env:SET} [{env:UNSET_HERE}] ${SET} $${SET}", "value [] ${SET} $${SET}"},
		{opencodeDialect(), "${env:SET}", ""},
		{editorDialect(), "${env:SET} ${workspaceFolderBasename}", "value project"},
		{editorDialect(), "${command:pick}", ""},
		{codexDialect(), "${SET} $SET", "${SET} $SET"},
	} {
		s := &server{project: "/project", dialect: tt.dialect, entry: entry{Command: "x", Env: map[string]string{"V": tt.typed}}}
		s.translateVariables()
		got := ""
		if s.moves() {
			parsed, err := config.ParseServer(s.entry.json(), "/")
			if err != nil {
				t.Fatal(err)
			}
			got = parsed.Env["V"]
		}
		if got != tt.want {
			t.Errorf("%s: got %q, want %q", tt.typed, got, tt.want)
		}
	}
}
