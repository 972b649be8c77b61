// Package host defines the description of a coding agent that Skillgate plugs
// into. Each agent's own folder fills one in, and setup, the hook and the MCP
// front end work on it without knowing which agent it describes.
package host

import (
	"encoding/json"
	"path/filepath"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/core/catalog"
	"github.com/skillgate/skillgate/internal/core/gateway"
	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/internal/format/wire"
)

// ServerName is the gateway's name in a host's configuration.
const ServerName = "skillgate"

// ProviderNameLimit is the longest name of a tool that every model's provider takes.
const ProviderNameLimit = 64

// A Host is one coding agent. The zero value is a client of which nothing is
// known, and any function in it may be nil.
type Host struct {
	Name   string
	Title  string
	Folder string // where it keeps the user's settings

	Skills
	Protocol
	Hooks

	// Rules reads the host's own permission rules, as they are now for a folder.
	Rules func(dir string) Rules
	// Servers adds to its configuration the servers that follow the host's files,
	// and takes out those that the host would not start.
	Servers func(*config.Config)
	// Plugins adds the skills of the host's plugins to a configuration.
	Plugins func(*config.Config)
	// Setup edits the host's files. Package setup, which builds on this one, says what methods it has.
	Setup any
}

// Skills says where a host keeps skills, and what it does with them by itself.
type Skills struct {
	// UserSkills are its folders for the user's skills. Every host gets those of all.
	UserSkills []string
	// ProjectSkills are the folders that it reads in a project.
	ProjectSkills []string
	// SharedProjectSkills are those in a project that every host gets.
	SharedProjectSkills []string
	// UserSkillsWin is set if, of two skills of one name, it takes the user's and not the project's.
	UserSkillsWin bool

	// ListsSkill reports whether the host, working in dir, shows the model a
	// skill's name and loads that skill by itself.
	ListsSkill func(dir string, skill catalog.Entry) bool
	// CommandGrants returns the servers' tools that the host lets run unasked
	// because a prompt invokes one of its own commands.
	CommandGrants func(dir, prompt string) []string
	// ExpandsSkill reports whether the host, working in dir, puts a skill that
	// the user invoked in the context by itself.
	ExpandsSkill func(dir string, invoked gateway.Invocation) bool
}

// Protocol says how a host behaves as an MCP client.
type Protocol struct {
	// Client is how the name begins that it gives in the handshake, in lower case.
	Client string
	// ToolPrefix is what it puts before the names of the gateway's tools, if that is known.
	ToolPrefix string
	// Elicits is set if the gateway can put a question to its user.
	Elicits bool
	// AsksByName is set if it can ask its user about a tool only when the model
	// calls that tool under its own name.
	AsksByName bool
	// MaySkipQuestion says why it may run a call unasked although the ruling on the
	// real tool must be put to the user, and what to do then; or it returns "".
	// Outer is what its files say of the call as it sees it.
	MaySkipQuestion func(ruling, outer policy.Ruling) string
	// DefersTools is set if it keeps MCP tools out of requests by itself.
	DefersTools bool
	// AlwaysLoad is the _meta that keeps a tool from being deferred, if there is one.
	AlwaysLoad json.RawMessage
	// Relists is set if it lists the tools again when they change, but does not
	// wait for that before it turns to the model.
	Relists bool
	// NeedsSession is set if it must be served a revision of MCP that has sessions.
	NeedsSession bool
	// AddedArgument is one that it adds to every schema, and passes on to the server.
	AddedArgument string
	// ToolTitle is the title annotation by which its rules know the servers' tools that the gateway lists, if they need one.
	ToolTitle string
	// GuideLimit is how many bytes of a server's instructions reach the model; 0 is all.
	GuideLimit int
	// DropsGuide is set if a server's instructions never reach the model.
	DropsGuide bool
	// NameLimit is the longest name under which the gateway may list a tool; 0 is any.
	NameLimit int
	// CallIDKey is the key in a call's _meta that has the id which its hook event had.
	CallIDKey string
	// ModeOfCall adds what a call's _meta says to the mode that its hook event had, if it had one.
	ModeOfCall func(meta wire.Object, reported string) string
	// IdentifyCall returns the ids of the conversation and the run in a call's _meta.
	IdentifyCall func(meta wire.Object) (conversation, turn string)
}

// Path returns a path in the folder where the host keeps the user's settings.
func (h Host) Path(parts ...string) string {
	return filepath.Join(h.Folder, filepath.Join(parts...))
}

// AsListed returns the definition of one of the gateway's tools with what the host needs in it.
func (p Protocol) AsListed(tool gateway.Tool) json.RawMessage {
	isCapability := gateway.IsCapability(tool.Name)
	switch {
	case isCapability && p.AlwaysLoad != nil:
		return with(tool.Definition, "_meta", p.AlwaysLoad)
	case !isCapability && p.ToolTitle != "":
		annotations := wire.ParseObject(tool.Definition).Get("annotations")
		return with(tool.Definition, "annotations", with(annotations, "title", wire.Encode(p.ToolTitle)))
	}
	return tool.Definition
}

func with(object json.RawMessage, key string, value json.RawMessage) json.RawMessage {
	fields := wire.ParseObject(object)
	fields.Set(key, value)
	return fields.JSON()
}

// OwnArguments returns a call's arguments without what the host has added.
func (p Protocol) OwnArguments(arguments json.RawMessage) json.RawMessage {
	if p.AddedArgument == "" {
		return arguments
	}
	_, own := wire.Take(arguments, p.AddedArgument)
	return own
}
