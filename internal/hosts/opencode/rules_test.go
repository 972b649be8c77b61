package opencode

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/hosts/host"
	"github.com/skillgate/skillgate/internal/testenv"
	"github.com/skillgate/skillgate/internal/testenv/hostfiles"
)

func TestRulesAgreeWithAModelOfOpenCode(t *testing.T) {
	// Each key, and whether it takes in db's drop.
	keys := map[string]bool{"*": true, "db_*": true, "db_drop": true, "*_drop": true, "db_dro?": true, "db*": true, "db_query": false, "db": false, "bash": false}
	m := hostfiles.New(t, Host)

	testenv.Property(t, func(t *rapid.T) {
		use := hostfiles.DB("drop")
		use.Dir = rapid.SampledFrom([]string{".", "sub", "~/elsewhere"}).Draw(t, "dir")
		// Objects are merged as in JavaScript: a key keeps its first place, and takes its last value.
		var order []string
		values := map[string]string{}
		for i, file := range []string{"~/.config/opencode/opencode.json", "opencode.jsonc", "sub/opencode.json"} {
			var members []string
			for _, key := range rapid.SliceOfNDistinct(rapid.SampledFrom(slices.Sorted(maps.Keys(keys))), 0, 3, rapid.ID).Draw(t, "keys") {
				value := rapid.SampledFrom([]string{"allow", "ask", "deny"}).Draw(t, "value")
				members = append(members, fmt.Sprintf("%q: %q", key, value))
				if i == 0 || use.Dir == "sub" || i == 1 && use.Dir == "." {
					if values[key] == "" {
						order = append(order, key)
					}
					values[key] = value
				}
			}
			m.Write(file, `{"permission": {`+strings.Join(members, ",")+`}}`)
		}

		var want policy.Verdict
		for _, key := range order {
			if keys[key] {
				want = policy.Verdict(values[key])
			}
		}
		if got := m.Judge(use); got.Verdict != want {
			t.Fatalf("got %+v, want %q", got, want)
		}
		server := hostfiles.Server("db")
		server.Dir = use.Dir
		if m.Judge(server).Verdict == policy.Deny && want != policy.Deny {
			t.Fatal("the server is denied, though one of its tools is not")
		}
	})
}

func TestServersSkillsAndFiles(t *testing.T) {
	m := hostfiles.New(t, Host)
	m.Write("~/.config/opencode/opencode.json", `{"permission": {"skill": "deny", "read": {"*.pem": "deny"}}, "tools": {"old_*": false}}`)
	m.Want("", hostfiles.Skill("deploy"))
	m.Want(policy.Deny, hostfiles.Server("old"))
	m.Want(policy.Deny, hostfiles.Read("keys/a.pem"))
	m.Want(policy.Ask, hostfiles.Read(".env"))
	m.Want("", hostfiles.Read(".env.example"))

	m.Write("opencode.json", `{"permission": {"skill": {"*": "allow", "dep*": "deny"}}, "mcp": {"db": {"enabled": false}}}`)
	m.Want(policy.Deny, hostfiles.Skill("deploy"))
	m.Want(policy.Allow, hostfiles.Skill("review"))
	m.Want(policy.Deny, hostfiles.Server("db"))
}

func TestSettleAddsTheRulesOfTheAgentAtWork(t *testing.T) {
	const asks = `{"db_drop": "ask", "skillgate_db__drop": "ask"}`
	for _, tt := range []struct {
		tool, general, agent string
		ruling, want         policy.Verdict
		asks                 bool
	}{
		{"db__drop", asks, `{}`, policy.Ask, "", true},
		{"db__drop", `{}`, `{}`, policy.Ask, "", false}, // a rule that OpenCode has not read yet
		{"db__drop", `{}`, `{"db_*": "deny"}`, policy.Allow, policy.Deny, false},
		{"capability_call", `{}`, `{"db_*": "deny"}`, policy.Allow, policy.Deny, false},
		{"capability_call", `{}`, asks, policy.Allow, policy.Deny, false},
		{"capability_call", `{"*": "ask"}`, `{}`, policy.Ask, "", false},
	} {
		p := host.Pending{Tool: tt.tool, Use: hostfiles.DB("drop"), Ruling: policy.Ruling{Verdict: tt.ruling}}
		p.Call.Tool = toolPrefix + tt.tool
		p.Fields = wire.Object{{Key: "permission", Value: []byte(tt.general)}, {Key: "agent_permission", Value: []byte(tt.agent)}}
		if got := settle(p); got.Verdict != tt.want || got.Asks != tt.asks {
			t.Errorf("%+v: got %+v", tt, got)
		}
	}
}
