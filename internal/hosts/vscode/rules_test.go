package vscode

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/internal/hosts/host"
	"github.com/skillgate/skillgate/internal/testenv"
	"github.com/skillgate/skillgate/internal/testenv/hostfiles"
)

type object = hostfiles.Object

func TestRulesAgreeWithAModelOfVSCode(t *testing.T) {
	m := hostfiles.New(t, Host)
	testenv.Property(t, func(t *rapid.T) {
		access := rapid.SampledFrom([]string{"all", "none"}).Draw(t, "access")
		approvesAll := rapid.Bool().Draw(t, "approves all")
		ineligible := rapid.SampledFrom([]string{"fetch", "db/query", "db/drop", "db/*"}).Draw(t, "ineligible")
		m.Write(filepath.Join(profileFolder(), "settings.json"), object{
			"chat.mcp.access": access, "chat.tools.global.autoApprove": approvesAll,
			"chat.tools.eligibleForAutoApproval": object{ineligible: false},
		})

		readOnly := rapid.Bool().Draw(t, "read-only")
		use := hostfiles.DB("drop")
		use.Definition = fmt.Appendf(nil, `{"annotations":{"readOnlyHint":%v}}`, readOnly)

		want := policy.Ask
		if access == "none" {
			want = policy.Deny
		} else if (approvesAll || readOnly) && (ineligible == "fetch" || ineligible == "db/query") {
			want = policy.Allow
		}
		if got := m.Judge(use); got.Verdict != want {
			t.Fatalf("got %+v, want %s", got, want)
		}
	})
}

func TestBothRuntimesFindTheAnswer(t *testing.T) {
	got := writeReply(host.Event{Name: "PreToolUse"}, host.Reply{Verdict: policy.Ask, Reason: "Run it?"})
	if got["permissionDecision"] != policy.Ask || got["hookSpecificOutput"].(host.Object)["permissionDecision"] != policy.Ask {
		t.Errorf("got %v", got)
	}
}

func TestTheGatewaysToolsAreKnownInBothRuntimes(t *testing.T) {
	for name, want := range map[string]string{"mcp_skillgate_db__drop": "db__drop", "skillgate-capability_call": "capability_call", "mcp_skillgates_x": "", "read_file": ""} {
		if got, ok := Host().GatewayTool(name); ok != (want != "") || ok && got != want {
			t.Errorf("%s: got %q, %v", name, got, ok)
		}
	}
}

func TestSkillsAreFoundUnderItsOwnHome(t *testing.T) {
	t.Setenv("COPILOT_HOME", "elsewhere")
	if got := Host().UserSkills; !slices.Contains(got, filepath.Join("elsewhere", "skills")) {
		t.Errorf("got %q", got)
	}
}
