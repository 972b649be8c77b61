// Package config finds and merges the user's and the project's configuration,
// and knows where Skillgate keeps its files.
package config

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/internal/platform/stamp"
	"github.com/skillgate/skillgate/internal/platform/store"
	"github.com/skillgate/skillgate/skill"
)

// Options choose which configuration applies. The zero value is what a user
// gets in the working folder.
type Options struct {
	Dir       string   // the working folder
	File      string   // read this file alone
	Host      string   // add this host's scope
	Hosts     []Host   // every host that there is
	User      string   // add this token holder's scope
	SkillDirs []string // these folders alone hold skills
	// ExtraSkillDirs come before all other folders, unless they lie in one.
	ExtraSkillDirs []string
}

const (
	defaultGuideBytes     = 9000
	defaultMaxResultBytes = 40_000
)

// A Config is every scope that applies, merged and with variables expanded.
type Config struct {
	Dir        string   // the working folder, absolute
	Project    string   // the repository's root, or else Dir
	Host       string   // whose scope was added
	User       string   // whose scope was added
	OtherHosts []string // those whose scopes were passed over
	Files      []string // where configuration was looked for
	// Stamps are of every file that shaped the configuration, or would if it were
	// there. A gateway loads the configuration again when one no longer holds.
	Stamps   []stamp.Stamp
	Trust    Trust
	Problems []skill.Problem

	Servers        map[string]Server
	SkillRoots     []Root // in order of precedence
	BuiltinSkills  bool
	DisabledSkills []string
	AlwaysOn       []string
	Triggers       map[string][]string // more phrases for a skill or tool, by its name
	GuideBytes     int                 // the room for names in the guide
	MaxResultBytes int                 // of text that a model gets whole; 0 is no limit
	Permissions    policy.Rules
	// NativeOnly names tools that capability_call refuses, so that they run
	// only under their own names, where the host's own rules see them.
	NativeOnly []string
	// TrustHints lets a tool that no rule names run unasked if its own
	// annotations call it harmless.
	TrustHints bool
	Agent      Agent

	hosts       []string
	skillPaths  []string
	withholdEnv []string
}

// Agent configures the built-in agent.
type Agent struct {
	Provider     string
	BaseURL      string
	APIKeyEnv    string
	Model        string
	Models       map[string]string // alias to model id
	MaxSteps     int
	MaxTokens    int
	SearXNG      string
	AllowPrivate bool
}

// Load reads the configuration. A bad server is a problem and the rest load.
// A file that cannot be read is an error, since it may hold deny rules.
func Load(o Options) (*Config, error) {
	hosts := hostNames(o.Hosts)
	if o.Host != "" && !slices.Contains(hosts, o.Host) {
		return nil, fmt.Errorf("unknown host %q: use one of %s", o.Host, strings.Join(hosts, ", "))
	}
	dir, err := filepath.Abs(o.Dir)
	if err != nil {
		return nil, err
	}
	c := &Config{
		Dir: dir, Host: o.Host, User: o.User, hosts: hosts,
		Servers: map[string]Server{}, Agent: Agent{Models: map[string]string{}},
		GuideBytes: defaultGuideBytes, MaxResultBytes: defaultMaxResultBytes,
	}

	projectDirs := ProjectDirs(dir)
	// A home folder kept in git is not one project.
	if c.Project = projectDirs[len(projectDirs)-1]; c.Project == Home() {
		c.Project = dir
	}
	if c.Trust, err = TrustOf(dir); err != nil {
		return nil, err
	}
	if o.File != "" {
		err = c.readFile(absolute(dir, o.File))
	} else if err = c.readFile(UserFile()); err == nil || errors.Is(err, fs.ErrNotExist) {
		err = c.readProject()
	}
	if err != nil {
		return nil, err
	}

	for name, server := range c.Servers {
		server.Withhold = c.withholdEnv
		c.Servers[name] = server
	}
	return c, c.chooseRoots(o, projectDirs)
}

func (c *Config) readFile(path string) error {
	c.Files = append(c.Files, path)
	c.Stamps = append(c.Stamps, stamp.Take(path))
	data, err := store.ReadFile(path, maxFileSize)
	if err != nil {
		return err
	}
	return c.merge(path, data, place{files: filepath.Dir(path), servers: c.Dir})
}

func (c *Config) readProject() error {
	t := c.Trust
	if t.File != "" {
		c.Files = append(c.Files, t.File)
	}
	switch {
	case t.Trusted && t.File != "":
		return c.merge(t.File, t.content, place{files: t.Dir, servers: t.Dir})
	case t.Changed:
		// An edit must not lift what the trusted version forbade.
		c.Permissions = c.Permissions.Merge(t.lastRules)
		c.Problems = append(c.Problems, skill.Problem{
			Path: filepath.Join(t.Dir, ProjectFileName), Severity: skill.Warning,
			Message: "changed since it was trusted, so only its earlier deny and ask rules apply",
			Remedy:  "review it with `skillgate trust`",
		})
	case t.File != "":
		c.Problems = append(c.Problems, skill.Problem{
			Path: t.File, Severity: skill.Warning,
			Message: "ignored, because this project is not trusted", Remedy: "review it with `skillgate trust`",
		})
	}
	return nil
}

// maxFileSize is far above a file of a thousand servers.
const maxFileSize = 8 << 20
