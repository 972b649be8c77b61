package config

import (
	"encoding/json"

	"github.com/tailscale/hujson"

	"github.com/skillgate/skillgate/internal/format/wire"
)

// restrictions cuts the configuration down to what it forbids, in every scope.
// What is left starts no program and holds no secret.
func (t Trust) restrictions() (json.RawMessage, error) {
	d, root, err := parseDocument(t.path(), t.content)
	if err != nil {
		return nil, err
	}
	return scope{d, root, t.place(), &Config{hosts: t.hosts}}.restrictions()
}

// restrictions reads the scope by itself, and so finds its mistakes even where it does not apply.
func (r scope) restrictions() (json.RawMessage, error) {
	c := &Config{hosts: r.config.hosts, Servers: map[string]Server{}, Definitions: map[string]Definition{}}
	r.config = c
	var kept wire.Object
	settings := r.settings(nil)
	for _, kind := range []string{"hosts", "projects"} {
		settings[kind] = func(v hujson.Value) error {
			scopes, err := r.innerRestrictions(kind, v)
			kept = append(kept, wire.Member{Key: kind, Value: scopes})
			return err
		}
	}
	if err := r.read(settings); err != nil {
		return nil, err
	}

	keep := func(key string, value any, present bool) {
		if present {
			kept.Set(key, wire.Encode(value))
		}
	}
	rules := c.Permissions
	disabled := c.disabledServers()
	keep("permissions", map[string]any{"deny": rules.Deny, "ask": rules.Ask, "default": rules.Default, "native": c.NativeOnly}, true)
	keep("mcpServers", disabled, len(disabled) > 0)
	keep("onlyServers", c.onlyServers, c.onlyServers != nil)
	keep("withholdEnv", c.withholdEnv, c.withholdEnv != nil)
	keep("disabledSkills", c.DisabledSkills, c.DisabledSkills != nil)
	keep("onlySkills", c.OnlySkills, c.OnlySkills != nil)
	return kept.JSON(), nil
}

func (r scope) innerRestrictions(kind string, v hujson.Value) (json.RawMessage, error) {
	var scopes wire.Object
	err := r.members(v, func(name string, v hujson.Value) error {
		if kind == "hosts" {
			if err := r.config.checkHost(name); err != nil {
				return err
			}
		}
		kept, err := r.inside(kind, name, v).restrictions()
		scopes = append(scopes, wire.Member{Key: name, Value: kept})
		return err
	})
	return scopes.JSON(), err
}

// disabledServers returns an "mcpServers" that turns off the servers which are off.
func (c *Config) disabledServers() map[string]json.RawMessage {
	servers := map[string]json.RawMessage{}
	for name, definition := range c.Definitions {
		if definition.Disabled {
			servers[name] = json.RawMessage(`{"disabled":true}`)
		}
	}
	return servers
}
