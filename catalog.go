package skillgate

import (
	"context"
	"fmt"
	"strings"

	"github.com/skillgate/skillgate/internal/core/catalog"
	"github.com/skillgate/skillgate/internal/core/gateway"
	"github.com/skillgate/skillgate/internal/core/live"
	"github.com/skillgate/skillgate/internal/core/route"
	"github.com/skillgate/skillgate/internal/format/plain"
	"github.com/skillgate/skillgate/internal/servers/pool"
	"github.com/skillgate/skillgate/skill"
)

// A Kind tells tools from skills.
type Kind string

// The kinds.
const (
	ToolKind  = Kind(route.Tool)
	SkillKind = Kind(route.Skill)
)

// An Entry is one skill or tool of the catalog.
type Entry struct {
	Kind        Kind   `json:"kind"`
	Name        string `json:"name"`
	Server      string `json:"server"` // "" for a local skill or a registered tool
	Tool        string `json:"tool"`   // a tool's name on its server
	Description string `json:"description"`

	// A skill also has these.
	Skill  *skill.Skill `json:"-"` // without its body and metadata
	Source string       `json:"-"` // project, user, mcp or builtin
	Hides  []string     `json:"-"` // the files of the skills that lost this name
}

func entryOf(e catalog.Entry) Entry {
	return Entry{Kind(e.Kind), e.Name, e.Server, e.Tool, e.Description, e.Skill, string(e.Source), e.Hides}
}

// Wait lists the servers that the cache lacks, until each has answered or
// failed. [Gateway.Search] and [Gateway.Route] do that by themselves, once.
func (g *Gateway) Wait(ctx context.Context) error { return g.wait(ctx, live.Complete) }

func (g *Gateway) wait(ctx context.Context, need live.Need) error {
	g.core.Snapshot(ctx, need)
	g.listed.Store(ctx.Err() == nil)
	return context.Cause(ctx)
}

// readyToRank waits for the servers, the first time.
func (g *Gateway) readyToRank(ctx context.Context) error {
	if g.listed.Load() {
		return nil
	}
	need := live.Complete
	need.Ranking = true
	return g.wait(ctx, need)
}

// Starting returns the servers that are being listed now.
func (g *Gateway) Starting() []string { return g.core.Settings().Pool.Names((*pool.Server).Starting) }

func (g *Gateway) recent() *live.Snapshot { return g.core.Snapshot(context.Background(), live.Recent) }

// Entries returns the skills and then the tools, by name, or those of one kind.
// It starts no server, and so lacks the tools of any that has never been listed.
func (g *Gateway) Entries(kind Kind) []Entry {
	s := g.recent()
	offers := g.core.NewRun().Offers(gateway.Caller{})
	entries := make([]Entry, 0, s.Count(route.Kind(kind)))
	for e := range s.All(route.Kind(kind)) {
		// The user can still invoke a skill that the host keeps from the model.
		if e.Kind == route.Skill || e.AppOnly || offers(e) {
			entries = append(entries, entryOf(e))
		}
	}
	return entries
}

// Find returns the entry of exactly this name. It starts no server.
func (g *Gateway) Find(kind Kind, name string) (Entry, bool) {
	e, ok := g.recent().Find(route.Kind(kind), name)
	return entryOf(e), ok
}

// Skills returns the catalog's skills by name, as for completing /name. Their
// bodies and metadata are left out.
func (g *Gateway) Skills() []*skill.Skill {
	var skills []*skill.Skill
	for _, e := range g.Entries(SkillKind) {
		named := *e.Skill
		named.Name = e.Name
		skills = append(skills, &named)
	}
	return skills
}

// Check returns all that is known to be wrong with a skill, a server or a setting.
func (g *Gateway) Check() []skill.Problem { return g.core.Problems() }

// Problems returns an error for each of those that is left out of the catalog.
func (g *Gateway) Problems() []error {
	var errs []error
	for _, p := range g.Check() {
		if p.Severity == skill.Error {
			errs = append(errs, fmt.Errorf("%s: %s", p.Where(), p.Message))
		}
	}
	return errs
}

// Gaps says, in a line each, what an answer from the catalog does not take into account.
func (g *Gateway) Gaps() []string {
	s := g.core.Snapshot(context.Background(), live.Known)
	var gaps []string
	for _, p := range s.Config.Problems {
		gaps = append(gaps, fmt.Sprintf("%s; %s", p, p.Remedy))
	}
	if unlisted := s.Unlisted(); len(unlisted) > 0 {
		gaps = append(gaps, fmt.Sprintf("the catalog lacks the tools of %s; `skillgate status` says why", strings.Join(unlisted, ", ")))
	}
	if s.Rejected > 0 {
		gaps = append(gaps, plain.Count(s.Rejected, "skill file")+" did not load; `skillgate status` says why")
	}
	return gaps
}

// OtherHosts returns the hosts whose own servers are left out because no host was named.
func (g *Gateway) OtherHosts() []string {
	if c := g.core.Config(); c.Host == "" {
		return c.OtherHosts
	}
	return nil
}

// ShowOptions fill in a skill's placeholders.
type ShowOptions struct {
	Arguments string   // $ARGUMENTS
	Message   string   // $USER_MESSAGE
	Files     []string // $FILE_CONTEXT
}

// Show returns a skill, and its instructions as a model gets them.
func (g *Gateway) Show(ctx context.Context, name string, o ShowOptions) (Entry, string, error) {
	e, err := g.core.FindSkill(ctx, name)
	if err != nil {
		return Entry{}, "", err
	}
	run := g.core.NewRun()
	run.Restore(gateway.State{Message: o.Message, Files: o.Files})
	rendered, err := run.Render(ctx, e, o.Arguments, gateway.Caller{})
	return entryOf(e), rendered.Text, err
}
