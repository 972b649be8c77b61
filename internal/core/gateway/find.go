package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/core/catalog"
	"github.com/skillgate/skillgate/internal/core/live"
	"github.com/skillgate/skillgate/internal/core/results"
	"github.com/skillgate/skillgate/internal/core/route"
	"github.com/skillgate/skillgate/internal/servers/pool"
)

// findTool returns the tool of exactly this name. It waits only for a server
// that could own the name, so a hung server delays no other's calls. If a
// caller is about to run the tool, a server that has to be listed stays up.
func (r *Run) findTool(ctx context.Context, name string, caller *Caller) (catalog.Entry, error) {
	s := r.g.Snapshot(ctx, live.Known)
	if e, ok := s.Find(route.Tool, name); ok {
		return e, nil
	}
	if e, ok := r.g.host().findShortened(s, name); ok {
		return e, nil
	}
	if name == results.Name && r.keepsAside() {
		return resultReader(), nil
	}
	j := r.judge(*cmp.Or(caller, &Caller{}))
	if err := j.refuseHidden(s, name); err != nil {
		return catalog.Entry{}, err
	}

	mayOwn := func(server string) bool { return catalog.MayOwn(server, name) }
	need := live.Need{Edits: live.Now, Only: mayOwn, Patience: pool.Forever, Insist: true}
	need.List = func(s *live.Snapshot) []string {
		unlisted := s.Pool.Names(func(server *pool.Server) bool { return mayOwn(server.Name) && server.MayOfferMore() })
		if caller != nil && len(unlisted) == 1 {
			s.Pool.Get(unlisted[0]).Expect(caller.towards(unlisted[0]))
		}
		return unlisted
	}
	// Only if the first look fails is a server that is warming up waited for.
	for _, need.Warm = range []bool{false, true} {
		s = r.g.Snapshot(ctx, need)
		if e, ok := s.Find(route.Tool, name); ok {
			return e, nil
		}
		if err := j.refuseHidden(s, name); err != nil {
			return catalog.Entry{}, err
		}
		need.List = func(s *live.Snapshot) []string {
			return slices.DeleteFunc(live.Provisional(s), func(server string) bool { return !mayOwn(server) })
		}
	}

	owners := s.Pool.Names(func(server *pool.Server) bool { return mayOwn(server.Name) })
	for _, server := range owners {
		if failure := s.Pool.Get(server).Health().Error; failure != "" && !s.Server(server).Listed {
			return catalog.Entry{}, errors.New(failure)
		}
	}
	if len(owners) == 0 {
		s = r.g.Snapshot(ctx, live.Settled) // so as to have names to offer
	}
	return catalog.Entry{}, notFound(s, j, route.Tool, name)
}

// FindSkill returns the skill of exactly this name, or of this folder name.
func (g *Gateway) FindSkill(ctx context.Context, name string) (catalog.Entry, error) {
	if e, ok := g.Snapshot(ctx, live.Recent).Find(route.Skill, name); ok {
		return e, nil
	}
	need := live.Settled
	need.Edits = live.Now
	s := g.Snapshot(ctx, need)
	if e, ok := s.Find(route.Skill, name); ok {
		return e, nil
	}
	return catalog.Entry{}, notFound(s, g.judge(s.Config, "", ""), route.Skill, name)
}

// A NotFoundError reports a name that is not in the catalog.
type NotFoundError struct {
	Kind    route.Kind
	Name    string
	Nearest []string
}

func (e *NotFoundError) Error() string {
	message := fmt.Sprintf("no %s is named %q", e.Kind, clip(e.Name, 100))
	if len(e.Nearest) > 0 {
		message += "; the nearest are " + strings.Join(e.Nearest, ", ")
	}
	return message
}

func notFound(s *live.Snapshot, j judge, kind route.Kind, name string) error {
	err := &NotFoundError{Kind: kind, Name: name}
	for _, i := range s.Index.Nearest(name, kind, 3) {
		if e := s.Entry(i); j.offers(e) {
			err.Nearest = append(err.Nearest, e.Name)
		}
	}
	return err
}
