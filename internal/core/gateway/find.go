package gateway

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/core/catalog"
	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/internal/core/route"
)

// findTool returns the tool of exactly this name. It waits only for a server
// that could own the name, so a hung server delays no other's calls. If a
// caller is about to run the tool, a server that has to be listed stays up.
func (g *Gateway) findTool(ctx context.Context, name string, caller *Caller) (catalog.Entry, error) {
	if e, ok := g.Catalog().Find(route.Tool, name); ok {
		return e, nil
	}
	if g.config.Permissions.Hides(policy.Use{Tool: name}) {
		return catalog.Entry{}, denied(name)
	}

	owners := slices.DeleteFunc(g.ServerNames(), func(server string) bool { return !catalog.MayOwn(server, name) })
	g.catchUp(ctx, owners...)
	g.Refresh()
	unlisted := slices.DeleteFunc(slices.Clone(owners), g.listedForHost)
	if caller != nil && len(unlisted) == 1 {
		g.Server(unlisted[0]).Expect(caller.Caller)
	}
	c := g.List(ctx, unlisted)
	if e, ok := c.Find(route.Tool, name); ok {
		return e, nil
	}
	for _, server := range owners {
		if failure := g.Health(server).Error; failure != "" && !c.Server(server).Listed {
			return catalog.Entry{}, errors.New(failure)
		}
	}
	if len(owners) == 0 {
		c = g.Settle(ctx) // so as to have names to offer
	}
	return catalog.Entry{}, notFound(c, route.Tool, name)
}

// FindSkill returns the skill of exactly this name, or of this folder name.
func (g *Gateway) FindSkill(ctx context.Context, name string) (catalog.Entry, error) {
	if e, ok := g.Recent().Find(route.Skill, name); ok {
		return e, nil
	}
	g.Refresh()
	c := g.Settle(ctx)
	if e, ok := c.Find(route.Skill, name); ok {
		return e, nil
	}
	return catalog.Entry{}, notFound(c, route.Skill, name)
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

func notFound(c *catalog.Catalog, kind route.Kind, name string) error {
	err := &NotFoundError{Kind: kind, Name: name}
	for _, i := range c.Index.Nearest(name, kind, 3) {
		err.Nearest = append(err.Nearest, c.Index.Name(i))
	}
	return err
}
