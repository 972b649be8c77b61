package mcpserver

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skillgate/skillgate/internal/core/gateway"
	"github.com/skillgate/skillgate/internal/format/wire"
)

// habits are the ways of a host that the server has to allow for.
type habits struct {
	// relists is set if it lists the tools again when they change, but does not
	// itself wait for that before it turns to the model.
	relists bool
	// defersTools is set if it hides a server's tools behind its own search.
	defersTools bool
	// addsArgument is one that it adds to every schema, and passes on to the server.
	addsArgument string
}

// host recognises the sender by its own name, or else by --host.
func (r *request) host() habits {
	for _, name := range []string{strings.ToLower(r.program), r.g.Config().Host} {
		switch {
		case name == "claude" || name == "claude-code":
			return habits{relists: true, defersTools: true}
		case strings.HasPrefix(name, "gemini"):
			return habits{relists: true, addsArgument: "wait_for_previous"}
		case strings.HasPrefix(name, "opencode"):
			return habits{relists: true}
		}
	}
	return habits{}
}

// ownArguments returns a call's arguments without what the host has added.
func (h habits) ownArguments(arguments json.RawMessage) json.RawMessage {
	if h.addsArgument != "" {
		_, arguments = wire.Take(arguments, h.addsArgument)
	}
	return arguments
}

// revisionsFor returns the revisions that a host is served. Crush cannot elicit,
// so a tool that needs approval must be native there, which takes a session.
func revisionsFor(host string) []string {
	return slices.DeleteFunc(mcp.SupportedProtocolVersions(), func(revision string) bool {
		return host == "crush" && revision >= wire.Stateless
	})
}

// alwaysLoaded marks the capability tools as not to be deferred by Claude Code.
func alwaysLoaded(tools []json.RawMessage) []json.RawMessage {
	for i, tool := range tools {
		if fields := wire.ParseObject(tool); gateway.IsCapability(wire.Text(fields.Get("name"))) {
			fields.Set("_meta", json.RawMessage(`{"anthropic/alwaysLoad":true}`))
			tools[i] = fields.JSON()
		}
	}
	return tools
}
