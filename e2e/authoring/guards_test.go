package authoring

import (
	"slices"
	"testing"

	"github.com/skillgate/skillgate/internal/testenv"
)

// A listing is what list --json prints.
type listing struct {
	Skills []struct {
		Name, Description string
		AllowedTools      []string `json:"allowed_tools"`
		ModelInvocable    bool     `json:"model_invocable"`
	}
	Problems []struct{ Path, Severity, Message string }
}

func TestASkillNeverLoadsWithoutItsGuards(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	const header = "---\ndescription: Ships.\nallowed_tools: [Read]\ndisable-model-invocation: true\n---\nShip it.\n"
	e.Write("all/comment/SKILL.md", "<!-- generated -->\n"+header)
	e.Write("all/title.md", "# Ship\n\n"+header)
	e.Write("all/fence/SKILL.md", "```markdown\n"+header+"```\n")
	e.Write("all/slip/SKILL.md", skillFile("slip", "Ships.\nallowed_tool: [Read]"))

	var list listing
	e.JSON(&list, "list", "--skills", "all")

	if len(list.Skills) != 3 || len(list.Problems) != 1 {
		t.Fatalf("got %+v", list)
	}
	for _, s := range list.Skills {
		if !slices.Equal(s.AllowedTools, []string{"Read"}) || s.ModelInvocable {
			t.Errorf("%s has lost its guards", s.Name)
		}
	}
	testenv.Contains(t, list.Problems[0].Severity+list.Problems[0].Message, "error", `"allowed_tool"`, "did you mean allowed_tools")
}
