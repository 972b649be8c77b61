package hosts

import (
	"slices"
	"strings"
	"sync"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/core/catalog"
	"github.com/skillgate/skillgate/internal/core/gateway"
	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/internal/hosts/host"
	"github.com/skillgate/skillgate/internal/hosts/setup"
	"github.com/skillgate/skillgate/skill"
)

// Load reads the configuration, with all that the hosts add to it.
func Load(o config.Options) (*config.Config, error) {
	all := All()
	o.Hosts = nil
	for _, h := range all {
		o.Hosts = append(o.Hosts, config.Host{
			Name:                h.Name,
			UserSkills:          h.UserSkills,
			ProjectSkills:       h.ProjectSkills,
			SharedProjectSkills: h.SharedProjectSkills,
		})
	}
	c, err := config.Load(o)
	if err != nil {
		return nil, err
	}
	for _, h := range all {
		if h.Plugins != nil && len(o.SkillDirs) == 0 {
			h.Plugins(c)
		}
		if h.Name == c.Host {
			adapt(c, h, o)
		}
	}
	return c, nil
}

// adapt makes a configuration follow its own host.
func adapt(c *config.Config, h host.Host, o config.Options) {
	if h.Servers != nil && o.File == "" {
		h.Servers(c)
	}
	if h.UserSkillsWin {
		putUserSkillsFirst(c, h)
	}
	if h.Rules == nil {
		return
	}
	if rules, ok := h.Rules(c.Dir).(interface{ Unreadable() []*host.File }); ok {
		for _, f := range rules.Unreadable() {
			c.Problems = append(c.Problems, skill.Problem{
				Path: f.Path, Severity: skill.Error, Message: strings.TrimPrefix(f.Err.Error(), f.Path+": "),
				Remedy: "mend it; until then no tool runs unasked, since it may hold rules of " + h.Title + "'s",
			})
		}
	}
}

// putUserSkillsFirst moves the host's folder of the user's skills before those that it reads in a project.
func putUserSkillsFirst(c *config.Config, h host.Host) {
	user := slices.IndexFunc(c.SkillRoots, func(root config.Root) bool { return slices.Contains(h.UserSkills, root.Path) })
	project := slices.IndexFunc(c.SkillRoots, func(root config.Root) bool {
		return slices.Contains(host.InProject(c.Dir, h.SharedProjectSkills...), root.Path)
	})
	if project >= 0 && user > project {
		root := c.SkillRoots[user]
		c.SkillRoots = slices.Insert(slices.Delete(c.SkillRoots, user, user+1), project, root)
	}
}

// Open opens a gateway that follows the host which the options name, if they name one.
func Open(o gateway.Options) (*gateway.Gateway, error) {
	o.Load = Load
	if h, ok := Named(o.Config.Host); ok && o.Host == nil {
		o.Host = func(c *config.Config) gateway.Host { return unlessAbsent(h, ForCore(h, c)) }
	}
	return gateway.Open(o)
}

// unlessAbsent leaves out the default of a host of which the machine has no
// trace, as on a team's server that names it only for its scope.
func unlessAbsent(h host.Host, core gateway.Host) gateway.Host {
	installer, ok := h.Setup.(setup.Installer)
	rules := core.Rules
	if !ok || rules == nil {
		return core
	}
	core.Rules = func(dir, mode string) func(policy.Use) policy.Ruling {
		judge := rules(dir, mode)
		isAbsent := sync.OnceValue(func() bool {
			signs, _ := installer.Signs()
			return !slices.ContainsFunc(signs, setup.Exists)
		})
		return func(use policy.Use) policy.Ruling {
			ruling := judge(use)
			// Only the host itself reports a mode.
			if ruling.Verdict == policy.Ask && ruling.ByDefault && mode == "" && isAbsent() {
				return policy.Ruling{}
			}
			return ruling
		}
	}
	return core
}

// ForCore returns the little that the core knows of a host.
func ForCore(h host.Host, c *config.Config) gateway.Host {
	core := gateway.Host{AsksByName: h.AsksByName, GuideLimit: h.GuideLimit, NameLimit: h.NameLimit, DropsGuide: h.DropsGuide}
	if h.Rules != nil {
		core.Rules = func(dir, _ string) func(policy.Use) policy.Ruling { return h.Rules(dir).Judge }
	}
	if h.ListsSkill != nil {
		core.ListsSkill = func(e catalog.Entry) bool { return h.ListsSkill(c.Dir, e) }
	}
	core.Cost = setup.Cost(h, c.Dir, core.ListsSkill)
	return core
}
