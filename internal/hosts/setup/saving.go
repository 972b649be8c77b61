package setup

import (
	"context"
	"slices"
	"sync"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/core/catalog"
	"github.com/skillgate/skillgate/internal/core/gateway"
	"github.com/skillgate/skillgate/internal/core/live"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/hosts/host"
	"github.com/skillgate/skillgate/skill"
)

// An Index is a host's own list of skills, in each request.
type Index struct {
	Folders []string // where its skills come from
	// Size returns the bytes that a skill takes in it.
	Size func(*skill.Skill) int
	// Shortened returns those that a skill takes after setup, where the index stays but shrinks.
	Shortened func(*skill.Skill) int
}

// Indexed is an [Installer] of a host whose index setup replaces or shortens.
type Indexed interface{ Index(dir string) Index }

// Deferring is an [Installer] of a host that may keep tools out of requests by itself.
type Deferring interface {
	// DeferredSize returns the bytes that such a tool still takes, or nil if the host, as it is set, sends them whole.
	DeferredSize(dir string) func(name string) int
}

// TaggedSize is the size of a skill in the index that the Agent Skills standard suggests.
func TaggedSize(s *skill.Skill) int {
	const tags = 110
	return len(s.Name) + len(s.Description) + len(s.Path) + tags
}

// Cost returns the bytes that a host spends on an entry in each request, without the
// gateway and with it. lists, which may be nil, says whether the host still lists a skill.
func Cost(h host.Host, dir string, lists func(catalog.Entry) bool) func(catalog.Entry) (without, with int) {
	// It is made for every call of a tool, and used by few.
	index := sync.OnceValue(func() Index { return indexOf(h, dir) })
	deferred := sync.OnceValue(func() func(string) int { return deferredSize(h, dir) })

	return func(e catalog.Entry) (without, with int) {
		switch {
		case e.Skill != nil:
			return index().cost(e, lists != nil && lists(e))
		case deferred() != nil:
			return deferred()(e.Name), 0
		}
		return toolSize(h, e), 0
	}
}

func indexOf(h host.Host, dir string) Index {
	if indexed, ok := h.Setup.(Indexed); ok {
		return indexed.Index(dir)
	}
	return Index{Size: TaggedSize}
}

func deferredSize(h host.Host, dir string) func(string) int {
	if deferring, ok := h.Setup.(Deferring); ok {
		return deferring.DeferredSize(dir)
	}
	return nil
}

func (index Index) cost(e catalog.Entry, listed bool) (without, with int) {
	if !listed && (e.Skill.Dir == "" || !host.ReachesSkill(index.Folders, e.Skill)) {
		return 0, 0 // only the gateway has it
	}
	without = index.Size(e.Skill)
	switch {
	case !listed:
		return without, 0
	case index.Shortened != nil:
		return without, index.Shortened(e.Skill)
	}
	return without, without
}

// toolSize counts what hosts pass on of a tool's definition, which leaves out its annotations and its result's schema.
func toolSize(h host.Host, e catalog.Entry) int {
	const (
		framing       = 70
		addedArgument = 250 // with its description
	)
	definition := wire.ParseObject(e.Definition)
	size := len(e.Name) + len(definition.Get("description")) + len(definition.Get("inputSchema")) + framing
	if h.AddedArgument != "" {
		size += addedArgument
	}
	return size
}

// A Saving is what the gateway takes out of each of a host's requests.
type Saving struct {
	// Tools and Skills are how many the gateway has for the host.
	Tools  int `json:"tools"`
	Skills int `json:"skills"`
	// Bytes is Without less With, and below zero for a small catalog.
	Bytes   int `json:"bytes"`
	Without int `json:"without"`
	With    int `json:"with"`
	// ToolsDeferred is set if the host keeps tools' definitions out of requests by itself.
	ToolsDeferred bool `json:"tools_deferred"`
	// Uncounted is how many servers a plan moves without knowing their tools.
	Uncounted int `json:"uncounted,omitempty"`
}

// Measure returns the saving of a gateway that was opened for a host.
func Measure(ctx context.Context, h host.Host, g *gateway.Gateway) Saving {
	size := g.ContextSize()
	s := g.Snapshot(ctx, live.Known)
	return Saving{
		Tools: s.Tools, Skills: s.ModelSkills, Bytes: size.Saved, Without: size.Without, With: size.With,
		ToolsDeferred: deferredSize(h, g.Config().Dir) != nil,
	}
}

// A forecast is what a plan changes for the gateway of a host.
type forecast struct {
	servers        map[string]config.Server
	alwaysOn       []string
	skillFolders   []string
	disabledSkills []string
	replacesIndex  bool
	unlisted       int
}

func (p *Planner) foreseeServers(moved []*Server) {
	p.report.forecast.servers = map[string]config.Server{}
	for _, s := range moved {
		switch {
		case !p.appliesHere(s):
			continue
		case s.Listed():
			p.report.forecast.servers[s.Name], _ = s.definition(p.Host.Name, p.Dir) // it was started with it
		default:
			p.report.forecast.unlisted++ // and the gateway must not start what setup would not
		}
		if s.AlwaysOn {
			p.report.forecast.alwaysOn = append(p.report.forecast.alwaysOn, s.Name+"__*")
		}
	}
}

// measure opens the gateway that a host will have after the plan, to ask it for the saving as status will.
func (m *machine) measure(ctx context.Context, h host.Host, f forecast) Saving {
	g, err := gateway.Open(gateway.Options{
		Config: config.Options{Dir: m.Dir, Host: h.Name},
		Load: func(o config.Options) (*config.Config, error) {
			c, err := m.Load(o)
			if err == nil {
				f.applyTo(c)
			}
			return c, err
		},
		Host: func(c *config.Config) gateway.Host {
			core := m.ForCore(h, c)
			if f.replacesIndex {
				core.ListsSkill = nil
				core.Cost = Cost(h, c.Dir, nil)
			}
			return core
		},
	})
	if err != nil {
		return Saving{} // status names the cause
	}
	defer g.Close()
	g.Snapshot(ctx, live.Complete) // for the servers that are behind it already
	return Measure(ctx, h, g)
}

func (f forecast) applyTo(c *config.Config) {
	for name, server := range f.servers {
		c.AddServer(name, server)
	}
	for _, folder := range f.skillFolders {
		if root := (config.Root{Path: folder, Source: config.User}); !slices.Contains(c.SkillRoots, root) {
			c.SkillRoots = append(c.SkillRoots, root)
		}
	}
	c.AlwaysOn = append(c.AlwaysOn, f.alwaysOn...)
	c.DisabledSkills = append(c.DisabledSkills, f.disabledSkills...)
}
