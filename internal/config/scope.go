package config

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/skillgate/skillgate/internal/format/edit"
	"github.com/skillgate/skillgate/internal/platform/paths"
	"github.com/skillgate/skillgate/skill"
)

const (
	// FormatVersion is the newest "version" that a file may declare.
	FormatVersion = 1
	maxScopeDepth = 8
)

// A place says where a scope stands, and what follows from that.
type place struct {
	path       edit.Path // the keys that lead to it
	files      string    // the folder that skillPaths and envFile start from
	servers    string    // the folder that cwd starts from
	projectDir string    // the value of ${projectDir}
	entry      Entry     // of a server in it, but for the name
	inProject  bool
	remembered bool // it comes from the trust record, so it has no lines
}

// A scope is an object of settings that applies here.
type scope struct {
	*document
	value  hujson.Value
	at     place
	config *Config // what it is merged into
}

func (c *Config) merge(path string, data []byte, at place) error {
	d, root, err := parseDocument(path, data)
	if err != nil {
		return err
	}
	return scope{d, root, at, c}.merge()
}

// mergeUserScopes comes after every file, so that no project undoes what was settled for a person.
func (c *Config) mergeUserScopes() error {
	for len(c.userScopes) > 0 {
		next := c.userScopes[0]
		c.userScopes = c.userScopes[1:]
		if err := next.merge(); err != nil {
			return err
		}
	}
	slices.Sort(c.Users)
	c.Users = slices.Compact(c.Users)
	return nil
}

// innerScopes are those inside a scope that apply here.
type innerScopes struct{ hosts, projects []scope }

// merge merges the scope and then the narrower ones in it, which so win
// wherever they stand in the file.
func (r scope) merge() error {
	var inner innerScopes
	if err := r.read(r.settings(&inner)); err != nil {
		return err
	}
	slices.SortStableFunc(inner.projects, func(a, b scope) int { return len(a.at.files) - len(b.at.files) })
	for _, narrower := range slices.Concat(inner.hosts, inner.projects) {
		if err := narrower.merge(); err != nil {
			return err
		}
	}
	return nil
}

// read stores the scope's own settings. Its error has a line.
func (r scope) read(settings fields) error {
	if depth := len(r.at.path) / 2; depth >= maxScopeDepth {
		return &lineError{r.path, r.line(r.value), fmt.Errorf("more than %d scopes are nested", maxScopeDepth)}
	}
	if kind := r.value.Value.Kind(); kind != '{' && kind != 'n' {
		return &lineError{r.path, r.line(r.value), errors.New("the settings must be a JSON object")}
	}
	return r.object(r.value, settings, r.unknownInScope)
}

func (r scope) settings(inner *innerScopes) fields {
	c := r.config
	return fields{
		"$schema":        ignore,
		"version":        checkVersion,
		"mcpServers":     r.servers,
		"onlyServers":    onlyList(&c.onlyServers),
		"withholdEnv":    list(&c.withholdEnv),
		"skillPaths":     r.skillPaths,
		"disabledSkills": list(&c.DisabledSkills),
		"onlySkills":     onlyList(&c.OnlySkills),
		"alwaysOn":       list(&c.AlwaysOn),
		"triggers":       r.triggers,
		"guideBytes":     number(&c.GuideBytes),
		"maxResultBytes": number(&c.MaxResultBytes),
		"recordUsage":    boolean(&c.RecordUsage),
		"permissions":    r.permissions,
		"agent":          func(v hujson.Value) error { return r.object(v, r.agentSettings(), r.unknown) },
		"hosts":          func(v hujson.Value) error { return r.hostScopes(v, &inner.hosts) },
		"projects":       func(v hujson.Value) error { return r.projectScopes(v, &inner.projects) },
		"users":          r.userScopes,
	}
}

// inside returns the scope that two more keys lead to.
func (r scope) inside(kind, name string, v hujson.Value) scope {
	r.value = v
	r.at.path = r.at.path.To(kind, name)
	return r
}

func (r scope) hostScopes(v hujson.Value, found *[]scope) error {
	c := r.config
	return r.members(v, func(typed string, v hujson.Value) error {
		if err := c.checkHost(typed); err != nil {
			return err
		}
		switch host := strings.ToLower(typed); {
		case host == c.Host:
			own := r.inside("hosts", typed, v)
			own.at.entry.Host = host
			*found = append(*found, own)
		case !slices.Contains(c.OtherHosts, host):
			c.OtherHosts = append(c.OtherHosts, host)
		}
		return nil
	})
}

func (c *Config) checkHost(typed string) error {
	if !slices.Contains(c.hosts, strings.ToLower(typed)) {
		return fmt.Errorf("is not a host: use one of %s", strings.Join(c.hosts, ", "))
	}
	return nil
}

func (r scope) projectScopes(v hujson.Value, found *[]scope) error {
	return r.members(v, func(typed string, v hujson.Value) error {
		path, err := r.expander().expand(typed)
		if err != nil {
			return err
		}
		dir := absolute(r.at.files, path)
		if r.config.worksIn(dir) {
			project := r.inside("projects", typed, v)
			project.at.files = dir
			project.at.projectDir = r.config.checkout.inWorktree(dir)
			project.at.entry.Project = dir
			*found = append(*found, project)
		}
		return nil
	})
}

// worksIn reports whether the working folder is in dir, or in a worktree's copy of it.
func (c *Config) worksIn(dir string) bool {
	twin, isWorktree := c.checkout.inMain(c.Dir)
	return paths.Inside(dir, "", c.Dir) || isWorktree && paths.Inside(dir, "", twin)
}

func (r scope) userScopes(v hujson.Value) error {
	if r.at.inProject {
		return errors.New("belongs in the gateway's own configuration, not in a project's")
	}
	c := r.config
	// One person's credentials must not reach another's server through the environment.
	c.withholdEnv = append(c.withholdEnv, privateVariablesIn(string(r.text[v.StartOffset:v.EndOffset]))...)
	return r.members(v, func(name string, v hujson.Value) error {
		c.Users = append(c.Users, name)
		// In any letter case, since a scope that is missed gives its holder everything.
		if c.User != "" && strings.EqualFold(name, c.User) {
			own := r.inside("users", name, v)
			own.at.entry.User = strings.ToLower(name)
			c.userScopes = append(c.userScopes, own)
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

func (r scope) skillPaths(v hujson.Value) error {
	var paths []string
	if err := list(&paths)(v); err != nil {
		return err
	}
	for _, typed := range paths {
		path, err := r.expander().expand(typed)
		if err == nil {
			path = absolute(r.at.files, path)
			r.config.skillPaths = append(r.config.skillPaths, path)
			if len(r.at.path) == 0 { // a host or a project need not have the folder yet
				_, err = os.Stat(path)
			}
		}
		if err != nil {
			r.warn(v, fmt.Sprintf("skillPaths: %v", err), "correct the path, or take it out")
		}
	}
	return nil
}

func (r scope) triggers(v hujson.Value) error {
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

func (r scope) agentSettings() fields {
	a := &r.config.Agent
	return fields{
		"provider":     r.agentText(&a.Provider),
		"baseURL":      r.agentText(&a.BaseURL),
		"apiKeyEnv":    text(&a.APIKeyEnv),
		"model":        r.agentText(&a.Model),
		"models":       r.table(&a.Models),
		"maxSteps":     number(&a.MaxSteps),
		"maxTokens":    number(&a.MaxTokens),
		"searxng":      r.agentText(&a.SearXNG),
		"allowPrivate": boolean(&a.AllowPrivate),
	}
}

// agentText reads a text with variables. If one is unset the text stays as
// typed, so that only the agent fails on it.
func (r scope) agentText(dst *string) setter {
	return func(v hujson.Value) error {
		if err := text(dst)(v); err != nil {
			return err
		}
		expanded, err := r.expander().expand(*dst)
		if err != nil {
			r.warn(v, "agent: "+err.Error(), unsetRemedy)
			return nil
		}
		*dst = expanded
		return nil
	}
}

// unknownInScope refuses rules that stand in the wrong place, since ignoring
// them would allow what the user meant to forbid.
func (r scope) unknownInScope(key string, v hujson.Value) error {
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

func (r scope) unknown(key string, v hujson.Value) error {
	r.warn(v, fmt.Sprintf("unknown key %q is ignored", key), "check its spelling in docs/configuration.md")
	return nil
}

func (r scope) warn(v hujson.Value, message, remedy string) {
	r.config.Problems = append(r.config.Problems, skill.Problem{Path: r.path, Line: r.line(v), Severity: skill.Warning, Message: message, Remedy: remedy})
}
