// Package gateway is Skillgate's core: it keeps the catalog current, answers
// the four capability tools, and decides what each run may see and do. The MCP
// server, the agent and the commands are thin front ends on it.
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
	"time"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/core/catalog"
	"github.com/skillgate/skillgate/internal/servers/upstream"
	"github.com/skillgate/skillgate/skill"
)

// SwitchVariable turns the gateway off when it is 0.
const SwitchVariable = "SELESAI_CAPABILITY_GATEWAY"

// Options say how to open a [Gateway].
type Options struct {
	Config config.Options
	// Load reads the configuration, now and whenever it has changed. It is [config.Load] if nil.
	Load    func(config.Options) (*config.Config, error)
	Host    Host
	Off     bool // list every tool and skill, as if there were no gateway
	Offline bool // never start a server
	Logger  *slog.Logger
}

// A Gateway is safe for concurrent use.
type Gateway struct {
	config  *config.Config
	off     bool
	offline bool
	log     *slog.Logger

	// ctx ends at Close, which waits for the work that was started under it.
	ctx    context.Context
	cancel context.CancelFunc
	work   sync.WaitGroup

	snapshot atomic.Pointer[snapshot]
	changes  atomic.Int64  // to the sources, by this process
	changed  chan struct{} // wakes Watch
	loading  sync.Mutex    // guards sources
	sources  catalog.Sources
	problems []skill.Problem // found at Open

	host        atomic.Pointer[upstream.Caller]
	servers     map[string]*server
	names       []string      // of the servers, sorted
	starts      chan struct{} // one token for each server that is starting
	lastArrival atomic.Int64  // when a server last joined the catalog, in Unix nanoseconds

	mu        sync.Mutex
	handlers  map[string]Handler
	listeners []func()
}

// A snapshot is a catalog and what is known of its age.
type snapshot struct {
	*catalog.Catalog
	changes int64         // Gateway.changes before it was loaded
	checked time.Time     // when it was last found true to its sources
	cost    time.Duration // of that check
}

// Open reads the configuration. It starts no server.
func Open(o Options) (*Gateway, error) {
	if o.Load == nil {
		o.Load = config.Load
	}
	c, err := o.Load(o.Config)
	if err != nil {
		return nil, err
	}
	g := &Gateway{
		config:   c,
		off:      o.Off || switchedOff(),
		offline:  o.Offline,
		log:      cmp.Or(o.Logger, slog.New(slog.DiscardHandler)),
		changed:  make(chan struct{}, 1),
		sources:  catalog.Sources{Config: c, Listings: catalog.NewListings(c.Servers)},
		problems: c.Problems,
		starts:   make(chan struct{}, maxStarting),
		handlers: map[string]Handler{},
	}
	g.ctx, g.cancel = context.WithCancel(context.Background())
	g.openServers()
	g.openModel()
	return g, nil
}

// switchedOff reports whether the environment turns the gateway off.
func switchedOff() bool {
	return slices.Contains([]string{"0", "false", "off", "no"}, strings.ToLower(strings.TrimSpace(os.Getenv(SwitchVariable))))
}

// Close stops every server that the gateway started.
func (g *Gateway) Close() error {
	g.cancel()
	var closing sync.WaitGroup
	for _, s := range g.servers {
		closing.Go(func() { _ = s.Close() }) // it is killed if it will not stop
	}
	closing.Wait()
	g.work.Wait()
	return nil
}

// Config returns the configuration, which must not be changed.
func (g *Gateway) Config() *config.Config { return g.config }

// Off reports whether the gateway is switched off.
func (g *Gateway) Off() bool { return g.off }

// Problems returns all that is known to be wrong.
func (g *Gateway) Problems() []skill.Problem {
	return slices.Concat(g.problems, g.serverProblems(), g.Catalog().Problems())
}

// A Handler runs one of a program's own tools and returns an MCP result.
type Handler func(ctx context.Context, arguments json.RawMessage) (json.RawMessage, error)

// Register adds a tool of the program's own to the catalog.
func (g *Gateway) Register(name string, definition json.RawMessage, handler Handler) error {
	g.mu.Lock()
	_, taken := g.handlers[name]
	if taken = taken || IsCapability(name); !taken {
		g.handlers[name] = handler
	}
	g.mu.Unlock()
	if taken {
		return fmt.Errorf("register %s: the name is taken", name)
	}

	g.loading.Lock()
	g.sources.Own = append(g.sources.Own, definition)
	g.loading.Unlock()
	g.noteChange()
	return nil
}

func (g *Gateway) handler(name string) Handler {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.handlers[name]
}
