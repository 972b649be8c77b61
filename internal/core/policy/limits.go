package policy

import (
	"fmt"
	"slices"
	"strings"
)

// Limits are the restrictions of the active skills. A use must satisfy every
// one of them. The zero value restricts nothing, and a JSON round trip loses nothing.
type Limits struct {
	Skills []Limit `json:"skills,omitempty"`
}

// A Limit is one skill's restriction.
type Limit struct {
	Skill      string   `json:"skill"`
	Allowed    []string `json:"allowed"` // nil allows everything, and empty nothing
	Disallowed []string `json:"disallowed,omitempty"`
}

// With returns the limits narrowed by one more skill. It leaves l as it was.
func (l Limits) With(skill string, allowed, disallowed []string) Limits {
	if allowed == nil && len(disallowed) == 0 {
		return l
	}
	return Limits{append(slices.Clip(l.Skills), Limit{skill, allowed, disallowed})}
}

// Empty reports whether nothing is restricted.
func (l Limits) Empty() bool { return len(l.Skills) == 0 }

// Offers reports whether the tool is worth showing to the model: some use of it
// may pass Check.
func (l Limits) Offers(u Use) bool {
	return !slices.ContainsFunc(l.Skills, func(s Limit) bool { return !s.offers(u) })
}

// Check returns an error, worded for the model, if a skill forbids the use.
func (l Limits) Check(u Use) error {
	for _, s := range l.Skills {
		if parseAll(s.Disallowed).touch(u) {
			return s.refuse(u, "it withholds "+strings.Join(s.Disallowed, ", "))
		}
		if s.Allowed == nil || s.offers(u) && Grants(s.Allowed, u) {
			continue
		}
		if len(s.Allowed) == 0 {
			return s.refuse(u, "it allows no tools")
		}
		return s.refuse(u, "it allows only "+strings.Join(s.Allowed, ", "))
	}
	return nil
}

func (s Limit) offers(u Use) bool {
	if parseAll(s.Disallowed).touchAll(u) {
		return false
	}
	return s.Allowed == nil || slices.ContainsFunc(parseAll(s.Allowed), func(p pattern) bool {
		return p.err == nil && p.names(u, false)
	})
}

func (s Limit) refuse(u Use, why string) error {
	what := u.Tool
	if s.offers(u) {
		what = "this use of " + what
	}
	return fmt.Errorf("%s is not allowed while the skill %s is active: %s", what, s.Skill, why)
}
