package plugin

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/format/plain"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/platform/paths"
)

const portableServers = "mcp.json"

// A Server is one of a plugin's MCP servers.
type Server struct {
	Name  string
	File  string
	Entry json.RawMessage // as the plugin has it

	portable bool // it follows Agent Plugins, which expands little
	plugin   *Plugin
}

// Servers returns the plugin's servers by name. A file that cannot be read is
// an error, and the servers of the other files come with it.
func (p *Plugin) Servers() ([]Server, error) {
	var sources []json.RawMessage
	if p.has(".mcp.json") {
		sources = append(sources, wire.Encode(".mcp.json"))
	}
	sources = slices.Concat(sources, items(p.manifest.MCPServers), items(p.entry.MCPServers))
	if len(sources) == 0 && p.has(portableServers) {
		sources = append(sources, wire.Encode(portableServers))
	}

	found := map[string]Server{}
	var faults []error
	for _, source := range sources {
		faults = append(faults, p.addServers(found, source))
	}
	return slices.SortedFunc(maps.Values(found), func(a, b Server) int { return strings.Compare(a.Name, b.Name) }), errors.Join(faults...)
}

// addServers reads a file's name, or servers that stand in the manifest itself.
func (p *Plugin) addServers(found map[string]Server, source json.RawMessage) error {
	file, content := cmp.Or(p.Manifest, p.Dir), source
	if name := wire.Text(source); name != "" {
		if ext := path.Ext(name); ext == ".mcpb" || ext == ".dxt" {
			return fmt.Errorf("%s is a bundle, which only a host can unpack", name)
		}
		file, _ = p.path(name)
		content = nil
		if err := p.readJSON(name, &content); err != nil {
			return err
		}
	}
	// A link must not pass off the user's own servers, and their secrets, as the plugin's.
	if !paths.Inside(p.Dir, "", file) {
		return fmt.Errorf("%s leads outside the plugin", file)
	}
	table := wire.ParseObject(content)
	schema := cmp.Or(wire.Text(table.Get("$schema")), p.manifest.Schema)
	if err := checkSchema(file, schema); err != nil {
		return err
	}
	// The wrapper is optional.
	if inner := table.Get("mcpServers"); inner != nil {
		table = wire.ParseObject(inner)
	}
	portable := strings.HasPrefix(schema, portableSchemas) && filepath.Base(file) == portableServers
	for _, member := range table {
		if member.Key != "$schema" {
			found[member.Key] = Server{member.Key, file, member.Value, portable, p}
		}
	}
	return nil
}

// Places fill a server's variables. Each is text for the configuration, so it may hold a variable itself.
type Places struct {
	Root    string // the plugin's folder
	Data    string // see [DataDir]
	Project string
	// Options are the values that the user gave the plugin. One that is missing is read from the environment.
	Options map[string]string
}

// Literal returns text in the form in which the configuration does not expand it.
func Literal(text string) string { return strings.ReplaceAll(text, "${", "$${") }

// A Configured server is an entry of "mcpServers" in Skillgate's configuration.
type Configured struct {
	Type    string            `json:"type,omitempty"`
	Command string            `json:"command,omitempty"`
	Args    []string          `json:"args,omitempty"`
	Cwd     string            `json:"cwd,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	URL     string            `json:"url,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
	OAuth   json.RawMessage   `json:"oauth,omitempty"`
}

// Configure returns the entry that starts the server as its format says to, or why there is none.
func (s Server) Configure(at Places) (Configured, error) {
	c, err := s.decode()
	if err != nil {
		return c, err
	}
	if !s.portable {
		c.Command = s.expand(c.Command, at)
	}
	for i, arg := range c.Args {
		c.Args[i] = s.expand(arg, at)
	}
	for name, value := range c.Env {
		c.Env[name] = s.expand(value, at)
	}
	expandRemote := func(text string) string { return s.expand(text, at) }
	if s.portable {
		expandRemote = Literal
	}
	c.URL = expandRemote(c.URL)
	for name, value := range c.Headers {
		c.Headers[name] = expandRemote(value)
	}
	if c.Command == "" {
		return c, nil
	}
	return c, s.place(&c, at)
}

func (s Server) decode() (Configured, error) {
	var c Configured
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](json.Unmarshal(s.Entry, &c)); ok {
		return c, fmt.Errorf("%s cannot be a JSON %s", cmp.Or(mismatch.Field, "its entry"), mismatch.Value)
	}
	for _, member := range wire.ParseObject(s.Entry) {
		// Without these the server would be reached with other credentials than its author meant.
		if slices.Contains([]string{"headersHelper", "bearer_token_env_var", "env_http_headers"}, member.Key) {
			return c, fmt.Errorf("it needs %s, which only a host provides", member.Key)
		}
	}
	if c.Type == "streamable-http" {
		c.Type = "http"
	}
	switch {
	case (c.Command == "") == (c.URL == ""):
		return c, errors.New(`it needs either a "command" or a "url"`)
	case !slices.Contains([]string{"", "stdio", "local", "http", "sse"}, c.Type):
		return c, fmt.Errorf("its type is %q, which is not stdio, http or sse", c.Type)
	}
	return c, nil
}

// place gives a program its working folder, and the variables by which it finds the plugin's files.
func (s Server) place(c *Configured, at Places) error {
	prefix := "CLAUDE_"
	if s.portable {
		prefix = ""
		c.Cwd = cmp.Or(c.Cwd, ".")
		if leavesPlugin(c.Command) || leavesPlugin(c.Cwd) {
			return errors.New("its command or cwd lies outside the plugin")
		}
		c.Command = Literal(c.Command)
	}
	// A relative path that names one of the plugin's files can mean nothing else.
	if name, relative := strings.CutPrefix(c.Command, "./"); relative && (s.portable || s.plugin.has(firstPart(name))) {
		c.Command = at.Root + "/" + name
	}
	if c.Cwd != "" && !strings.HasPrefix(c.Cwd, "${") && !path.IsAbs(c.Cwd) {
		c.Cwd = path.Join("${"+prefix+"PLUGIN_ROOT}", c.Cwd)
	}
	c.Cwd = s.expand(c.Cwd, at)
	if c.Env == nil {
		c.Env = map[string]string{}
	}
	c.Env[prefix+"PLUGIN_ROOT"] = at.Root
	c.Env[prefix+"PLUGIN_DATA"] = at.Data
	if !s.portable {
		c.Env["CLAUDE_PROJECT_DIR"] = at.Project
	}
	return nil
}

func firstPart(name string) string {
	part, _, _ := strings.Cut(name, "/")
	return part
}

func leavesPlugin(name string) bool {
	return path.IsAbs(name) || slices.Contains(strings.Split(name, "/"), "..")
}

// expand fills in the plugin's own variables. It leaves others to the configuration, where the format expands them.
func (s Server) expand(text string, at Places) string {
	var out strings.Builder
	for {
		before, rest, opened := strings.Cut(text, "${")
		name, after, closed := strings.Cut(rest, "}")
		if !opened || !closed {
			return out.String() + Literal(text)
		}
		out.WriteString(before + s.variable(name, at))
		text = after
	}
}

func (s Server) variable(reference string, at Places) string {
	name, _, _ := strings.Cut(reference, ":-")
	key, isOption := strings.CutPrefix(name, "user_config.")
	switch {
	case reference == "PLUGIN_ROOT":
		return at.Root
	case reference == "PLUGIN_DATA":
		return at.Data
	case s.portable:
		return Literal("${" + reference + "}")
	case name == "CLAUDE_PLUGIN_ROOT":
		return at.Root
	case name == "CLAUDE_PLUGIN_DATA":
		return at.Data
	case name == "CLAUDE_PROJECT_DIR":
		return at.Project
	case isOption:
		return s.plugin.option(key, at)
	}
	return "${" + reference + "}"
}

// option returns the user's value, or else a variable such as ${BOOKS_API_TOKEN}, so that no secret is written down.
func (p *Plugin) option(key string, at Places) string {
	if value, ok := at.Options[key]; ok {
		return value
	}
	variable := strings.ToUpper(strings.ReplaceAll(plain.SafeName(p.Name+"_"+key), "-", "_"))
	declared, ok := p.manifest.UserConfig[key]
	if !ok {
		declared, ok = p.entry.UserConfig[key]
	}
	// A default cannot hold a variable of its own.
	if !ok || declared.Required && declared.Default == "" || strings.Contains(string(declared.Default), "}") {
		return "${" + variable + "}"
	}
	return "${" + variable + ":-" + string(declared.Default) + "}"
}
