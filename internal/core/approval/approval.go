// Package approval remembers what users have answered "always" to. An answer is
// bound to digests of what was approved, and so ends when that changes.
package approval

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/internal/platform/store"
)

// A Subject is a tool or a skill, as it is defined now.
type Subject struct {
	Scope string // whose it is, and where it comes from
	Name  string
	Parts Parts

	// Unbound is the scope in which format 1 held a rule for the tool, without its
	// definition. The first use binds such a rule to the definition that it finds.
	Unbound string
}

// Parts holds a digest of each part of a definition, by a word that users know it by.
type Parts map[string]string

// Digest returns the digest of one part.
func Digest(content []byte) string { return fmt.Sprintf("%.16x", sha256.Sum256(content)) }

// definitions holds the approved parts, by scope and then by name.
func definitions() store.Record[map[string]map[string]Parts] {
	return store.Record[map[string]map[string]Parts]{Path: filepath.Join(config.StateDir(), "approved-definitions.json"), Version: 1}
}

// rules holds the approved uses of an agent's own tools, by scope.
func rules() store.Record[map[string][]string] {
	return store.Record[map[string][]string]{Path: filepath.Join(config.StateDir(), "approvals.json"), Version: 1}
}

// Check reports whether the subject is approved. If it was, but has changed
// since, it names the parts that differ.
func (s Subject) Check(ctx context.Context) (approved bool, changed []string, err error) {
	all, err := definitions().Read()
	if err != nil {
		return false, nil, err
	}
	parts, known := all[s.Scope][s.Name]
	if !known {
		approved, err = s.bind(ctx)
		return approved, nil, err
	}
	changed = s.Parts.Differences(parts)
	return len(changed) == 0, changed, nil
}

// Differences names the parts that are not the same in both, in order.
func (p Parts) Differences(other Parts) []string {
	names := slices.Concat(slices.Collect(maps.Keys(p)), slices.Collect(maps.Keys(other)))
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return p[name] == other[name] })
}

func (s Subject) bind(ctx context.Context) (bound bool, err error) {
	all, err := rules().Read()
	if err != nil || !slices.Contains(all[s.Unbound], s.Name) {
		return false, err
	}
	if err := s.Remember(ctx); err != nil {
		return false, err
	}
	return true, rules().Update(ctx, func(all *map[string][]string) error {
		(*all)[s.Unbound] = slices.DeleteFunc((*all)[s.Unbound], func(rule string) bool { return rule == s.Name })
		return nil
	})
}

// Remember approves the subject as it is now.
func (s Subject) Remember(ctx context.Context) error {
	return definitions().Update(ctx, func(all *map[string]map[string]Parts) error {
		if *all == nil {
			*all = map[string]map[string]Parts{}
		}
		if (*all)[s.Scope] == nil {
			(*all)[s.Scope] = map[string]Parts{}
		}
		(*all)[s.Scope][s.Name] = s.Parts
		return nil
	})
}

// Definitions returns all that is approved, by scope and then by name.
func Definitions() (map[string]map[string]Parts, error) { return definitions().Read() }

// A Use is one use of a tool that has no definition to bind to, such as a command line.
type Use struct {
	Scope string
	policy.Use
}

// Check reports whether a remembered rule covers the use.
func (u Use) Check(context.Context) (approved bool, changed []string, err error) {
	all, err := rules().Read()
	return policy.Grants(all[u.Scope], u.Use), nil, err
}

// Remember approves the use from now on, if a rule can describe it without allowing much else.
func (u Use) Remember(ctx context.Context) error {
	rule := policy.RuleFor(u.Use)
	if rule == "" {
		return nil
	}
	return rules().Update(ctx, func(all *map[string][]string) error {
		if *all == nil {
			*all = map[string][]string{}
		}
		if !slices.Contains((*all)[u.Scope], rule) {
			(*all)[u.Scope] = append((*all)[u.Scope], rule)
		}
		return nil
	})
}
