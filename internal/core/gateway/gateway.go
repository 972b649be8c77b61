// Package gateway is Skillgate's core: runs, the four capability tools, and the
// one authorization of all that a run sees and does. The MCP server, the hook,
// the library and the commands are thin front ends on it.
package gateway

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/core/live"
	"github.com/skillgate/skillgate/internal/core/results"
	"github.com/skillgate/skillgate/internal/core/usage"
)

// SwitchVariable turns the gateway off when it is 0.
const SwitchVariable = "SELESAI_CAPABILITY_GATEWAY"

// Options say how to open a [Gateway].
type Options struct {
	Config config.Options
	// Load reads the configuration, now and whenever it has changed. It is [config.Load] if nil.
	Load func(config.Options) (*config.Config, error)
	// Host describes the coding agent that a configuration was loaded for. It is
	// asked often, and must read no file. It may be nil.
	Host func(*config.Config) Host

	Off       bool // list every tool and skill, as if there were no gateway
	Offline   bool // never start a server
	Untracked bool // neither learn from use nor record it, and rank as if there had been none
	// Withhold names the variables that hold an agent's keys. Neither they nor the
	// one in agent.apiKeyEnv are inherited by a server, unless its entry names them.
	Withhold []string

	Logger *slog.Logger
}

// A Gateway is one user's view of the skills and tools. It is safe for concurrent use.
type Gateway struct {
	*shared
	*live.Keeper
	user  string
	guide atomic.Pointer[guide] // the last one made

	conversations atomic.Int64 // whose saving is not recorded yet
}

// shared is what the gateways of all users have in common.
type shared struct {
	options  Options
	group    *live.Group
	handlers sync.Map // name to Handler
	learning sync.WaitGroup
	observer atomic.Pointer[func(Event)]
	usage    *usage.Recorder
	// mostUsed is read once, so that the guide stays as providers have cached it.
	mostUsed func() []string
	users    sync.Map // name to *Gateway
}

// Open reads the configuration. It starts no server.
func Open(o Options) (*Gateway, error) {
	if o.Load == nil {
		o.Load = config.Load
	}
	if o.Host == nil {
		o.Host = func(*config.Config) Host { return Host{} }
	}
	o.Off = o.Off || switchedOff()
	o.Logger = cmp.Or(o.Logger, slog.New(slog.DiscardHandler))

	record := usage.Record{Dir: config.UsageDir()}
	s := &shared{options: o, usage: usage.NewRecorder(record), mostUsed: sync.OnceValue(record.TopSkills)}
	s.group = live.NewGroup(live.Options{Load: s.load, Withheld: s.deniedServers, Offline: o.Offline, Logger: o.Logger})
	g, err := s.For(o.Config.User)
	if err != nil {
		s.group.Close()
	}
	return g, err
}

// switchedOff reports whether the environment turns the gateway off.
func switchedOff() bool {
	value := strings.ToLower(strings.TrimSpace(os.Getenv(SwitchVariable)))
	return slices.Contains([]string{"0", "false", "off", "no"}, value)
}

func (s *shared) load(user string) (*config.Config, error) {
	options := s.options.Config
	options.User = user
	c, err := s.options.Load(options)
	if err != nil || len(s.options.Withhold) == 0 {
		return c, err
	}
	for name, server := range c.Servers {
		server.Withhold = slices.Concat(server.Withhold, s.options.Withhold, []string{c.Agent.APIKeyEnv})
		c.Servers[name] = server
	}
	return c, nil
}

// For returns a token holder's own gateway, with their scope of the
// configuration. It shares the servers that are defined alike.
func (s *shared) For(user string) (*Gateway, error) {
	if g, ok := s.users.Load(user); ok {
		return g.(*Gateway), nil
	}
	keeper, err := s.group.Keeper(user)
	if err != nil {
		return nil, err
	}
	g, _ := s.users.LoadOrStore(user, &Gateway{shared: s, Keeper: keeper, user: user})
	return g.(*Gateway), nil
}

// Dismiss lets go of a token holder's gateway, and stops the servers that only they had.
func (s *shared) Dismiss(user string) {
	s.users.Delete(user)
	s.group.Dismiss(user)
}

// Close stops every server that was started, for any user.
func (s *shared) Close() error {
	for _, g := range s.users.Range {
		g.(*Gateway).recordSaving()
	}
	s.group.Close()
	s.learning.Wait()
	if err := s.usage.Flush(); err != nil {
		s.options.Logger.Warn("the last uses were not recorded", "error", err)
	}
	return nil
}

// Group returns what keeps the gateways of all users current.
func (s *shared) Group() *live.Group { return s.group }

// Logger returns where the gateway logs.
func (s *shared) Logger() *slog.Logger { return s.options.Logger }

// Off reports whether the gateway is switched off.
func (s *shared) Off() bool { return s.options.Off }

// Config returns the configuration as it is now. It must not be changed.
func (g *Gateway) Config() *config.Config { return g.Settings().Config }

// known returns the snapshot that costs next to nothing.
func (g *Gateway) known() *live.Snapshot { return g.Snapshot(context.Background(), live.Known) }

// A Handler runs one of a program's own tools and returns an MCP result.
type Handler func(ctx context.Context, arguments json.RawMessage) (json.RawMessage, error)

// Register adds a tool of the program's own to the catalog.
func (g *Gateway) Register(name string, definition json.RawMessage, handler Handler) error {
	if IsCapability(name) || name == results.Name {
		return fmt.Errorf("register %s: the name is taken", name)
	}
	if _, taken := g.handlers.LoadOrStore(name, handler); taken {
		return fmt.Errorf("register %s: the name is taken", name)
	}
	g.group.AddTool(definition)
	return nil
}
