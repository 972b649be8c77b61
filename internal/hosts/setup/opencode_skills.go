package setup

import (
	_ "embed"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/core/gateway"
	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/internal/format/edit"
	"github.com/skillgate/skillgate/internal/format/wire"
)

func (o *opencode) hideSkills(p *planner) {
	user := o.scope("")
	verdict := permissions(user).of("skill")
	// An index cannot be replaced if it has skills that the gateway would not offer.
	irreplaceable := verdict == policy.Ask || slices.ContainsFunc(o.layers, bringsOwnSkills)
	p.changedBy(func() {
		if o.config.Keys("permission", "skill") == nil && (verdict == policy.Ask || verdict == policy.Deny && p.userChose(o.config, edit.Path{"permission", "skill"})) {
			p.disableSkills("", "*")
		}
		for _, f := range o.layers {
			irreplaceable = !o.keepSkillRules(p, f) || irreplaceable
		}
	})
	if irreplaceable {
		p.inEffect("OpenCode keeps its skill index, since its settings choose among skills or bring their own")
		return
	}
	folders := []string{p.host.Path("skills"), p.host.Path("skill")}
	p.hideIndex(p.skillsIn(folders, ".agents/skills", ".claude/skills", ".opencode/skills", ".opencode/skill"), func() {
		for _, f := range user {
			p.reachSkills(f.list("skills", "paths")...)
		}
		if verdict != policy.Deny {
			permit(o.config, "skill", policy.Deny)
		}
	})
}

// bringsOwnSkills reports whether a file adds skills from the network, or by a path that depends on the project.
func bringsOwnSkills(f *file) bool {
	return f.Get("skills", "urls") != nil || slices.ContainsFunc(f.list("skills", "paths"), func(path string) bool {
		return f.project != "" || !filepath.IsAbs(path) && !strings.HasPrefix(path, "~")
	})
}

// keepSkillRules keeps the gateway from loading what a file denies or asks
// about. It reports whether all that the file lets through is still on offer.
func (*opencode) keepSkillRules(p *planner, f *file) bool {
	for _, agent := range f.Keys("agent") {
		for _, r := range permissions([]*file{f}, "agent", agent) {
			if r.tools == "skill" && r.verdict != policy.Allow && f.project == "" {
				f.Add(edit.Path{"agent", agent, "permission"}, settings{{p.host.ToolPrefix + gateway.SkillShow, r.verdict}})
			}
		}
	}
	var patterns rules
	value := f.Get("permission", "skill")
	if verdict := wire.Text(value); verdict != "" && f.project != "" {
		patterns = rules{{"*", policy.Verdict(verdict)}}
	}
	for _, member := range slices.Backward(wire.ParseObject(value)) {
		patterns = append(patterns, rule{member.Key, policy.Verdict(wire.Text(member.Value))})
	}
	asks := false
	for _, r := range patterns {
		if asks = asks || r.verdict == policy.Ask; r.verdict != policy.Allow {
			p.disableSkills(f.project, r.tools)
		}
	}
	return !asks && !patterns.haveExceptions()
}
