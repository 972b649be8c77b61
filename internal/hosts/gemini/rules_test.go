package gemini

import (
	"encoding/json"
	"fmt"
	"maps"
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

func TestRulesAgreeWithAModelOfGeminiCLI(t *testing.T) {
	// Each way to name tools, and whether it takes in db's drop.
	names := map[string]bool{
		`toolName = "*"`: true, `toolName = "mcp_*"`: true, `toolName = "mcp_db_*"`: true, `toolName = ["x", "mcp_db_drop"]`: true,
		"mcpName = \"db\"\ntoolName = \"drop\"": true, "mcpName = \"*\"\ntoolName = \"*\"": true,
		"mcpName = \"other\"\ntoolName = \"drop\"": false, `toolName = "drop"`: false, `toolName = "mcp_db_dr*"`: false,
		"toolName = \"*\"\nargsPattern = '\"table\":\"prod'": true, "toolName = \"*\"\nargsPattern = 'scratch'": false,
		"toolName = \"*\"\ntoolAnnotations = {readOnlyHint = true}": false,
	}
	verdicts := map[string]policy.Verdict{"allow": policy.Allow, "ask_user": policy.Ask, "deny": policy.Deny}
	m := hostfiles.New(t, Host)
	m.Write("~/.gemini/policies/skillgate.toml", policyFile)

	testenv.Property(t, func(t *rapid.T) {
		byPriority := map[float64]policy.Verdict{0: policy.Ask}
		for tier, file := range []string{"~/.gemini/policies/mine.toml", "~/etc/gemini-cli/policies/admin.toml"} {
			text := ""
			for _, priority := range rapid.SliceOfNDistinct(rapid.SampledFrom([]int{5, 150, 320, 900}), 0, 3-2*tier, rapid.ID).Draw(t, "priorities") {
				name := rapid.SampledFrom(slices.Sorted(maps.Keys(names))).Draw(t, "name")
				decision := rapid.SampledFrom(slices.Sorted(maps.Keys(verdicts))).Draw(t, "decision")
				text += fmt.Sprintf("[[rule]]\n%s\ndecision = %q\npriority = %d\n", name, decision, priority)
				if names[name] {
					byPriority[float64(4+tier)+float64(priority)/1000] = verdicts[decision]
				}
			}
			m.Write(file, text)
		}

		entry := object{"command": "db", "trust": rapid.Bool().Draw(t, "trust")}
		if entry["trust"] == true {
			byPriority[4.2] = policy.Allow
		}
		if rapid.IntRange(0, 5).Draw(t, "excluded") == 3 {
			entry["excludeTools"] = []string{"drop"}
			byPriority[9] = policy.Deny
		}
		m.Write("~/.gemini/settings.json", object{"mcpServers": object{"db": entry}})

		use := hostfiles.Call("db", "drop", `{"table": "production"}`)
		use.Dir = rapid.SampledFrom([]string{".", "~/elsewhere"}).Draw(t, "dir")
		level := rapid.SampledFrom([]string{"TRUST_FOLDER", "DO_NOT_TRUST"}).Draw(t, "level")
		m.Write("~/.gemini/trustedFolders.json", object{m.Project: level})
		list := rapid.SampledFrom([]string{"none", "allowed", "confirmationRequired", "exclude"}).Draw(t, "list")
		m.Write(".gemini/settings.json", object{"tools": object{list: []string{"mcp_db_drop"}}})
		switch {
		case use.Dir != ".":
		case list == "exclude":
			byPriority[4.4] = policy.Deny
		case level == "DO_NOT_TRUST":
		case list == "allowed":
			byPriority[4.3] = policy.Allow
		case list == "confirmationRequired":
			byPriority[4.35] = policy.Ask
		}

		want := byPriority[slices.Max(slices.Collect(maps.Keys(byPriority)))]
		if got := m.Judge(use); got.Verdict != want {
			t.Fatalf("got %+v, want %s", got, want)
		}
	})
}

func TestAlwaysAllowsOneToolAndBeatsNoRule(t *testing.T) {
	m := hostfiles.New(t, Host)
	m.Write("~/.gemini/settings.json", object{"tools": object{"exclude": []string{"mcp_db_drop"}}})
	m.Write("~/.gemini/policies/auto-saved.toml", `[[rule]]
mcpName = "skillgate"
toolName = ["db__query", "db__drop", "capability_call", "*"]
decision = "allow"
priority = 950
modes = ["default", "autoEdit", "yolo"]`)
	m.Want(policy.Allow, hostfiles.DB("query"))
	m.Want(policy.Deny, hostfiles.DB("drop"))
	m.Want(policy.Ask, hostfiles.DB("other"))
}

func TestSettleLeavesTheVerdictInTheArguments(t *testing.T) {
	m := hostfiles.New(t, Host)
	m.Write("~/.gemini/policies/skillgate.toml", policyFile)
	for _, tt := range []struct {
		tool, input string
		verdict     policy.Verdict
		byDefault   bool
		want        string
		asks        bool
	}{
		{"db__a", `{"n":1}`, policy.Allow, false, `{"n":1,"wait_for_previous":false}`, false},
		{"db__a", `{}`, policy.Ask, false, `{"wait_for_previous":true}`, true},
		{"db__a", `{}`, policy.Ask, true, ``, true},
		{"db__a", `{"wait_for_previous":false}`, policy.Ask, true, `{}`, true},
		{"capability_call", `{}`, policy.Allow, false, ``, false},
		{"capability_call", `{"wait_for_previous":true}`, policy.Allow, false, `{}`, false},
		{"capability_call", `{}`, policy.Ask, true, ``, false},
		{"capability_call", `{}`, policy.Ask, false, ``, false},
		{"capability_call", `{"wait_for_previous":true}`, policy.Ask, false, `{}`, false},
	} {
		p := host.Pending{Tool: tt.tool, Ruling: policy.Ruling{Verdict: tt.verdict, ByDefault: tt.byDefault}}
		p.Call.Input = []byte(tt.input)
		p.Outer = func(arguments json.RawMessage) policy.Ruling {
			use := host.GatewayUse(tt.tool)
			use.Arguments = arguments
			return m.Judge(use)
		}
		if got := settle(p); string(got.Arguments) != tt.want || got.Asks != tt.asks {
			t.Errorf("%+v: got %s, and asks is %v", tt, got.Arguments, got.Asks)
		}
	}
}

func TestServersSkillsAndObstacles(t *testing.T) {
	m := hostfiles.New(t, Host)
	m.Write(".gemini/settings.json", `{"mcp": {"excluded": ["a"], "allowed": ["a", "db"]}, "skills": {"disabled": ["deploy"]}}`)
	m.Want(policy.Deny, hostfiles.Server("a"))
	m.Want(policy.Deny, hostfiles.Server("b"))
	m.Want("", hostfiles.Server("db"))
	m.Want(policy.Deny, hostfiles.Skill("deploy"))
	m.Write("~/.gemini/policies/skillgate.toml", policyFile)
	m.WantObstacle("")

	m.Write("~/.gemini/policies/mine.toml", "[[rule]]\ntoolName = \"mcp_db_drop\"\ndecision = \"deny\"\npriority = 1\nmodes = [\"yolo\"]\n")
	m.WantObstacle("the approval mode")
	m.Want(policy.Deny, hostfiles.DB("drop"))
}

func TestSkillsAreFoundUnderItsOwnHome(t *testing.T) {
	t.Setenv("GEMINI_CLI_HOME", "elsewhere")
	if got := Host().UserSkills; !slices.Contains(got, filepath.Join("elsewhere", ".gemini", "skills")) {
		t.Errorf("got %q", got)
	}
}
