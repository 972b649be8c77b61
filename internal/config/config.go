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
	Users      []string // everybody who has a scope
	Files      []string // the user's file, even if it is missing, and then the project's
	// Stamps are of every file that shaped the configuration, or would if it were
	// there. A gateway loads the configuration again when one no longer holds.
	Stamps   []stamp.Stamp
	Trust    Trust // in the project's nearest configuration
	Problems []skill.Problem

	Servers        map[string]Server     // those that are on
	Definitions    map[string]Definition // of every server, also one that is off or broken
	SkillRoots     []Root                // in order of precedence
	BuiltinSkills  bool
	DisabledSkills []string
	OnlySkills     []string // if not nil, every other skill is left out
	AlwaysOn       []string
	Triggers       map[string][]string // more phrases for a skill or tool, by its name
	GuideBytes     int                 // the room for names in the guide
	MaxResultBytes int                 // of text that a model gets whole; 0 is no limit
	RecordUsage    bool
	Permissions    policy.Rules
	Rules          []Rule // the lists of Permissions, with where each rule stands
	DefaultRule    Rule   // the same for its default
	// NativeOnly names tools that capability_call refuses, so that they run
	// only under their own names, where the host's own rules see them.
	NativeOnly []string
	// TrustHints lets a tool that no rule names run unasked if its own
	// annotations call it harmless.
	TrustHints bool
	Agent      Agent

	hosts       []string
	checkout    checkout
	skillPaths  []string
	withholdEnv []string
	onlyServers []string
	secrets     storedSecrets // read when an entry first needs them
	userScopes  []scope       // found, and waiting until every file is merged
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
// A file that counts and cannot be read is an error, since it may hold deny rules.
func Load(o Options) (*Config, error) {
	c, err := newConfig(o)
	if err != nil {
		return nil, err
	}
	projectDirs := ProjectDirs(c.Dir)
	c.Project = projectDirs[len(projectDirs)-1]
	if c.Project == Home() {
		c.Project = c.Dir // a home folder kept in git is not one project
	}
	c.checkout = checkoutAt(c.Project)

	c.stamp(trustRecord().Path)
	for _, dir := range projectDirs {
		c.stamp(filepath.Join(dir, ProjectFileName))
	}
	trusts, err := Trusts(c.Dir, c.hosts)
	if err != nil {
		return nil, err
	}
	c.Trust = trusts[len(trusts)-1]

	if err := c.readFiles(o.File, trusts); err != nil {
		return nil, err
	}
	if err := c.mergeUserScopes(); err != nil {
		return nil, err
	}
	for name, server := range c.Servers {
		delete(c.Servers, name)
		c.AddServer(name, server)
	}
	return c, c.chooseRoots(o, projectDirs)
}

func newConfig(o Options) (*Config, error) {
	hosts := hostNames(o.Hosts)
	if o.Host != "" && !slices.Contains(hosts, o.Host) {
		return nil, fmt.Errorf("unknown host %q: use one of %s", o.Host, strings.Join(hosts, ", "))
	}
	dir, err := filepath.Abs(o.Dir)
	return &Config{
		Dir: dir, Host: o.Host, User: o.User, hosts: hosts,
		Servers: map[string]Server{}, Definitions: map[string]Definition{}, Agent: Agent{Models: map[string]string{}},
		GuideBytes: defaultGuideBytes, MaxResultBytes: defaultMaxResultBytes, RecordUsage: true,
	}, err
}

func (c *Config) stamp(path string) { c.Stamps = append(c.Stamps, stamp.Take(path)) }

// readFiles merges the named file alone, or else the user's and then the project's.
func (c *Config) readFiles(named string, trusts []Trust) error {
	if named != "" {
		return c.readUserFile(absolute(c.Dir, named))
	}
	if err := c.readUserFile(UserFile()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, t := range trusts {
		if err := c.readProject(t); err != nil {
			return err
		}
	}
	return nil
}

func (c *Config) readUserFile(path string) error {
	c.Files = append(c.Files, path)
	c.stamp(path)
	data, err := store.ReadFile(path, maxFileSize)
	if err != nil {
		return err
	}
	at := place{files: filepath.Dir(path), servers: c.Dir, projectDir: c.Dir}
	if path != UserFile() {
		at.entry.Project = path
	}
	return c.merge(path, data, at)
}

func (c *Config) readProject(t Trust) error {
	if t.File != "" {
		c.Files = append(c.Files, t.File)
	}
	problem := skill.Problem{Path: t.path(), Severity: skill.Warning, Remedy: "review it with `skillgate trust`"}
	switch {
	case t.Counts:
		t.completeRecord()
		return c.merge(t.path(), t.content, t.place())
	case t.Unreadable != nil:
		problem.Severity = skill.Error
		problem.Message = "ignored: " + strings.TrimPrefix(t.Unreadable.Error(), t.path()+": ")
		problem.Remedy = "put a plain file in its place, or delete it"
	case t.Changed:
		problem.Message = "changed since it was trusted, so only what it forbade then applies"
	case t.File != "":
		problem.Message = "ignored, because this project is not trusted"
	}
	if problem.Message != "" {
		c.Problems = append(c.Problems, problem)
	}

	// No edit may lift what the trusted version forbade.
	remembered := t.place()
	remembered.remembered = true
	return c.merge(t.path(), t.known.restrictions(), remembered)
}

// AddServer takes in a server from wherever it is defined, unless it is turned off or
// "onlyServers" leaves it out. That list does not apply to a person's own servers.
func (c *Config) AddServer(name string, server Server) {
	listed := slices.ContainsFunc(c.onlyServers, func(pattern string) bool { return policy.Matches(pattern, name) })
	offered := listed || c.onlyServers == nil || server.Entry.User != ""
	if offered && !c.Definitions[name].Disabled {
		server.Withhold = c.withholdEnv
		c.Servers[name] = server
	}
}

// maxFileSize is far above a file of a thousand servers.
const maxFileSize = 8 << 20
