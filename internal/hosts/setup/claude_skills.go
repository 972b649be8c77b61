package setup

import (
	"path/filepath"
	"strings"

	"github.com/skillgate/skillgate/internal/format/edit"
	"github.com/skillgate/skillgate/skill"
)

const hiddenFromModel = "user-invocable-only"

// hideSkills takes skills out of the index one by one, which keeps their slash commands.
func (c *claude) hideSkills(p *planner) {
	var hidden, kept []*skill.Skill
	overrides := map[string]string{}
	for _, s := range p.skillsIn([]string{p.host.Path("skills")}, ".claude/skills") {
		switch {
		case len(s.NeedsHost) > 0:
			kept = append(kept, s)
		case s.ModelInvocable && c.settings.Get("skillOverrides", s.Alias) == nil:
			hidden, overrides[s.Alias], overrides[s.Name] = append(hidden, s), hiddenFromModel, hiddenFromModel
		}
	}
	var names []string
	p.hideIndex(hidden, func() {
		for _, s := range kept {
			c.leaveToHost(p, s)
			names = append(names, s.Name)
		}
		for _, f := range c.layers {
			p.disableSkills(f.project, c.withheldSkills(p, f)...)
		}
		c.settings.Add(edit.Path{"skillOverrides"}, overrides)
	})
	if len(names) > 0 {
		p.inEffect("these skills use Claude Code's own features and stay in its index: " + strings.Join(names, ", "))
	}
}

// leaveToHost takes a skill from the gateway, and puts it back in the index if an earlier run hid it.
func (c *claude) leaveToHost(p *planner, s *skill.Skill) {
	scope := ""
	for _, project := range p.projects() {
		if strings.HasPrefix(s.Dir, project+string(filepath.Separator)) {
			scope = project
		}
	}
	p.disableSkills(scope, s.Name)
	overrides := edit.Path{"skillOverrides"}
	for _, name := range []string{s.Name, s.Alias} {
		if c.settings.text(overrides.To(name)...) == hiddenFromModel && p.wrote(c.settings, overrides, name) {
			c.settings.Remove(overrides.To(name))
		}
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
