package skillgate

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/core/catalog"
	"github.com/skillgate/skillgate/internal/core/gateway"
	"github.com/skillgate/skillgate/internal/core/live"
	"github.com/skillgate/skillgate/internal/core/route"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/hosts"
	"github.com/skillgate/skillgate/skill"
)

// Options say how to open a [Gateway]. The zero value gives what the skillgate
// command gives in the working folder.
type Options struct {
	Dir        string       // the project's working folder
	ConfigFile string       // read this configuration alone
	Host       string       // add this host's scope of the configuration
	SkillDirs  []string     // in place of the project's, the user's and the built-in skills
	Off        bool         // list every tool and skill, as if there were no gateway
	Logger     *slog.Logger // nil discards
}

// A Gateway holds the catalog of skills and tools, and the MCP servers behind
// it. It is safe for concurrent use.
type Gateway struct{ core *gateway.Gateway }

// Open reads the configuration. A server starts only to be listed for the
// first time or to renew a list that is a day old, or when its tool is called.
func Open(o Options) (*Gateway, error) {
	core, err := hosts.Open(gateway.Options{
		Config: config.Options{Dir: o.Dir, File: o.ConfigFile, Host: o.Host, SkillDirs: o.SkillDirs},
		Off:    o.Off, Logger: o.Logger,
	})
	if err != nil {
		return nil, err
	}
	return &Gateway{core}, nil
}

// Close stops the servers that the gateway started.
func (g *Gateway) Close() error { return g.core.Close() }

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

// Skills returns the catalog's skills by name, as for completing /name. Their
// bodies and metadata are left out.
func (g *Gateway) Skills() []*skill.Skill {
	var skills []*skill.Skill
	for e := range g.core.Snapshot(context.Background(), live.Recent).All(route.Skill) {
		skills = append(skills, e.Skill)
	}
	return skills
}

// Problems returns an error for each skill, server or setting that is left out
// of the catalog because something is wrong with it.
func (g *Gateway) Problems() []error {
	var errs []error
	for _, p := range g.core.Problems() {
		if p.Severity == skill.Error {
			errs = append(errs, fmt.Errorf("%s: %s", p.Where(), p.Message))
		}
	}
	return errs
}
