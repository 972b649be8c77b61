package hosts

import (
	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/core/gateway"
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
	}
	return c, nil
}

// Open opens a gateway that follows the host which the options name, if they name one.
func Open(o gateway.Options) (*gateway.Gateway, error) {
	o.Load = Load
	return gateway.Open(o)
}
