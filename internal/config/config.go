// Package config finds and merges the user's and the project's configuration,
// and knows where Skillgate keeps its files.
package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/core/policy"
)

// Options choose which configuration applies. The zero value is what a user
// gets in the working folder.
type Options struct {
	Dir       string   // the working folder
	File      string   // read this file alone
	Host      string   // add this host's scope
	SkillDirs []string // these folders alone hold skills
	// ExtraSkillDirs come before all other folders, unless they lie in one.
	ExtraSkillDirs []string
}

// A Config is every scope that applies, merged and with variables expanded.
type Config struct {
	Dir        string   // the working folder, absolute
	Project    string   // the repository's root, or else Dir
	Host       string   // whose scope was added
	OtherHosts []string // those whose scopes were passed over
	Files      []string // where configuration was looked for
	Trust      Trust
	Problems   []Problem

	Servers        map[string]Server
	SkillRoots     []Root // in order of precedence
	BuiltinSkills  bool
	DisabledSkills []string
	AlwaysOn       []string
	Permissions    policy.Rules
	// NativeOnly names tools that capability_call refuses, so that they run
	// only under their own names, where the host's own rules see them.
	NativeOnly []string
	// TrustHints lets a tool that no rule names run unasked if its own
	// annotations call it harmless.
	TrustHints bool
	Agent      Agent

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

// A Problem is something wrong that did not stop the rest from loading.
type Problem struct {
	Path     string `json:"path"`
	Line     int    `json:"line,omitempty"`
	Severity string `json:"severity"` // Error or Warning
	Message  string `json:"message"`
	Remedy   string `json:"remedy,omitempty"`
}

// The severities of a [Problem].
const (
	Error   = "error"   // the thing did not load
	Warning = "warning" // it loaded, perhaps not as was meant
)

// Where returns the problem's place as path:line.
func (p Problem) Where() string {
	if p.Line == 0 {
		return p.Path
	}
	return fmt.Sprintf("%s:%d", p.Path, p.Line)
}

// Load reads the configuration. A bad server is a problem and the rest load.
// A file that cannot be read is an error, since it may hold deny rules.
func Load(o Options) (*Config, error) {
	if o.Host != "" && !slices.Contains(Hosts(), o.Host) {
		return nil, fmt.Errorf("unknown host %q: use one of %s", o.Host, strings.Join(Hosts(), ", "))
	}
	dir, err := filepath.Abs(o.Dir)
	if err != nil {
		return nil, err
	}
	c := &Config{Dir: dir, Host: o.Host, Servers: map[string]Server{}, Agent: Agent{Models: map[string]string{}}}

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
	data, err := readLimited(path)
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
		c.Problems = append(c.Problems, Problem{
			Path: filepath.Join(t.Dir, ProjectFileName), Severity: Warning,
			Message: "changed since it was trusted, so only its earlier deny and ask rules apply",
			Remedy:  "review it with `skillgate trust`",
		})
	case t.File != "":
		c.Problems = append(c.Problems, Problem{
			Path: t.File, Severity: Warning,
			Message: "ignored, because this project is not trusted", Remedy: "review it with `skillgate trust`",
		})
	}
	return nil
}

// maxFileSize is far above a file of a thousand servers.
const maxFileSize = 8 << 20

func readLimited(path string) ([]byte, error) {
	switch info, err := os.Stat(path); {
	case err != nil:
		return nil, err
	case info.Size() > maxFileSize:
		return nil, fmt.Errorf("%s: larger than the limit of %d MiB", path, maxFileSize>>20)
	}
	return os.ReadFile(path)
}
