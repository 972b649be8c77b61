package host

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/skillgate/skillgate/internal/core/gateway"
	"github.com/skillgate/skillgate/internal/core/policy"
)

// Guards are the user's own pre-tool hooks that go by the names of tools, and
// so do not see a call through the gateway. Setup leaves their servers with the
// host, but one may come later, or with a clone.
type Guards []guard

type guard struct {
	matcher *regexp.Regexp
	file    *File
}

// GuardsIn finds the guards of an event in files of the shape that most hosts
// share. The host puts the prefix before the names of the gateway's tools.
func GuardsIn(layers Layers, event, prefix string) Guards {
	var guards Guards
	for _, f := range layers {
		for _, hook := range f.Get("hooks", event).Items() {
			text := hook.Get("matcher").Text()
			if !strings.Contains(text, "mcp") && !strings.Contains(text, ".") {
				continue // it is for every tool, or lists the host's own
			}
			matcher, err := regexp.Compile(text)
			if err != nil { // the host's expressions can do more, so it may be for any server
				matcher = regexp.MustCompile("^mcp_")
			} else if matcher.MatchString(prefix + gateway.CallTool) {
				continue
			}
			guards = append(guards, guard{matcher, f})
		}
	}
	return guards
}

// Apply makes the user decide in place of a guard that would have seen a use,
// whose tool the host knew by this name.
func (guards Guards) Apply(ruling policy.Ruling, use policy.Use, name string) policy.Ruling {
	if ruling.Verdict == policy.Deny || use.ServerTool == "" || use.Server == ServerName {
		return ruling
	}
	for _, g := range guards {
		if g.matcher.MatchString(name) {
			ruling = g.file.Ruling(policy.Ask, "a hook for "+name+" that does not see calls through the gateway", "hooks", g.matcher.String())
			ruling.EveryTime = true
			return ruling
		}
	}
	return ruling
}

// GuardsOfAll returns a guard of every tool for each file that has a hook for this event.
func GuardsOfAll(layers Layers, event string) Guards {
	var guards Guards
	for _, f := range layers {
		if len(f.Get("hooks", event).Items()) > 0 {
			guards = append(guards, guard{regexp.MustCompile(""), f})
		}
	}
	return guards
}

// GuardsByName is like [GuardsIn], for a host whose matchers are of whole names
// that have no prefix to tell a server's tools by.
func GuardsByName(layers Layers, gatewayTool string, events ...string) Guards {
	var guards Guards
	for _, f := range layers {
		for _, event := range events {
			for _, hook := range f.Get("hooks", event).Items() {
				matcher, err := regexp.Compile("^(?:" + cmp.Or(hook.Get("matcher").Text(), ".*") + ")$")
				if err == nil && !matcher.MatchString(gatewayTool) {
					guards = append(guards, guard{matcher, f})
				}
			}
		}
	}
	return guards
}
