package gateway

import (
	"fmt"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/core/catalog"
	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/internal/core/route"
	"github.com/skillgate/skillgate/internal/format/plain"
)

func hitName(e catalog.Entry) string { return fmt.Sprintf("%s %s", e.Kind, clip(e.Name, longestName)) }

// hitLine is the compact form of an entry: its name, a tool's arguments, and as
// much of its description as the budget leaves room for.
func hitLine(e catalog.Entry, budget int) string {
	const leastDescription = 60
	line := hitName(e)
	if e.Kind == route.Tool {
		line += signature(schemaOf(e), budget-wireSize(line)-leastDescription)
	} else if from := clip(e.Server, min(40, budget-wireSize(line)-len(" (from )"))); from != "" {
		line += " (from " + from + ")"
	}
	if description := clip(e.Description, budget-wireSize(line)-len(": ")); description != "" {
		line += ": " + description
	}
	return line
}

// nextStep says how to use what was found.
func (r *Run) nextStep(found []Match) string {
	var steps []string
	has := func(test func(catalog.Entry) bool) bool {
		return slices.ContainsFunc(found, func(m Match) bool { return test(m.Entry) })
	}
	if has(r.needsOwnName) {
		steps = append(steps, "activate tools with "+Discover+", then call them by name")
	} else if has(func(e catalog.Entry) bool { return e.Kind == route.Tool }) {
		steps = append(steps, "run a tool with "+CallTool)
	}
	if has(func(e catalog.Entry) bool { return e.Kind == route.Skill && !r.g.hostLists(e) }) {
		steps = append(steps, "load a skill with "+SkillShow)
	}
	if has(r.g.hostLists) {
		steps = append(steps, "load a skill of your own list as usual")
	}
	return "Next: " + strings.Join(steps, "; ") + "."
}

// needsOwnName reports whether an entry is a tool that should not go through
// capability_call, since the host can ask about it only under its own name.
func (r *Run) needsOwnName(e catalog.Entry) bool {
	switch {
	case e.Kind != route.Tool || isResultReader(e):
		return false
	case e.NamedBy(r.g.Config().NativeOnly):
		return true
	case !r.g.host().AsksByName:
		return false
	}
	verdict, _ := r.Judge(e.Use(), e.Default(r.g.Config()))
	return verdict == policy.Ask
}

// uniqueHit gives all that is needed to use an entry at once. It activates nothing.
func (r *Run) uniqueHit(e catalog.Entry) string {
	const descriptionBudget = 600
	text := fmt.Sprintf("%s %s: %s\n", e.Kind, plain.OneLine(e.Name), clip(e.Description, descriptionBudget))
	next := r.nextStep([]Match{{Entry: e}})
	if e.Kind == route.Tool {
		return fmt.Sprintf("%sArguments: %s\n%s%s", text, schemaOf(e), next, r.brief(e.Server))
	}
	if e.Server != "" {
		text += fmt.Sprintf("From the server %s.\n", e.Server)
	}
	if e.Skill.ArgumentHint != "" {
		text += fmt.Sprintf("Arguments: %s\n", plain.OneLine(e.Skill.ArgumentHint))
	}
	return text + next
}
