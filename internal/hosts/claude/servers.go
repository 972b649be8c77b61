package claude

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/internal/format/plain"
	"github.com/skillgate/skillgate/internal/hosts/host"
	"github.com/skillgate/skillgate/skill"
)

// followMark stands before a name in disabledMcpServers where setup has switched
// that server off so that the gateway can run it.
const followMark = host.ServerName + ":"

// readBarred notes the servers that are switched off or denied by their names.
func (r *rules) readBarred() {
	r.barred = map[string]policy.Ruling{}
	switchedOff := r.project.Get("disabledMcpServers").Texts()
	isListed := setOf(switchedOff)
	for _, name := range switchedOff {
		if strings.HasPrefix(name, followMark) || isListed[followMark+name] || r.copied.Get(name) != nil {
			continue
		}
		ruling := r.state.Ruling(policy.Deny, "disabledMcpServers", filepath.ToSlash(r.root), "disabledMcpServers", name)
		r.barred[name] = ruling
		r.barred[plain.SafeName(name)] = ruling // the gateway's name for a plugin's server
	}
	for _, f := range r.layers {
		for _, entry := range f.Get("deniedMcpServers").Items() {
			if name := entry.Get("serverName").Text(); name != "" {
				r.barred[name] = f.Ruling(policy.Deny, "deniedMcpServers", "deniedMcpServers", name)
			}
		}
	}
}

func setOf(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}

// A serverList names servers, each by its name, its command or its address.
type serverList struct {
	entries []host.Value
	file    *host.File
}

// gather joins the lists that the layers have under a key. It is nil if none has one.
func gather(layers host.Layers, key string) *serverList {
	value, file := layers.Find(key)
	if value == nil {
		return nil
	}
	list := &serverList{file: file}
	for _, f := range layers {
		list.entries = append(list.entries, f.Get(key).Items()...)
	}
	return list
}

func (r *rules) allowedServers() *serverList {
	if r.managed.Get("allowManagedMcpServersOnly").True() {
		return gather(r.managed, "allowedMcpServers")
	}
	return gather(r.layers, "allowedMcpServers")
}

// has reports whether an entry has a value under key that matches.
func (l *serverList) has(key string, matches func(host.Value) bool) bool {
	return slices.ContainsFunc(l.entries, func(entry host.Value) bool {
		return entry.Get(key) != nil && matches != nil && matches(entry.Get(key))
	})
}

// admits reports whether an allow list lets a server run. Its name counts only
// if the list has no entry of the key that describes its kind.
func (l *serverList) admits(name, key string, matches func(host.Value) bool) bool {
	if l.has(key, func(host.Value) bool { return true }) {
		return l.has(key, matches)
	}
	return l.has("serverName", func(v host.Value) bool { return v.Text() == name })
}

// describe returns the key under which a list would describe a server, and the test for its value.
func describe(s config.Server) (key string, matches func(host.Value) bool) {
	if s.URL != "" {
		return "serverUrl", func(v host.Value) bool { return matchesAddress(expand(v.Text()), s.URL) }
	}
	command := append([]string{s.Command}, s.Args...)
	return "serverCommand", func(v host.Value) bool {
		return slices.EqualFunc(v.Texts(), command, func(listed, word string) bool { return expand(listed) == word })
	}
}

func expand(text string) string {
	if !strings.Contains(text, "${") {
		return text
	}
	return os.Expand(text, func(reference string) string {
		name, fallback, _ := strings.Cut(reference, ":-")
		if value := os.Getenv(name); value != "" {
			return value
		}
		return fallback
	})
}

// matchesAddress compares part by part, so that a * in the host cannot reach into the path.
func matchesAddress(glob, address string) bool {
	split := func(text string) (origin, path string) {
		scheme, rest, _ := strings.Cut(text, "://")
		site, path, _ := strings.Cut(rest, "/")
		return strings.ToLower(scheme + "://" + strings.TrimSuffix(site, ".")), path
	}
	if !strings.Contains(glob, "://") {
		return policy.Matches(glob, address)
	}
	wantOrigin, wantPath := split(glob)
	origin, path := split(address)
	return policy.Matches(wantOrigin, origin) && (wantPath == "" || policy.Matches(wantPath, path))
}

// dropBarredServers takes out the servers that allowedMcpServers or
// deniedMcpServers bar. That takes their definitions, which a use does not have.
func dropBarredServers(c *config.Config) {
	r := readRules(c.Dir)
	allowed := r.allowedServers()
	denied := gather(r.layers, "deniedMcpServers")
	c.Stamps = append(c.Stamps, r.listStamps...)

	for name, s := range c.Servers {
		var by *host.File
		switch key, matches := describe(s); {
		case denied != nil && denied.has(key, matches):
			by = denied.file
		case allowed != nil && !allowed.admits(name, key, matches):
			by = allowed.file
		case filepath.Base(s.File) == ".skillgate.json" && r.rejected[name] != nil:
			by = r.rejected[name] // it stands for a server of .mcp.json
		default:
			continue
		}
		delete(c.Servers, name)
		c.Problems = append(c.Problems, skill.Problem{Path: by.Path, Severity: skill.Warning, Message: "it keeps the server " + name + " from running"})
	}
}
