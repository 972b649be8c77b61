package catalog

import (
	"errors"
	"slices"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/skill"
)

// Load reads whole a skill that is on disk or built in.
func (e Entry) Load() (*skill.Skill, error) {
	if e.Source == config.Builtin {
		builtin := skill.Builtin()
		return builtin[slices.IndexFunc(builtin, func(s *skill.Skill) bool { return s.Name == e.Name })], nil
	}
	return e.named(skill.Load(e.Skill.Path))
}

// Parse reads whole a skill whose file its server has sent.
func (e Entry) Parse(file []byte) (*skill.Skill, error) {
	return e.named(skill.Parse(e.Skill.Path, file))
}

func (e Entry) named(s *skill.Skill, problems []skill.Problem) (*skill.Skill, error) {
	if s == nil {
		var errs []error
		for _, p := range problems {
			errs = append(errs, errors.New(p.String()))
		}
		return nil, errors.Join(errs...)
	}
	s.Name = e.Name
	s.Plugin, s.PluginRoot = e.Skill.Plugin, e.Skill.PluginRoot
	return s, nil
}
