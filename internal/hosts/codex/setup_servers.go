package codex

import (
	"path/filepath"
	"regexp"
	"time"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/hosts/setup"
)

// Codex expands nothing: it names variables in keys of their own. readServer puts
// them into the entry between two of these, which no setting holds.
const variableEdge = "\x00"

func serverFormat() setup.Format {
	return setup.Format{Read: readServer, Dialect: setup.Dialect{
		References: regexp.MustCompile(variableEdge + "([^" + variableEdge + "]*)" + variableEdge),
		Translate:  func(_ *setup.Server, match []string) string { return match[1] },
	}}
}

// ruleKeys are the keys of an entry that stay where they are, and are read when a call arrives.
func ruleKeys() []string {
	return []string{"enabled_tools", "disabled_tools", "default_tools_approval_mode", "tools"}
}

func userConfig() string { return filepath.Join(folder(), "config.toml") }

func readServer(s *setup.Server) {
	e := &s.Entry
	refer := func(reference string) string { return variableEdge + reference + variableEdge }

	var passed []string
	s.Take("env_vars", &passed)
	e.Env = map[string]string{}
	for _, name := range passed {
		e.Env[name] = refer(setup.Optional(name))
	}
	var fromEnv map[string]string
	s.TakeTable("http_headers", &e.Headers)
	s.Take("env_http_headers", &fromEnv)
	for header, name := range fromEnv {
		e.Headers[header] = refer(setup.Optional(name))
	}
	var tokenVariable, resource string
	if s.Take("bearer_token_env_var", &tokenVariable) {
		e.Headers["Authorization"] = "Bearer " + refer(setup.Required(tokenVariable))
	}
	s.Take("scopes", &e.OAuth.Scopes)
	if s.Take("oauth_resource", &resource) {
		e.OAuth.Params = map[string]string{"resource": resource}
	}
	s.TakeDuration("startup_timeout_ms", time.Millisecond, &e.StartTimeout)
	s.TakeDuration("startup_timeout_sec", time.Second, &e.StartTimeout)
	s.TakeDuration("tool_timeout_sec", time.Second, &e.Timeout)
	s.Ignore(ruleKeys()...)

	var required bool
	if s.Take("required", &required) && required {
		s.Stay("Codex is to refuse to start without it, and the gateway starts it only when it is called")
	}
}

// follow adds the plugins' servers that setup has switched off, and what a project's settings make of the user's.
func follow(c *config.Config) {
	follower := setup.Follow(c)
	for _, s := range pluginServers(c.Dir) {
		if _, taken := c.Servers[s.Name]; s.Behind && !taken {
			follower.Add(s)
		}
	}
	if layers := follower.ProjectFiles(projectConfig); len(layers) > 0 && trustsProject(c.Dir) {
		follower.AddMerged(userConfig(), layers, serversPath(), "enabled", serverFormat)
	}
}

func trustsProject(dir string) bool { return trusts(cache.Get(dir, read).Rules.layers, dir) }
