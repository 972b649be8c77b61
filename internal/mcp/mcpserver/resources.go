package mcpserver

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/core/gateway"
	"github.com/skillgate/skillgate/internal/core/live"
	"github.com/skillgate/skillgate/internal/core/route"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/servers/pool"
)

// A noResourceError reports a URI that no server has, or none that the client may use.
type noResourceError struct{ uri string }

func (e noResourceError) Error() string { return fmt.Sprintf("no resource has the URI %.200q", e.uri) }

func (r *request) listResources(ctx context.Context) (json.RawMessage, error) {
	r.g.Snapshot(ctx, live.Settled)
	resources, templates := r.resources(r.run())
	r.noteListed(resourceList, digest(resources, templates))
	return listResult("resources", resources), nil
}

func (r *request) listTemplates(ctx context.Context) (json.RawMessage, error) {
	r.g.Snapshot(ctx, live.Settled)
	_, templates := r.resources(r.run())
	r.presumeListed(resourceList)
	return listResult("resourceTemplates", templates), nil
}

// resources returns those that a run may read, and the templates, as MCP lists them.
func (a *account) resources(run *gateway.Run) (resources, templates []json.RawMessage) {
	mayRead := a.readTest(run)
	readable := func(all []listedResource) (definitions []json.RawMessage) {
		for _, resource := range all {
			if mayRead(resource.location) {
				definitions = append(definitions, resource.definition)
			}
		}
		return definitions
	}
	d := a.currentDirectory()
	return readable(d.resources), readable(d.templates)
}

// serverTest returns a test of whether a run may use a server. It asks once about each.
func serverTest(run *gateway.Run) func(server string) bool {
	known := map[string]bool{}
	return func(server string) bool {
		allowed, asked := known[server]
		if !asked {
			_, err := run.Server(server, gateway.Caller{})
			allowed = err == nil
			known[server] = allowed
		}
		return allowed
	}
}

// readTest returns a test of whether a run may read a server's resource. The
// files of a server's skill are resources too, and the skill's rules hold for them.
func (a *account) readTest(run *gateway.Run) func(location) bool {
	mayUse := serverTest(run)
	maySee := skillFileTest(run)
	d := a.currentDirectory()
	s := a.snapshot()
	return func(at location) bool {
		if !mayUse(at.server) {
			return false
		}
		skill, file, inSkill := d.skillAt(at)
		if !inSkill {
			return true
		}
		e, found := s.Find(route.Skill, skill.name)
		return found && maySee(e, file)
	}
}

// locate returns where a URI may be read, the likeliest place first.
func (a *account) locate(ctx context.Context, run *gateway.Run, uri string) []location {
	candidates := a.candidates(ctx, uri)
	mayRead := a.readTest(run)
	var places []location
	for _, at := range candidates {
		if !slices.Contains(places, at) && mayRead(at) {
			places = append(places, at)
		}
	}
	return places
}

func (a *account) candidates(ctx context.Context, uri string) []location {
	if at, isAlias := parseAlias(uri); isAlias {
		a.g.Snapshot(ctx, live.Settled) // so that the server's skills are known
		return []location{at}
	}
	servers := a.claimants(uri)
	if servers == nil {
		a.g.Snapshot(ctx, live.Settled)
		servers = a.claimants(uri)
	}
	if servers == nil {
		// A result may link to a resource that its server never lists.
		running := a.g.Settings().Pool.Names((*pool.Server).Running)
		servers = slices.Concat(a.currentDirectory().schemes[schemeOf(uri)], running)
	}
	var places []location
	for _, server := range servers {
		places = append(places, location{server, uri})
	}
	return places
}

func (a *account) claimants(uri string) []string {
	if strings.HasPrefix(uri, pageScheme) {
		if owner := a.currentApps().owners[uri]; owner != "" {
			return []string{owner}
		}
	}
	return a.currentDirectory().claimants(uri)
}

// relay sends a request about params.uri to one server after another, until one has it.
func (a *account) relay(ctx context.Context, run *gateway.Run, method string, params wire.Object, caller gateway.Caller) (json.RawMessage, location, error) {
	uri := wire.Text(params.Get("uri"))
	var failure error
	for _, at := range a.locate(ctx, run, uri) {
		params.Set("uri", wire.Quote(at.uri))
		result, err := run.Request(ctx, at.server, method, params.JSON(), caller)
		switch {
		case err == nil || ctx.Err() != nil:
			return result, at, err
		case lacksMethod(err):
		case wire.AsError(err).Code == wire.CodeInvalidParams && a.isGuess(at):
		case failure == nil:
			failure = err
		}
	}
	return nil, location{}, cmp.Or[error](failure, noResourceError{uri})
}

// isGuess reports whether a server is asked only because it happens to be running.
func (a *account) isGuess(at location) bool {
	return !slices.Contains(slices.Concat(a.claimants(at.uri), a.currentDirectory().schemes[schemeOf(at.uri)]), at.server)
}

func (r *request) readResource(ctx context.Context) (json.RawMessage, error) {
	uri := wire.Text(r.params.Get("uri"))
	if e, file, ok := r.localSkillAt(ctx, uri); ok {
		return r.readSkillFile(ctx, e, file, uri)
	}
	result, at, err := r.relay(ctx, r.run(), r.method, r.relayed(), r.caller)
	if err == nil && strings.HasPrefix(uri, pageAliasPrefix) {
		result = withAddress(result, at.uri, uri)
	}
	return result, err
}

// withAddress gives a page the address that the host asked for, by which it looks for it in the result.
func withAddress(result json.RawMessage, own, asked string) json.RawMessage {
	fields := wire.ParseObject(result)
	contents := wire.ParseArray(fields.Get("contents"))
	for i, content := range contents {
		if page := wire.ParseObject(content); wire.Text(page.Get("uri")) == own {
			page.Set("uri", wire.Quote(asked))
			contents[i] = page.JSON()
		}
	}
	fields.Set("contents", wire.Encode(contents))
	return fields.JSON()
}

// locateTemplate returns the server of the template that ref names, and makes ref that server's own.
func (r *request) locateTemplate(ctx context.Context, ref *wire.Object) (server string, err error) {
	uri := wire.Text(ref.Get("uri"))
	places := r.locate(ctx, r.run(), uri)
	if len(places) == 0 {
		return "", noResourceError{uri}
	}
	ref.Set("uri", wire.Quote(places[0].uri))
	return places[0].server, nil
}
