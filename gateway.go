package skillgate

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"sync/atomic"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/core/catalog"
	"github.com/skillgate/skillgate/internal/core/gateway"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/hosts"
	"github.com/skillgate/skillgate/internal/hosts/setup"
)

// Options say how to open a [Gateway]. The zero value gives what the skillgate
// command gives in the working folder.
type Options struct {
	Dir        string   // the project's working folder
	ConfigFile string   // read this configuration alone
	Host       string   // add this host's scope of the configuration, and follow its rules
	User       string   // add this person's scope
	SkillDirs  []string // in place of the project's, the user's and the built-in skills
	Off        bool     // list every tool and skill, as if there were no gateway

	// ExtraSkillDirs come before all other folders of skills.
	ExtraSkillDirs []string
	// Offline starts no server, so the catalog has only the tools that are cached.
	Offline bool
	// Untracked neither records use nor learns from it, and ranks as if there had been none.
	Untracked bool
	// InferHost takes for Host the one that setup has been run for, if there is just one.
	InferHost bool
	// Withhold names the environment variables that hold your agent's keys. No server
	// inherits them, or with them the one that [AgentSettings.APIKeyEnv] names.
	Withhold []string
	Logger   *slog.Logger // nil discards
}

// A Gateway holds the catalog of skills and tools, and the MCP servers behind
// it. It follows changes to their files, and is safe for concurrent use.
type Gateway struct {
	core     *gateway.Gateway
	inferred bool        // the user has not named the host
	listed   atomic.Bool // every server has been waited for once
}

// Open reads the configuration. A server starts only to be listed for the
// first time or to renew a list that is a day old, or when its tool is called.
func Open(o Options) (*Gateway, error) {
	g := &Gateway{}
	if o.InferHost && o.Host == "" && o.ConfigFile == "" {
		o.Host = setup.OnlyHost(o.Dir)
		g.inferred = o.Host != ""
	}
	var err error
	g.core, err = hosts.Open(gateway.Options{
		Config: config.Options{
			Dir: o.Dir, File: o.ConfigFile, Host: o.Host, User: o.User, SkillDirs: o.SkillDirs, ExtraSkillDirs: o.ExtraSkillDirs,
		},
		Off: o.Off, Offline: o.Offline, Untracked: o.Untracked, Withhold: o.Withhold, Logger: o.Logger,
	})
	if err != nil {
		return nil, err
	}
	return g, nil
}

// Close stops the servers that the gateway started.
func (g *Gateway) Close() error { return g.core.Close() }

// Dir returns the working folder, as an absolute path.
func (g *Gateway) Dir() string { return g.core.Config().Dir }

// AgentSettings are the "agent" section of the configuration.
type AgentSettings struct {
	Provider     string
	BaseURL      string
	APIKeyEnv    string
	Model        string
	Models       map[string]string // alias to model id
	MaxSteps     int
	MaxTokens    int
	SearXNG      string
	AllowPrivate bool
}

// Agent returns the user's settings for an agent, as they are now.
func (g *Gateway) Agent() AgentSettings { return AgentSettings(g.core.Config().Agent) }

// A Tool is what a model needs in order to call something.
type Tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	InputSchema json.RawMessage `json:"inputSchema"` // a JSON Schema of an object
}

// A Func runs a registered tool with the model's arguments, a JSON object.
// The model reads the text, or else the error.
type Func func(ctx context.Context, arguments json.RawMessage) (string, error)

// Register adds a tool of the program's own to the catalog, where it is dormant
// until a run needs it. Without an input schema it takes any object.
func (g *Gateway) Register(tool Tool, run Func) error {
	if tool.InputSchema == nil {
		tool.InputSchema = json.RawMessage(`{"type":"object"}`)
	}
	definition, err := json.Marshal(tool)
	switch {
	case !catalog.ValidToolName(tool.Name):
		return fmt.Errorf("register %q: a name is 1 to %d letters, digits, _ and -", tool.Name, catalog.MaxToolName)
	case err != nil || wire.View(tool.InputSchema).Get("type").Str != "object":
		return fmt.Errorf(`register %s: the input schema must be JSON with "type": "object"`, tool.Name)
	case run == nil:
		return fmt.Errorf("register %s: the function is nil", tool.Name)
	}
	return g.core.Register(tool.Name, definition, func(ctx context.Context, arguments json.RawMessage) (json.RawMessage, error) {
		text, err := run(ctx, arguments)
		return gateway.TextResult(text), err
	})
}
