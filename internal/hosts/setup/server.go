package setup

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/skillgate/skillgate/internal/format/edit"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/hosts/host"
)

// A Server is one MCP server that a host has.
type Server struct {
	Name    string
	Project string // "" if the user has it everywhere
	Plugin  string // the one that it comes with, if any
	File    *File
	Entry   Entry
	// AlwaysOn keeps its tools listed.
	AlwaysOn bool
	// Vetted is set if the host runs it without asking, so that setup may start it too.
	Vetted bool
	// SwitchOff stops the host from running a server whose entry is to stay in its
	// file. Without it, the entry is taken out.
	SwitchOff func()
	// Followed is set if the gateway reads the entry in the host's file each time, and keeps no copy.
	Followed bool
	// Behind is set if an earlier run has switched it off for the gateway.
	Behind bool

	path    edit.Path // of its entry in File
	stays   string    // why it cannot move
	moving  bool
	carried bool   // it goes wherever the user's server of its name goes
	off     bool   // the host does not run it
	denied  bool   // the host's rules forbid all of it
	shared  bool   // the plan is for the whole team
	probe   *probe // nil if it was not started
	unread  map[string]json.RawMessage
}

// An Entry is a server's definition in Skillgate's configuration.
type Entry struct {
	Type         string            `json:"type,omitempty"`
	Command      string            `json:"command,omitempty"`
	Args         []string          `json:"args,omitempty"`
	Env          map[string]string `json:"env,omitempty"`
	EnvFile      string            `json:"envFile,omitempty"`
	Cwd          string            `json:"cwd,omitempty"`
	URL          string            `json:"url,omitempty"`
	Headers      map[string]string `json:"headers,omitempty"`
	OAuth        OAuth             `json:"oauth,omitzero"`
	Timeout      Duration          `json:"timeout,omitempty"`
	StartTimeout Duration          `json:"startTimeout,omitempty"`
	Description  string            `json:"description,omitempty"`
	IncludeTools []string          `json:"includeTools,omitzero"` // empty takes none
	ExcludeTools []string          `json:"excludeTools,omitempty"`
}

// JSON returns the entry as the configuration has it.
func (e Entry) JSON() json.RawMessage { return wire.Encode(e) }

// HasCommandLine reports whether the command is a program's name and further words, and not a path with a space in it.
func (e Entry) HasCommandLine() bool {
	words := strings.Fields(e.Command)
	return len(words) > 1 && !strings.ContainsAny(words[0], `/\$`)
}

// rewrite replaces each of the entry's texts that may hold a variable.
func (e *Entry) rewrite(change func(string) string) {
	o := &e.OAuth
	for _, text := range []*string{&e.Command, &e.Cwd, &e.URL, &e.EnvFile, &o.ClientID, &o.ClientSecret, &o.Issuer, &o.AuthorizationURL, &o.TokenURL, &o.RedirectURI} {
		*text = change(*text)
	}
	for i, arg := range e.Args {
		e.Args[i] = change(arg)
	}
	for _, table := range []map[string]string{e.Env, e.Headers, o.Params} {
		for _, key := range sortedKeys(table) {
			table[key] = change(table[key])
		}
	}
}

// A Duration is written as "1m30s".
type Duration time.Duration

// MarshalText implements [encoding.TextMarshaler].
func (d Duration) MarshalText() ([]byte, error) { return []byte(time.Duration(d).String()), nil }

// Stay gives a reason why the server cannot move. The first one counts.
func (s *Server) Stay(format string, args ...any) {
	if s.stays == "" {
		s.stays = fmt.Sprintf(format, args...)
	}
}

// Off is [Server.Stay] for a server that the host does not run.
func (s *Server) Off(format string, args ...any) {
	s.stays = fmt.Sprintf(format, args...)
	s.off = true
}

// Distrust is [Server.Off] for a server that the host would run if the user trusted
// it. For a team it moves all the same, since each member decides about trust.
func (s *Server) Distrust(reason string) {
	s.Vetted = false
	if !s.shared {
		s.Off("%s", reason)
	}
}

// Moves reports whether nothing is known yet that keeps the server in the host.
func (s *Server) Moves() bool { return s.stays == "" }

func (s *Server) isCandidate() bool { return s.Moves() && !s.Behind }

// IsMoving reports whether this plan moves the server. It is known once the adapter installs.
func (s *Server) IsMoving() bool { return s.moving }

// A Format is how a host writes a server's entry.
type Format struct {
	Dialect Dialect
	// Read takes the keys that are the host's own. Those that most hosts spell alike
	// are read after it, and a key that nobody takes keeps the server where it is.
	Read func(*Server)
	// Finish adjusts the entry once its variables are in Skillgate's form.
	Finish func(*Server)
}

// ReadServers reads the object of servers at a path in f. For a team, the user's own files have none.
func (p *Planner) ReadServers(f *File, at edit.Path, format Format) []*Server {
	if p.Sharing && f.Project == "" {
		return nil
	}
	var servers []*Server
	for _, name := range f.Keys(at...) {
		if name != host.ServerName {
			s := &Server{Name: name, Project: f.Project, File: f, Vetted: f.Project == "", path: at.To(name), shared: p.Sharing}
			format.ReadInto(s, f.Get(s.path...))
			servers = append(servers, s)
		}
	}
	return servers
}

// ReadInto fills a server in from its entry in a host's file.
func (format Format) ReadInto(s *Server, entry json.RawMessage) {
	_ = json.Unmarshal(entry, &s.unread) // what is no object has neither a command nor an address
	if format.Read != nil {
		format.Read(s)
	}
	s.readCommon()
	for _, key := range sortedKeys(s.unread) {
		s.Stay("the gateway has nothing like its setting %q", key)
	}
	s.Entry.rewrite(func(text string) string { return format.Dialect.translate(s, text) })
	if format.Finish != nil {
		format.Finish(s)
	}
}

func (s *Server) readCommon() {
	enabled, disabled := true, false
	s.Take("enabled", &enabled)
	s.Take("disabled", &disabled)
	if disabled || !enabled {
		s.Off("it is switched off")
	}

	e := &s.Entry
	s.Take("command", &e.Command)
	s.Take("args", &e.Args)
	s.TakeTable("env", &e.Env)
	s.Take("cwd", &e.Cwd)
	s.Take("url", &e.URL)
	s.TakeTable("headers", &e.Headers)
	s.Take("description", &e.Description)
	s.TakeOAuth("oauth")
	s.Take("type", &e.Type)
	switch e.Type {
	case "stdio", "local":
		e.Type = ""
	case "remote":
		e.Type = "http"
	}
	// Servers' installation notes often have these, which are meant for other clients or for people.
	s.Ignore("autoApprove", "alwaysAllow", "disabledTools", "transport", "transportType", "name", "comment", "_comment", "$comment", "//")
}

// Take reads one key of the server's entry, and reports whether it was there.
func (s *Server) Take(key string, into any) bool {
	value, ok := s.unread[key]
	delete(s.unread, key)
	if ok && json.Unmarshal(value, into) != nil {
		s.Stay("its setting %q has an unexpected form", key)
	}
	return ok
}

// Ignore passes over keys that do not bear on how the server runs.
func (s *Server) Ignore(keys ...string) {
	for _, key := range keys {
		delete(s.unread, key)
	}
}

// TakeTable adds to a table of texts. A number or a boolean counts as it is typed.
func (s *Server) TakeTable(key string, into *map[string]string) {
	var table map[string]json.RawMessage
	s.Take(key, &table)
	if *into == nil {
		*into = map[string]string{}
	}
	for name, value := range table {
		switch value[0] {
		case '"':
			(*into)[name] = wire.Text(value)
		case '{', '[', 'n':
			s.Stay("its setting %q has an unexpected form", key)
		default:
			(*into)[name] = string(value)
		}
	}
}

// TakeDuration reads a number of units.
func (s *Server) TakeDuration(key string, unit time.Duration, into *Duration) {
	var n float64
	if s.Take(key, &n) {
		*into = Duration(n * float64(unit))
	}
}

// LongestTimeout returns how long the host must wait for the gateway, if it is to wait for each of the servers.
func LongestTimeout(servers []*Server, atLeast time.Duration) time.Duration {
	for _, s := range servers {
		atLeast = max(atLeast, time.Duration(s.Entry.Timeout))
	}
	return atLeast
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
