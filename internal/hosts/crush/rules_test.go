package crush

import (
	"encoding/json"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/internal/hosts/host"
	"github.com/skillgate/skillgate/internal/testenv"
	"github.com/skillgate/skillgate/internal/testenv/hostfiles"
)

type object = hostfiles.Object

func TestRulesAgreeWithAModelOfCrush(t *testing.T) {
	m := hostfiles.New(t, Host)
	testenv.Property(t, func(t *rapid.T) {
		use := hostfiles.DB("drop")
		use.Dir = rapid.SampledFrom([]string{".", "sub", "~/elsewhere"}).Draw(t, "dir")
		var enabled, disabled, allowed []string
		for i, file := range []string{"~/.config/crush/crush.json", ".crush.json"} {
			some := func(label string, from ...string) []string {
				return rapid.SliceOfN(rapid.SampledFrom(from), 0, 1).Draw(t, label)
			}
			enable, disable := some("enabled", "query", "drop"), some("disabled", "query", "other", "drop")
			allow := some("allowed", "mcp_db_drop", "mcp_db_drop:execute", "mcp_db_*", "mcp_db_query", "mcp_skillgate_capability_call")
			entry := object{"enabled_tools": enable, "disabled_tools": disable}
			if i == 0 {
				entry["command"], entry["disabled"] = "db", true
			}
			m.Write(file, object{"mcp": object{"db": entry}, "permissions": object{"allowed_tools": allow}})
			if i == 0 || use.Dir != "~/elsewhere" {
				enabled, disabled, allowed = append(enabled, enable...), append(disabled, disable...), append(allowed, allow...)
			}
		}

		want := policy.Ask
		if slices.Contains(disabled, "drop") || len(enabled) > 0 && !slices.Contains(enabled, "drop") {
			want = policy.Deny
		} else if slices.Contains(allowed, "mcp_db_drop") || slices.Contains(allowed, "mcp_db_drop:execute") {
			want = policy.Allow
		}
		if got := m.Judge(use); got.Verdict != want {
			t.Fatalf("got %+v, want %s", got, want)
		}
	})
}

func TestItsSettingsFollowTheVariable(t *testing.T) {
	m := hostfiles.New(t, Host)
	t.Setenv("CRUSH_GLOBAL_CONFIG", m.Path("~/elsewhere"))
	m.Write("~/elsewhere/crush.json", `{"permissions": {"allowed_tools": ["mcp_db_drop"]}}`)
	m.Want(policy.Allow, hostfiles.DB("drop"))
	m.WantObstacle("")

	m.Write("crushrc", "# may say anything")
	m.Want(policy.Ask, hostfiles.DB("drop"))
	m.WantObstacle("crushrc")
}

func TestAListedNameFitsEveryProvider(t *testing.T) {
	if h := Host(); len(h.ToolPrefix)+h.NameLimit != 64 {
		t.Errorf("the limit is %d", h.NameLimit)
	}
}

func TestSettleKeepsSilentToAsk(t *testing.T) {
	for _, tt := range []struct {
		tool         string
		ruling, want policy.Verdict
		asks         bool
	}{
		{"db__drop", policy.Allow, policy.Allow, false},
		{"db__drop", policy.Ask, "", true},
		{"capability_call", policy.Ask, policy.Allow, false},
	} {
		p := host.Pending{Tool: tt.tool, Ruling: policy.Ruling{Verdict: tt.ruling}}
		p.Outer = func(json.RawMessage) policy.Ruling { return host.AskByDefault("Crush") }
		if got := settle(p); got.Verdict != tt.want || got.Asks != tt.asks {
			t.Errorf("%+v: got %+v", tt, got)
		}
	}
}
