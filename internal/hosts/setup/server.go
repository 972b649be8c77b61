package setup

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/internal/format/edit"
	"github.com/skillgate/skillgate/internal/hosts/host"
)

// A server is one MCP server that a host has.
type server struct {
	name    string
	project string // "" if the user has it everywhere
	file    *file
	leave   func() // takes it out of the host

	entry    entry
	alwaysOn bool
	// rules are the host's rules for its tools, by project; those for everywhere are under "".
	rules map[string]rules
	// vetted is set if the host runs it without asking, so that setup may start it too.
	vetted bool
	// copied is set if leave only switches it off for this user, and its file stays as it is.
	copied bool
	stays  string // why it cannot move

	probe   *probe           // nil if it was not started
	grants  map[string]lists // the gateway's rules for it, by project
	unread  map[string]json.RawMessage
	dialect dialect
}

// An entry is a server's definition in Skillgate's configuration.
type entry struct {
	Type         string            `json:"type,omitempty"`
	Command      string            `json:"command,omitempty"`
	Args         []string          `json:"args,omitempty"`
	Env          map[string]string `json:"env,omitempty"`
	EnvFile      string            `json:"envFile,omitempty"`
	Cwd          string            `json:"cwd,omitempty"`
	URL          string            `json:"url,omitempty"`
	Headers      map[string]string `json:"headers,omitempty"`
	Timeout      duration          `json:"timeout,omitempty"`
	StartTimeout duration          `json:"startTimeout,omitempty"`
	Description  string            `json:"description,omitempty"`
	IncludeTools []string          `json:"includeTools,omitzero"` // empty takes none
	ExcludeTools []string          `json:"excludeTools,omitempty"`
}

type duration time.Duration

func (d duration) MarshalText() ([]byte, error) { return []byte(time.Duration(d).String()), nil }

// stay gives a reason why the server cannot move. The first one counts.
func (s *server) stay(format string, args ...any) {
	if s.stays == "" {
		s.stays = fmt.Sprintf(format, args...)
	}
}

func (s *server) moves() bool { return s.stays == "" }

// addRule adds a rule of a project, or of everywhere, as [rules.add] does.
func (s *server) addRule(project, glob, prefix string, verdict policy.Verdict) {
	project = max(project, s.project) // the narrower, as one path starts with the other
	rs := s.rules[project]
	rs.add(glob, prefix, verdict)
	s.rules[project] = rs
}

// servers reads the object of servers at a path in f. read takes from each the
// keys that are the host's own, and a key that nobody takes keeps the server where it is.
func (p *planner) servers(f *file, at edit.Path, d dialect, read func(*server)) []*server {
	var servers []*server
	for _, name := range f.Keys(at...) {
		if name == host.ServerName {
			continue
		}
		s := &server{
			name: name, project: f.project, file: f, leave: func() { f.Remove(at.To(name)) }, dialect: d,
			rules: map[string]rules{}, vetted: f.project == "",
			unread: edit.Value[map[string]json.RawMessage](f.Doc, at.To(name)...),
		}
		read(s)
		s.readCommon()
		for _, key := range slices.Sorted(maps.Keys(s.unread)) {
			s.stay("the gateway has nothing like its setting %q", key)
		}
		s.translateVariables()
		servers = append(servers, s)
	}
	return servers
}

// readCommon takes the keys that most hosts spell alike.
func (s *server) readCommon() {
	e, enabled, disabled := &s.entry, true, false
	s.take("enabled", &enabled)
	if s.take("disabled", &disabled); disabled || !enabled {
		s.stays = "it is switched off"
	}
	s.take("command", &e.Command)
	s.take("args", &e.Args)
	s.take("env", &e.Env)
	s.take("cwd", &e.Cwd)
	s.take("url", &e.URL)
	s.take("headers", &e.Headers)
	s.take("description", &e.Description)
	switch s.take("type", &e.Type); e.Type {
	case "stdio", "local":
		e.Type = ""
	case "remote":
		e.Type = "http"
	}
	// Servers' installation notes often have these, which mean nothing to any of the hosts.
	for _, key := range []string{"autoApprove", "alwaysAllow", "_comment", "//"} {
		delete(s.unread, key)
	}
	if s.take("oauth", new(any)) || s.take("auth", new(any)) {
		s.stay(signsIn)
	}
}

const signsIn = "it signs in through the host, and a sign-in cannot be moved"

// take reads one key of the server's entry, and reports whether it was there.
func (s *server) take(key string, into any) bool {
	value, ok := s.unread[key]
	delete(s.unread, key)
	if ok && json.Unmarshal(value, into) != nil {
		s.stay("its setting %q has an unexpected form", key)
	}
	return ok
}

func (s *server) takeDuration(key string, unit time.Duration, into *duration) {
	var n float64
	if s.take(key, &n) {
		*into = duration(n * float64(unit))
	}
}

func longestTimeout(servers []*server, atLeast time.Duration) time.Duration {
	for _, s := range servers {
		atLeast = max(atLeast, time.Duration(s.entry.Timeout))
	}
	return atLeast
}
