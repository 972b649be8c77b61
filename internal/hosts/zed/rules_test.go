package zed

import (
	"cmp"
	"path/filepath"
	"testing"

	"pgregory.net/rapid"

	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/hosts/host"
	"github.com/skillgate/skillgate/internal/testenv"
)

func isolate(t *testing.T) (project string) {
	home := testenv.Isolate(t)
	t.Setenv("APPDATA", home)
	return filepath.Join(home, "project")
}

func rulesOf(t *testing.T, project, settings string) *rules {
	testenv.WriteFile(t, filepath.Join(folder(), settingsName), settings)
	return new(host.Cache[*rules]).Get(project, read).Rules
}

func drop() policy.Use { return policy.Use{Tool: "db__drop", Server: "db", ServerTool: "drop"} }

func TestAToolIsJudgedAsZedWould(t *testing.T) {
	project := isolate(t)
	// Zed reads no permissions in a project.
	testenv.WriteFile(t, filepath.Join(project, projectSettings), `{"agent": {"tool_permissions": {"default": "allow"}}}`)
	modes := rapid.SampledFrom([]string{"", "allow", "confirm", "deny"})

	testenv.Property(t, func(r *rapid.T) {
		permissions := host.Object{}
		general := modes.Draw(r, "default")
		if general != "" {
			permissions["default"] = general
		}
		tools := host.Object{}
		set := map[string]string{}
		for _, id := range []string{"mcp:db:drop", "mcp:db:query", "mcp:web:drop", "mcp:skillgate:capability_call", "terminal"} {
			set[id] = modes.Draw(r, id)
			if set[id] != "" {
				tools[id] = host.Object{"default": set[id]}
			}
		}
		permissions["tools"] = tools
		ticked := rapid.SampledFrom([]any{nil, true, false}).Draw(r, "ticked")
		profile := host.Object{"context_servers": host.Object{"db": host.Object{"tools": host.Object{"drop": ticked}}}}
		settings := host.Object{"agent": host.Object{"tool_permissions": permissions, "profiles": host.Object{"write": profile}}}

		want := map[string]policy.Verdict{"allow": policy.Allow, "confirm": policy.Ask, "deny": policy.Deny}[cmp.Or(set["mcp:db:drop"], general, "confirm")]
		if ticked == false {
			want = policy.Deny
		}
		if got := rulesOf(t, project, string(wire.Encode(settings))).Judge(drop()); got.Verdict != want {
			r.Fatalf("got %+v, want %s", got, want)
		}
	})
}

func TestAnAnswerUnderTheNewNameNeverLiftsADenial(t *testing.T) {
	project := isolate(t)
	for _, c := range []struct {
		old, new string
		want     policy.Verdict
	}{{"confirm", "allow", policy.Allow}, {"deny", "allow", policy.Deny}, {"allow", "deny", policy.Deny}} {
		tools := `{"mcp:db:drop": {"default": "` + c.old + `"}, "mcp:skillgate:db__drop": {"default": "` + c.new + `"}}`
		if got := rulesOf(t, project, `{"agent": {"tool_permissions": {"tools": `+tools+`}}}`).Judge(drop()); got.Verdict != c.want {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}

func TestWhatKeepsAServerInZed(t *testing.T) {
	project := isolate(t)
	for settings, stays := range map[string]bool{
		`{"agent": {"profiles": {"write": {"context_servers": {"db": {"tools": {"drop": true}}}}}}}`:   false,
		`{"agent": {"profiles": {"write": {"context_servers": {"web": {"tools": {"get": false}}}}}}}`:  false,
		`{"agent": {"profiles": {"write": {"context_servers": {"db": {"tools": {"drop": false}}}}}}}`:  true,
		`{"agent": {"profiles": {"review": {"context_servers": {"db": {"tools": {"query": true}}}}}}}`: true,
		`{"profiles": {"Demo": {"agent": {"tool_permissions": {"default": "deny"}}}}}`:                 true,
	} {
		if obstacle := rulesOf(t, project, settings).Obstacle("db"); (obstacle != "") != stays {
			t.Errorf("%s: got %q", settings, obstacle)
		}
	}
}

func TestSkillsAndPrivateFiles(t *testing.T) {
	project := isolate(t)
	r := rulesOf(t, project, `{"private_files": ["**/*.kdbx"], "agent": {"tool_permissions": {"tools": {"skill": {"always_deny": [{"pattern": "DEPLOY"}]}}}}}`)
	for want, uses := range map[policy.Verdict][]policy.Use{
		policy.Deny: {{Tool: "Skill", Skill: "deploy"}, {Tool: "Read", Dir: project, Path: "a/.env.local"}, {Tool: "Read", Dir: project, Path: "a/b.kdbx"}},
		"":          {{Tool: "Skill", Skill: "review"}, {Tool: "Read", Dir: project, Path: "main.go"}, {Server: "db"}},
	} {
		for _, use := range uses {
			if got := r.Judge(use); got.Verdict != want {
				t.Errorf("%+v: got %+v", use, got)
			}
		}
	}
}
