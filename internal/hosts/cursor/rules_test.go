package cursor

import (
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/internal/hosts/host"
	"github.com/skillgate/skillgate/internal/testenv"
	"github.com/skillgate/skillgate/internal/testenv/hostfiles"
)

type object = hostfiles.Object

func TestRulesAgreeWithAModelOfCursor(t *testing.T) {
	globs := map[string]bool{"db:drop": true, "DB:*": true, "*:drop": true, "*:*": true, "db:query": false, "other:*": false, "dbx:drop": false}
	m := hostfiles.New(t, Host)

	testenv.Property(t, func(t *rapid.T) {
		use := hostfiles.DB("drop")
		use.Dir = rapid.SampledFrom([]string{".", "~/elsewhere"}).Draw(t, "dir")
		var allowed, denied bool
		for i, files := range [][2]string{{"~/.cursor/permissions.json", "~/.cursor/cli-config.json"}, {".cursor/permissions.json", ".cursor/cli.json"}} {
			allow := rapid.SampledFrom(slices.Sorted(maps.Keys(globs))).Draw(t, "allow")
			deny := rapid.SampledFrom([]string{"other:*", "db:query", "dbx:drop", "*:drop"}).Draw(t, "deny")
			m.Write(files[0], object{"mcpAllowlist": []string{allow, "skillgate:*"}})
			m.Write(files[1], object{"permissions": object{"deny": []string{"Mcp(" + deny + ")"}}})
			if i == 0 || use.Dir == "." {
				allowed = allowed || globs[allow]
				denied = denied || globs[deny]
			}
		}
		want := policy.Ask
		if denied {
			want = policy.Deny
		} else if allowed {
			want = policy.Allow
		}
		if got := m.Judge(use); got.Verdict != want {
			t.Fatalf("got %+v, want %s", got, want)
		}
	})
}

func TestServersAndFiles(t *testing.T) {
	m := hostfiles.New(t, Host)
	m.Write(".cursor/cli.json", `{"permissions": {"deny": ["Mcp(db:*)", "Mcp(other:drop)", "Read(.env*)"]}}`)
	m.Want(policy.Deny, hostfiles.Server("db"))
	m.Want("", hostfiles.Server("other"))
	m.Want(policy.Deny, hostfiles.Read(".env.local"))
	m.Want("", hostfiles.Read("main.go"))
}

func TestEveryAnswerBeforeAToolHasAPermission(t *testing.T) {
	for verdict, want := range map[policy.Verdict]string{"": "allow", policy.Deny: "deny"} {
		if got := writeReply(host.Event{When: host.BeforeTool}, host.Reply{Verdict: verdict}); got["permission"] != want {
			t.Errorf("%q: got %v", verdict, got)
		}
	}
}
