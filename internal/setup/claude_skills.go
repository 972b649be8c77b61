package setup

import (
	"strings"

	"github.com/skillgate/skillgate/internal/edit"
	"github.com/skillgate/skillgate/skill"
)

const hiddenFromModel = "user-invocable-only"

// hideSkills takes skills out of the index one by one, which keeps their slash commands.
func (c *claude) hideSkills(p *planner) {
	var skills []*skill.Skill
	var stay []string
	overrides := map[string]string{}
	for _, s := range p.skillsIn([]string{p.host.Path("skills")}, ".claude/skills") {
		switch {
		case len(s.NeedsHost) > 0:
			stay = append(stay, s.Name)
		case s.ModelInvocable && c.settings.Get("skillOverrides", s.Alias) == nil:
			skills, overrides[s.Alias], overrides[s.Name] = append(skills, s), hiddenFromModel, hiddenFromModel
		}
	}
	p.hideIndex(skills, func() {
		p.disableSkills("", stay...)
		for _, f := range c.layers {
			p.disableSkills(f.project, c.withheldSkills(p, f)...)
		}
		c.settings.Add(edit.Path{"skillOverrides"}, overrides)
	})
	if len(stay) > 0 {
		p.inEffect("these skills use Claude Code's own features and stay in its index: " + strings.Join(stay, ", "))
	}
}

// withheldSkills returns the skills that a layer keeps the model from loading freely.
func (*claude) withheldSkills(p *planner, f *file) []string {
	var names []string
	overrides := edit.Value[map[string]string](f.Doc, "skillOverrides")
	for _, name := range sortedKeys(overrides) {
		if overrides[name] == "off" || overrides[name] == hiddenFromModel && p.userChose(f, edit.Path{"skillOverrides"}, name) {
			names = append(names, name)
		}
	}
	for _, rule := range append(f.list("permissions", "deny"), f.list("permissions", "ask")...) {
		if name, ok := strings.CutPrefix(rule, "Skill("); ok {
			names = append(names, strings.TrimSuffix(strings.TrimSuffix(strings.TrimSuffix(name, ")"), " *"), ":*"))
		} else if rule == "Skill" {
			names = append(names, "*")
		}
	}
	return names
}
