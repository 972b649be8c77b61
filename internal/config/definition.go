package config

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/skillgate/skillgate/internal/format/edit"
	"github.com/skillgate/skillgate/skill"
)

// An Origin says where a setting stands.
type Origin struct {
	File  string
	Line  int       // 0 for what is remembered of a project's earlier configuration
	Scope edit.Path // the keys that lead to its scope, such as hosts, NAME
}

// String returns the file and line, for people to read.
func (o Origin) String() string {
	if o.Line == 0 {
		return Tilde(o.File)
	}
	return fmt.Sprintf("%s:%d", Tilde(o.File), o.Line)
}

func (r scope) origin(v hujson.Value) Origin {
	origin := Origin{File: r.path, Scope: r.at.path}
	if !r.at.remembered {
		origin.Line = r.line(v)
	}
	return origin
}

// A Definition is the member of "mcpServers" that decides about a server.
type Definition struct {
	Origin
	Target   string // its command line or address, with variables as typed
	Disabled bool
	Err      error // why it gives no server, if it is on
}

// A serverEntry is a server as it is typed.
type serverEntry struct {
	Server
	envFile           string
	disabled, enabled bool
}

// ParseServer reads one entry of "mcpServers" as the user's file would give it
// in the working folder dir.
func ParseServer(entry []byte, dir string) (Server, error) {
	d, root, err := parseDocument("server entry", entry)
	if err != nil {
		return Server{}, err
	}
	r := scope{document: d, at: place{files: filepath.Dir(UserFile()), servers: dir, projectDir: dir}, config: &Config{}}
	server, read := r.server("", root)
	return server, read.Err
}

// servers merges an "mcpServers" object. A later definition replaces an
// earlier one whole, even when it is disabled or broken.
func (r scope) servers(v hujson.Value) error {
	c := r.config
	return r.members(v, func(name string, v hujson.Value) error {
		server, definition := r.server(name, v)
		delete(c.Servers, name)
		if definition.Err != nil {
			definition.Err = r.reportServer(name, definition)
		} else if !definition.Disabled {
			c.Servers[name] = server
		}
		c.Definitions[name] = definition
		return nil
	})
}

// reportServer adds a broken entry to the problems, and returns the bare cause.
func (r scope) reportServer(name string, definition Definition) error {
	problem := skill.Problem{Path: r.path, Line: definition.Line, Severity: skill.Error, Remedy: "correct the server's entry"}
	cause := definition.Err
	if placed, ok := errors.AsType[*lineError](cause); ok {
		problem.Line = placed.line
		cause = placed.err
	}
	if errors.Is(cause, ErrUnset) {
		problem.Remedy = unsetRemedy
	}
	problem.Message = fmt.Sprintf("server %q: %v", name, cause)
	r.config.Problems = append(r.config.Problems, problem)
	return cause
}

func (r scope) server(name string, v hujson.Value) (Server, Definition) {
	definition := Definition{Origin: r.origin(v)}
	typed := serverEntry{Server: Server{File: definition.File, Line: definition.Line, Entry: r.at.entry}, enabled: true}
	typed.Entry.Name = name
	definition.Err = r.object(v, r.serverSettings(&typed), r.unknown)
	definition.Target = typed.target()
	definition.Disabled = typed.disabled || !typed.enabled
	if definition.Err == nil && !definition.Disabled {
		definition.Err = r.resolve(&typed)
	}
	return typed.Server, definition
}

func (r scope) serverSettings(s *serverEntry) fields {
	return fields{
		"type":         text(&s.Type),
		"command":      text(&s.Command),
		"args":         list(&s.Args),
		"env":          r.table(&s.Env),
		"envFile":      text(&s.envFile),
		"cwd":          text(&s.Dir),
		"url":          text(&s.URL),
		"headers":      r.table(&s.Headers),
		"oauth":        func(v hujson.Value) error { return r.object(v, r.oauthSettings(&s.OAuth), r.unknown) },
		"timeout":      duration(&s.Timeout),
		"startTimeout": duration(&s.StartTimeout),
		"idleTimeout":  duration(&s.IdleTimeout),
		"description":  text(&s.Description),
		"includeTools": onlyList(&s.IncludeTools),
		"excludeTools": list(&s.ExcludeTools),
		"disabled":     boolean(&s.disabled),
		"enabled":      boolean(&s.enabled),
	}
}

func (r scope) oauthSettings(o *OAuth) fields {
	return fields{
		"clientId":         text(&o.ClientID),
		"clientSecret":     text(&o.ClientSecret),
		"scopes":           words(&o.Scopes),
		"scope":            words(&o.Scopes),
		"grantType":        text(&o.GrantType),
		"assumePKCE":       boolean(&o.AssumePKCE),
		"params":           r.table(&o.Params),
		"issuer":           text(&o.Issuer),
		"authorizationUrl": text(&o.AuthorizationURL),
		"tokenUrl":         text(&o.TokenURL),
		"redirectUri":      text(&o.RedirectURI),
		"callbackPort":     number(&o.CallbackPort),
	}
}

// target returns the command line or the address, fit to be shown.
func (s serverEntry) target() string {
	target := strings.TrimSpace(strings.Join(append([]string{s.URL + s.Command}, s.Args...), " "))
	for _, secret := range s.Secrets() {
		if !strings.Contains(secret, "${") {
			target = strings.ReplaceAll(target, secret, "***")
		}
	}
	return target
}

// resolve makes a server of an entry: it expands the variables, settles the
// type, makes the paths absolute and reads the envFile.
func (r scope) resolve(s *serverEntry) error {
	e := r.expander()
	e.stored = func() (map[string]string, error) {
		return r.config.secretsOf(secretsKey(r.path, r.at.path, s.Entry.Name))
	}
	if err := s.expand(e); err != nil {
		return err
	}
	if err := s.OAuth.settleGrant(); err != nil {
		return err
	}
	if err := s.settleType(); err != nil || s.Type != Stdio {
		return err
	}
	s.Command = expandTilde(s.Command)
	s.Dir = absolute(r.at.servers, s.Dir)
	if s.envFile == "" {
		return nil
	}

	path := absolute(r.at.files, s.envFile)
	r.config.stamp(path)
	env, err := readEnvFile(path)
	if err != nil {
		return err
	}
	maps.Copy(env, s.Env)
	s.Env = env
	return nil
}

func (s *serverEntry) expand(e *expander) error {
	e.inPlace(&s.Command, &s.Dir, &s.URL, &s.envFile)
	o := &s.OAuth
	e.inPlace(&o.ClientID, &o.ClientSecret, &o.Issuer, &o.AuthorizationURL, &o.TokenURL, &o.RedirectURI)
	for i := range s.Args {
		e.inPlace(&s.Args[i])
	}
	for _, table := range []map[string]string{s.Env, s.Headers, o.Params} {
		for _, key := range slices.Sorted(maps.Keys(table)) {
			value := table[key]
			e.inPlace(&value)
			table[key] = value
		}
	}
	s.variables = e.values
	return e.err
}

func (o *OAuth) settleGrant() error {
	switch {
	case o.GrantType == "" || sameKey(o.GrantType, "authorizationCode"):
		o.GrantType = ""
	case !sameKey(o.GrantType, "clientCredentials"):
		return fmt.Errorf(`"grantType" is authorization_code or %s, not %q`, ClientCredentials, o.GrantType)
	case o.ClientID == "" || o.ClientSecret == "":
		return errors.New(ClientCredentials + ` needs a "clientId" and a "clientSecret"`)
	default:
		o.GrantType = ClientCredentials
	}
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
