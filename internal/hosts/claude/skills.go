package claude

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/core/catalog"
	"github.com/skillgate/skillgate/internal/core/gateway"
	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/hosts/host"
	"github.com/skillgate/skillgate/skill"
)

const userOnly = "user-invocable-only"

func skillFolders(dir string) []string {
	return append(host.InProject(dir, ".claude/skills"), filepath.Join(folder(), "skills"))
}

func expandsSkill(dir string, invoked gateway.Invocation) bool {
	return invoked.Slash && hasSkill(dir, invoked.Skill)
}

func hasSkill(dir string, s *skill.Skill) bool {
	return host.IsPluginsIn(folder(), s) || s.Dir != "" && host.HasSkill(skillFolders(dir), s.Alias)
}

func listsSkill(dir string, e catalog.Entry) bool {
	if !hasSkill(dir, e.Skill) {
		return false
	}
	visibility, _ := readRules(dir).visibility([]string{e.Name, e.Skill.Alias})
	return e.Skill.Plugin != "" || visibility != "off" && visibility != userOnly
}

// visibility returns what skillOverrides says of a skill, and the file that says it.
func (r *rules) visibility(names []string) (string, *host.File) {
	for _, overrides := range slices.Backward(r.overrides) {
		for _, name := range names {
			if value := overrides.byName[name]; value != "" {
				return value, overrides.file
			}
		}
	}
	return "on", nil
}

// skillOverrides are one file's.
type skillOverrides struct {
	file   *host.File
	byName map[string]string
}

func (r *rules) readOverrides() {
	keepsNames := false
	for _, f := range r.layers {
		overrides := skillOverrides{f, map[string]string{}}
		for _, member := range wire.ParseObject(f.Get("skillOverrides")) {
			value := wire.Text(member.Value)
			overrides.byName[member.Key] = value
			keepsNames = keepsNames || f == r.user && value == "name-only"
		}
		r.overrides = append(r.overrides, overrides)
	}
	r.setupHidSkills = !keepsNames && r.user.Get("permissions", "allow").Holds(toolPrefix+"*")
}

func (r *rules) judgeSkill(use policy.Use) policy.Ruling {
	names := host.SkillNames(use)
	visibility, f := r.visibility(names)
	if visibility == "off" || visibility == userOnly && (f != r.user || !r.setupHidSkills) {
		return f.Ruling(policy.Deny, "skillOverrides: "+visibility, "skillOverrides", use.Skill)
	}
	return r.first(func(p permission) bool {
		// What follows the name stands for the skill's arguments.
		glob := strings.TrimSuffix(strings.TrimSuffix(strings.TrimPrefix(p.detail, "/"), " *"), ":*")
		isNamed := slices.ContainsFunc(names, func(name string) bool {
			return policy.Matches(glob, name) || policy.Matches(p.detail, name)
		})
		return policy.Matches(p.tool, "Skill") && (p.detail == "" || isNamed)
	})
}
