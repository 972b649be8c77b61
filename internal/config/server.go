package config

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tailscale/hujson"

	"github.com/skillgate/skillgate/skill"
)

// The transports of a [Server].
const (
	Stdio = "stdio"
	HTTP  = "http"
	SSE   = "sse"
)

// A Server defines one upstream MCP server. A zero duration means the default.
type Server struct {
	Type string // Stdio, HTTP or SSE

	Command  string
	Args     []string
	Env      map[string]string // on top of the gateway's own
	Withhold []string          // variables that it does not inherit
	Dir      string

	URL     string
	Headers map[string]string
	OAuth   OAuth

	Timeout      time.Duration
	StartTimeout time.Duration
	IdleTimeout  time.Duration

	Description  string   // what the server is for, in the user's words
	IncludeTools []string // if not nil, the only tools taken, by the server's own names
	ExcludeTools []string

	File string // where it is defined
	Line int

	variables []string // the values that ${VAR} brought in
}

// OAuth holds what a server's login cannot discover.
type OAuth struct {
	ClientID     string
	ClientSecret string
	Scopes       []string
	CallbackPort int
}

// Key identifies all that can change what the server offers. It is a digest,
// so it gives no secret away.
func (s Server) Key() string {
	definition, _ := json.Marshal([]any{s.Type, s.Command, s.Args, s.Env, s.Dir, s.URL, s.Headers, s.OAuth})
	sum := sha256.Sum256(definition)
	return hex.EncodeToString(sum[:16])
}

// Environ returns the environment of the server's process.
func (s Server) Environ() []string {
	env := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(s.Withhold, name)
	})
	for _, name := range slices.Sorted(maps.Keys(s.Env)) {
		env = append(env, name+"="+s.Env[name])
	}
	return env
}

// Takes reports whether the server's tool of this name joins the catalog.
func (s Server) Takes(tool string) bool {
	return (s.IncludeTools == nil || slices.Contains(s.IncludeTools, tool)) && !slices.Contains(s.ExcludeTools, tool)
}

// minSecretLength keeps values such as "1" and "true" readable in messages.
const minSecretLength = 6

// Secrets returns the values to keep out of logs and errors, longest first.
func (s Server) Secrets() []string {
	values := slices.Concat(s.variables, slices.Collect(maps.Values(s.Env)), []string{s.OAuth.ClientSecret})
	for _, header := range s.Headers {
		_, credentials, _ := strings.Cut(header, " ")
		values = append(values, header, credentials)
	}
	for i, arg := range s.Args {
		flag, value, joined := strings.Cut(arg, "=")
		if !joined && i+1 < len(s.Args) {
			value = s.Args[i+1]
		}
		if namesSecret(flag) {
			values = append(values, value)
		}
	}
	for _, address := range append([]string{s.URL}, s.Args...) {
		if u, err := url.Parse(address); err == nil && u.Host != "" {
			password, _ := u.User.Password()
			values = append(values, password)
			for _, query := range u.Query() {
				values = append(values, query...)
			}
		}
	}
	values = slices.DeleteFunc(values, func(v string) bool { return len(v) < minSecretLength || filepath.IsAbs(v) })
	slices.SortFunc(values, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	return slices.Compact(values)
}

func namesSecret(flag string) bool {
	flag = strings.ToLower(flag)
	return slices.ContainsFunc([]string{"key", "token", "secret", "password", "header"}, func(word string) bool {
		return strings.HasSuffix(flag, word)
	})
}

// ParseServer reads one entry of "mcpServers" as the user's file would give it
// in the working folder dir.
func ParseServer(entry []byte, dir string) (Server, error) {
	d, root, err := parseDocument("server entry", entry)
	if err != nil {
		return Server{}, err
	}
	s, _, err := scopeReader{d, &Config{}}.server(root, place{files: filepath.Dir(UserFile()), servers: dir})
	return s, err
}

// servers merges an "mcpServers" object. A later definition replaces an
// earlier one whole, even when it is disabled or broken.
func (r scopeReader) servers(v hujson.Value, at place) error {
	return r.members(v, func(name string, v hujson.Value) error {
		delete(r.config.Servers, name)
		s, enabled, err := r.server(v, at)
		if err == nil {
			if enabled {
				r.config.Servers[name] = s
			}
			return nil
		}

		problem := skill.Problem{Path: r.path, Line: s.Line, Severity: skill.Error, Remedy: "correct the server's entry"}
		if placed, ok := errors.AsType[*lineError](err); ok {
			problem.Line, err = placed.line, placed.err
		}
		if errors.Is(err, errUnset) {
			problem.Remedy = unsetRemedy
		}
		problem.Message = fmt.Sprintf("server %q: %v", name, err)
		r.config.Problems = append(r.config.Problems, problem)
		return nil
	})
}

func (r scopeReader) server(v hujson.Value, at place) (s Server, enabled bool, err error) {
	s.File, s.Line = r.path, r.line(v)
	var envFile string
	var disabled bool
	enabled = true
	err = r.object(v, fields{
		"type":         text(&s.Type),
		"command":      text(&s.Command),
		"args":         list(&s.Args),
		"env":          r.table(&s.Env),
		"envFile":      text(&envFile),
		"cwd":          text(&s.Dir),
		"url":          text(&s.URL),
		"headers":      r.table(&s.Headers),
		"oauth":        r.oauth(&s.OAuth),
		"timeout":      duration(&s.Timeout),
		"startTimeout": duration(&s.StartTimeout),
		"idleTimeout":  duration(&s.IdleTimeout),
		"description":  text(&s.Description),
		"excludeTools": list(&s.ExcludeTools),
		"includeTools": func(v hujson.Value) error {
			s.IncludeTools = append([]string{}, s.IncludeTools...) // an empty list takes nothing
			return list(&s.IncludeTools)(v)
		},
		"disabled": boolean(&disabled),
		"enabled":  boolean(&enabled),
	}, r.unknown)
	if err != nil || disabled || !enabled {
		return s, false, err
	}
	if err := s.resolve(envFile, at); err != nil {
		return s, false, err
	}
	return s, true, s.settleType()
}

func (r scopeReader) oauth(o *OAuth) setter {
	return func(v hujson.Value) error {
		return r.object(v, fields{
			"clientId":     text(&o.ClientID),
			"clientSecret": text(&o.ClientSecret),
			"scopes":       list(&o.Scopes),
			"callbackPort": number(&o.CallbackPort),
		}, r.unknown)
	}
}

// resolve expands the server's variables and makes its paths absolute.
func (s *Server) resolve(envFile string, at place) error {
	var e expander
	e.inPlace(&s.Command, &s.Dir, &s.URL, &s.OAuth.ClientID, &s.OAuth.ClientSecret, &envFile)
	for i := range s.Args {
		e.inPlace(&s.Args[i])
	}
	for _, table := range []map[string]string{s.Env, s.Headers} {
		for _, key := range slices.Sorted(maps.Keys(table)) {
			value := table[key]
			e.inPlace(&value)
			table[key] = value
		}
	}
	if s.variables = e.values; e.err != nil || s.Command == "" {
		return e.err
	}

	s.Command = expandTilde(s.Command)
	s.Dir = absolute(at.servers, s.Dir)
	if envFile == "" {
		return nil
	}
	env, err := readEnvFile(absolute(at.files, envFile))
	if err != nil {
		return err
	}
	maps.Copy(env, s.Env)
	s.Env = env
	return nil
}

func (s *Server) settleType() error {
	switch typed := strings.ToLower(s.Type); {
	case s.Command != "" && s.URL != "":
		return errors.New(`has both "command" and "url"`)
	case s.Command == "" && s.URL == "":
		return errors.New(`needs a "command" or a "url"`)
	case s.Command != "" && slices.Contains([]string{"", Stdio, "local"}, typed):
		s.Type = Stdio
		return nil
	case s.Command != "":
		return fmt.Errorf(`has a "command", so its type is stdio, not %q`, s.Type)
	case typed == SSE:
		s.Type = SSE
	case slices.Contains([]string{"", HTTP, "remote"}, typed) || sameKey(typed, "streamableHttp"):
		s.Type = HTTP
	default:
		return fmt.Errorf(`has a "url", so its type is http or sse, not %q`, s.Type)
	}
	if u, err := url.Parse(s.URL); err != nil || u.Host == "" || (u.Scheme != "http" && u.Scheme != "https") {
		return errors.New(`"url" must be an http:// or https:// address`)
	}
	return nil
}
