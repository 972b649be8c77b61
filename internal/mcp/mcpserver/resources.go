package mcpserver

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/skillgate/skillgate/internal/core/catalog"
	"github.com/skillgate/skillgate/internal/core/gateway"
	"github.com/skillgate/skillgate/internal/core/live"
	"github.com/skillgate/skillgate/internal/core/route"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/servers/pool"
)

// A resource keeps its URI, because results link to it. Only where two servers
// list the same one does the later go by aliasScheme + server + "/" + URI.
const aliasScheme = "skillgate://server/"

// A resourceSet offers the resources of all the servers, and the files of the
// user's skills, as one set. It is safe for concurrent use.
type resourceSet struct {
	g *gateway.Gateway

	mu          sync.Mutex
	directory   *directory
	subscribers map[Location]int
}

func newResourceSet(g *gateway.Gateway) *resourceSet {
	return &resourceSet{g: g, subscribers: map[Location]int{}}
}

// A Location is a resource as its own server knows it.
type Location struct{ Server, URI string }

// A NoResourceError reports a URI that no server has.
type NoResourceError struct{ URI string }

func (e *NoResourceError) Error() string {
	return fmt.Sprintf("no resource has the URI %.200q", e.URI)
}

// A directory is what the servers of one catalog list.
type directory struct {
	of                   *catalog.Catalog
	resources, templates []json.RawMessage
	owners               map[string]string // by URI or template
	prefixes             []Location        // the fixed start of each template, longest first
	schemes              map[string][]string
}

func (rs *resourceSet) current() *directory {
	s := known(rs.g)
	rs.mu.Lock()
	defer rs.mu.Unlock()
	if rs.directory == nil || rs.directory.of != s.Catalog {
		rs.directory = newDirectory(s)
	}
	return rs.directory
}

func newDirectory(s *live.Snapshot) *directory {
	d := &directory{of: s.Catalog, owners: map[string]string{}, schemes: map[string][]string{}}
	for _, server := range s.Servers {
		if server.Resources == 0 {
			continue
		}
		listing, _ := s.Pool.Get(server.Name).Listing()
		for _, resource := range listing.Resources {
			d.resources = append(d.resources, d.claim(server.Name, "uri", resource))
		}
		for _, template := range listing.Templates {
			d.templates = append(d.templates, d.claim(server.Name, "uriTemplate", template))
			prefix, _, _ := strings.Cut(wire.View(template).Get("uriTemplate").Str, "{")
			d.prefixes = append(d.prefixes, Location{server.Name, prefix})
		}
	}
	for e := range s.All(route.Skill) {
		if e.Remote != nil {
			d.prefixes = append(d.prefixes, Location{e.Server, strings.TrimSuffix(wire.View(e.Remote).Get("uri").Str, skillFileName)})
		}
	}
	slices.SortStableFunc(d.prefixes, func(a, b Location) int { return len(b.URI) - len(a.URI) })
	return d
}

// claim notes whose a resource or template is, and returns it as it is offered.
func (d *directory) claim(server, key string, definition json.RawMessage) json.RawMessage {
	fields := wire.ParseObject(definition)
	uri := wire.Text(fields.Get(key))
	if scheme := schemeOf(uri); !slices.Contains(d.schemes[scheme], server) {
		d.schemes[scheme] = append(d.schemes[scheme], server)
	}
	if owner := cmp.Or(d.owners[uri], server); owner != server {
		fields.Set(key, wire.Quote(aliasScheme+url.PathEscape(server)+"/"+uri))
		return fields.JSON()
	}
	d.owners[uri] = server
	return definition
}

func schemeOf(uri string) string {
	scheme, _, _ := strings.Cut(uri, ":")
	return scheme
}

// List returns the resources and the templates, as MCP lists them.
func (rs *resourceSet) List() (resources, templates []json.RawMessage) {
	d := rs.current()
	return d.resources, d.templates
}

// locate returns where a URI may be, the likeliest place first.
func (rs *resourceSet) locate(ctx context.Context, uri string) []Location {
	if rest, ok := strings.CutPrefix(uri, aliasScheme); ok {
		escaped, own, _ := strings.Cut(rest, "/")
		if server, _ := url.PathUnescape(escaped); rs.g.Settings().Pool.Get(server) != nil {
			return []Location{{server, own}}
		}
	}
	servers := rs.current().claimants(uri)
	if servers == nil {
		rs.g.Snapshot(ctx, live.Settled)
		servers = rs.current().claimants(uri)
	}
	if servers == nil {
		// A result may link to a resource that its server never lists.
		running := rs.g.Settings().Pool.Names((*pool.Server).Running)
		servers = slices.Concat(rs.current().schemes[schemeOf(uri)], running)
	}
	var places []Location
	for _, server := range servers {
		if place := (Location{server, uri}); !slices.Contains(places, place) {
			places = append(places, place)
		}
	}
	return places
}

// claimants returns the server that lists the URI, or else those with a template for it.
func (d *directory) claimants(uri string) []string {
	if owner, ok := d.owners[uri]; ok {
		return []string{owner}
	}
	var servers []string
	for _, prefix := range d.prefixes {
		if strings.HasPrefix(uri, prefix.URI) {
			servers = append(servers, prefix.Server)
		}
	}
	return servers
}

// relay sends a request about params.uri to one server after another, until one has it.
func (rs *resourceSet) relay(ctx context.Context, method string, params wire.Object, caller gateway.Caller) (json.RawMessage, Location, error) {
	uri := wire.Text(params.Get("uri"))
	var failure error
	for _, place := range rs.locate(ctx, uri) {
		params.Set("uri", wire.Quote(place.URI))
		result, err := rs.g.NewRun().Request(ctx, place.Server, method, params.JSON(), caller)
		switch {
		case err == nil || ctx.Err() != nil:
			return result, place, err
		case failure == nil && !lacksMethod(err):
			failure = err
		}
	}
	return nil, Location{}, cmp.Or(failure, error(&NoResourceError{uri}))
}

// Read answers resources/read.
func (rs *resourceSet) Read(ctx context.Context, run *gateway.Run, params wire.Object, caller gateway.Caller) (json.RawMessage, error) {
	uri := wire.Text(params.Get("uri"))
	if e, file, ok := offeredAt(rs.g, uri); ok {
		return readOffered(ctx, run, e, file, uri, caller)
	}
	result, _, err := rs.relay(ctx, "resources/read", params, caller)
	return result, err
}

// Complete answers completion/complete for a variable of a template.
func (rs *resourceSet) Complete(ctx context.Context, params wire.Object, caller gateway.Caller) (json.RawMessage, error) {
	ref := wire.ParseObject(params.Get("ref"))
	places := rs.locate(ctx, wire.Text(ref.Get("uri")))
	if len(places) == 0 {
		return nil, &NoResourceError{wire.Text(ref.Get("uri"))}
	}
	ref.Set("uri", wire.Quote(places[0].URI))
	params.Set("ref", ref.JSON())
	return relayCompletion(ctx, rs.g, places[0].Server, params, caller)
}

// Subscribe asks for a resource's updates, which go to the host. Each success
// needs an Unsubscribe. A resource that can report no update has no Server.
func (rs *resourceSet) Subscribe(ctx context.Context, uri string, caller gateway.Caller) (Location, error) {
	_, place, err := rs.relay(ctx, "resources/subscribe", uriParams(uri), caller)
	if _, unheard := errors.AsType[*NoResourceError](err); unheard && rs.exists(uri) {
		return Location{URI: uri}, nil // the gateway has told the client that it may subscribe
	} else if err != nil {
		return place, err
	}
	rs.count(place, +1)
	return place, nil
}

func (rs *resourceSet) exists(uri string) bool {
	_, _, offered := offeredAt(rs.g, uri)
	return offered || strings.HasPrefix(uri, aliasScheme) || rs.current().claimants(uri) != nil
}

// Unsubscribe undoes one Subscribe. The server is told when the last is undone.
func (rs *resourceSet) Unsubscribe(place Location) {
	if place.Server == "" || rs.count(place, -1) > 0 {
		return
	}
	// Nobody could act on a failure: updates without a subscriber are dropped.
	run, params := rs.g.NewRun(), uriParams(place.URI).JSON()
	_, _ = run.Request(context.Background(), place.Server, "resources/unsubscribe", params, gateway.Caller{})
	if rs.count(place, 0) > 0 { // somebody subscribed meanwhile
		_, _ = run.Request(context.Background(), place.Server, "resources/subscribe", params, gateway.Caller{})
	}
}

func (rs *resourceSet) count(place Location, change int) int {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	n := rs.subscribers[place] + change
	if rs.subscribers[place] = n; n == 0 {
		delete(rs.subscribers, place)
	}
	return n
}

func uriParams(uri string) wire.Object { return wire.Object{{Key: "uri", Value: wire.Quote(uri)}} }
