package config

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/internal/platform/paths"
	"github.com/skillgate/skillgate/skill"
)

const (
	// FormatVersion is the newest "version" that a file may declare.
	FormatVersion = 1
	maxScopeDepth = 8
)

// A place says which folders a scope's relative paths start from.
type place struct {
	files   string // for skillPaths and envFile
	servers string // for cwd
	depth   int
}

// A scopeReader merges the scopes of one document into a Config.
type scopeReader struct {
	*document
	config *Config
}

func (c *Config) merge(path string, data []byte, at place) error {
	d, root, err := parseDocument(path, data)
	if err != nil {
		return err
	}
	if root.Value.Kind() != '{' {
		return &lineError{path, d.line(root), errors.New("the configuration must be a JSON object")}
	}
	return scopeReader{d, c}.scope(root, at)
}

// scope merges one scope and then the narrower ones in it, which so win
// wherever they stand in the file.
func (r scopeReader) scope(v hujson.Value, at place) error {
	if at.depth++; at.depth > maxScopeDepth {
		return fmt.Errorf("nests more than %d scopes", maxScopeDepth)
	}
	var hosts, projects []scope
	err := r.object(v, fields{
		"$schema":        ignore,
		"version":        checkVersion,
		"mcpServers":     func(v hujson.Value) error { return r.servers(v, at) },
		"skillPaths":     func(v hujson.Value) error { return r.skillPaths(v, at) },
		"disabledSkills": list(&r.config.DisabledSkills),
		"withholdEnv":    list(&r.config.withholdEnv),
		"alwaysOn":       list(&r.config.AlwaysOn),
		"triggers":       r.triggers,
		"guideBytes":     number(&r.config.GuideBytes),
		"maxResultBytes": number(&r.config.MaxResultBytes),
		"permissions":    r.permissions,
		"agent":          r.agent,
		"hosts":          func(v hujson.Value) error { return r.hostScopes(v, at, &hosts) },
		"projects":       func(v hujson.Value) error { return r.projectScopes(v, at, &projects) },
	}, r.unknownInScope)
	if err != nil {
		return err
	}

	slices.SortStableFunc(projects, func(a, b scope) int { return len(a.at.files) - len(b.at.files) })
	for _, inner := range append(hosts, projects...) {
		if err := r.scope(inner.value, inner.at); err != nil {
			if _, placed := errors.AsType[*lineError](err); !placed {
				err = &lineError{r.path, r.line(inner.value), fmt.Errorf("this scope %w", err)}
			}
			return err
		}
	}
	return nil
}

// A scope is an object of settings that applies here.
type scope struct {
	value hujson.Value
	at    place
}

func (r scopeReader) hostScopes(v hujson.Value, at place, found *[]scope) error {
	return r.members(v, func(host string, v hujson.Value) error {
		if host = strings.ToLower(host); !slices.Contains(r.config.hosts, host) {
			return fmt.Errorf("is not a host: use one of %s", strings.Join(r.config.hosts, ", "))
		}
		if host == r.config.Host {
			*found = append(*found, scope{v, at})
		} else if !slices.Contains(r.config.OtherHosts, host) {
			r.config.OtherHosts = append(r.config.OtherHosts, host)
		}
		return nil
	})
}

func (r scopeReader) projectScopes(v hujson.Value, at place, found *[]scope) error {
	return r.members(v, func(path string, v hujson.Value) error {
		path, err := new(expander).expand(path)
		if err != nil {
			return err
		}
		if dir := absolute(at.files, path); paths.Inside(dir, "", r.config.Dir) {
			*found = append(*found, scope{v, place{dir, at.servers, at.depth}})
		}
		return nil
	})
}

func checkVersion(v hujson.Value) error {
	var version int
	if err := number(&version)(v); err != nil {
		return err
	}
	if version > FormatVersion {
		return fmt.Errorf("is %d, which needs a newer skillgate", version)
	}
	return nil
}

func (r scopeReader) skillPaths(v hujson.Value, at place) error {
	var paths []string
	if err := list(&paths)(v); err != nil {
		return err
	}
	for _, typed := range paths {
		path, err := new(expander).expand(typed)
		if err == nil {
			path = absolute(at.files, path)
			r.config.skillPaths = append(r.config.skillPaths, path)
			if at.depth == 1 { // a host or a project need not have the folder yet
				_, err = os.Stat(path)
			}
		}
		if err != nil {
			r.warn(v, fmt.Sprintf("skillPaths: %v", err), "correct the path, or take it out")
		}
	}
	return nil
}

func (r scopeReader) triggers(v hujson.Value) error {
	return r.members(v, func(name string, v hujson.Value) error {
		if r.config.Triggers == nil {
			r.config.Triggers = map[string][]string{}
		}
		phrases := r.config.Triggers[name]
		err := list(&phrases)(v)
		r.config.Triggers[name] = phrases
		return err
	})
}

func (r scopeReader) permissions(v hujson.Value) error {
	var rules policy.Rules
	var fallback string
	err := r.object(v, fields{
		"allow":      list(&rules.Allow),
		"ask":        list(&rules.Ask),
		"deny":       list(&rules.Deny),
		"native":     list(&r.config.NativeOnly),
		"trustHints": boolean(&r.config.TrustHints),
		"default":    text(&fallback),
	}, func(string, hujson.Value) error {
		// A misspelt "deny" must not allow what it names.
		return errors.New("is not one of allow, ask, deny, default, native and trustHints")
	})
	if err != nil {
		return err
	}
	rules.Default = policy.Verdict(strings.ToLower(strings.TrimSpace(fallback)))
	if err := rules.Validate(); err != nil {
		return fmt.Errorf("is invalid: %w", err)
	}
	r.config.Permissions = r.config.Permissions.Merge(rules)
	return nil
}

func (r scopeReader) agent(v hujson.Value) error {
	a := &r.config.Agent
	expanded := func(dst *string) setter {
		return func(v hujson.Value) (err error) {
			if err = text(dst)(v); err != nil {
				return err
			}
			// The text stays as typed, so that only the agent fails on it.
			if value, err := new(expander).expand(*dst); err != nil {
				r.warn(v, "agent: "+err.Error(), unsetRemedy)
			} else {
				*dst = value
			}
			return nil
		}
	}
	return r.object(v, fields{
		"provider":     expanded(&a.Provider),
		"baseURL":      expanded(&a.BaseURL),
		"apiKeyEnv":    text(&a.APIKeyEnv),
		"model":        expanded(&a.Model),
		"models":       r.table(&a.Models),
		"maxSteps":     number(&a.MaxSteps),
		"maxTokens":    number(&a.MaxTokens),
		"searxng":      expanded(&a.SearXNG),
		"allowPrivate": boolean(&a.AllowPrivate),
	}, r.unknown)
}

// unknownInScope refuses rules that stand in the wrong place, since ignoring
// them would allow what the user meant to forbid.
func (r scopeReader) unknownInScope(key string, v hujson.Value) error {
	isRule := func(key string) bool { return sameKey(key, "deny") || sameKey(key, "ask") || sameKey(key, "default") }
	misplaced := isRule(key)
	_ = r.members(v, func(key string, _ hujson.Value) error {
		misplaced = misplaced || isRule(key)
		return nil
	})
	if misplaced {
		return errors.New(`is not a setting: rules go under "permissions"`)
	}
	return r.unknown(key, v)
}

func (r scopeReader) unknown(key string, v hujson.Value) error {
	r.warn(v, fmt.Sprintf("unknown key %q is ignored", key), "check its spelling in docs/configuration.md")
	return nil
}

func (r scopeReader) warn(v hujson.Value, message, remedy string) {
	r.config.Problems = append(r.config.Problems, skill.Problem{Path: r.path, Line: r.line(v), Severity: skill.Warning, Message: message, Remedy: remedy})
}
