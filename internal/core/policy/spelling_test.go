package policy

import (
	"slices"
	"testing"
)

func dbTool(name string) Use { return Use{Tool: "db__" + name, Server: "db", ServerTool: name} }

func TestPlainSpellingsHoldBackAndAllowNothing(t *testing.T) {
	for rule, holds := range map[string]bool{
		"db": true, "DB": true, "db.drop": true, "db_drop": true, "db:drop": true, "db.*": true, "mcp_db_drop": true,
		"mcp__skillgate__db__drop": true, "mcp__skillgate__db__*": true, "mcp_skillgate_db__drop": true, "skillgate_db__drop": true,
		"drop": false, "d": false, "db.query": false, "db_drop_all": false, "dbx.drop": false,
	} {
		if got := (Rules{Deny: []string{rule}}).Decide(dbTool("drop")); (got == Deny) != holds {
			t.Errorf("deny %s: got %q", rule, got)
		}
		if got := (Rules{Allow: []string{rule}}).Decide(dbTool("drop")); got != "" {
			t.Errorf("allow %s: got %q", rule, got)
		}
	}
}

func TestOnlyARuleForAllOfAServersToolsHidesIt(t *testing.T) {
	for rule, hides := range map[string]bool{"db": true, "db.*": true, "db_*": true, "db.drop": false, "db_d*": false} {
		if got := (Rules{Deny: []string{rule}}).Hides(dbTool("")); got != hides {
			t.Errorf("%s: got %v", rule, got)
		}
	}
	if (Rules{Deny: []string{"Bash"}}).Hides(Use{Tool: "bash__run", Server: "bash", ServerTool: "run"}) {
		t.Error("a rule for the shell hid a server of its name")
	}
}

func TestUnmatchedFindsTheRulesThatHoldNothingBack(t *testing.T) {
	rules := Rules{Deny: []string{"db.drop", "db__dorp", "Read(.env)"}, Ask: []string{"drop"}, Allow: []string{"gone__*"}}
	if got := rules.Unmatched([]Use{dbTool("drop")}); !slices.Equal(got, []string{"db__dorp", "drop"}) {
		t.Errorf("got %q", got)
	}
}
