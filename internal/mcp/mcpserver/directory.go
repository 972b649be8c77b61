package mcpserver

import (
	"cmp"
	"encoding/json"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/skillgate/skillgate/internal/core/live"
	"github.com/skillgate/skillgate/internal/core/route"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/servers/pool"
)

// A resource keeps its URI, because results link to it. Only where two servers
// have the same one does the later go by a prefix + server + "/" + URI.
const (
	aliasPrefix     = "skillgate://server/"
	pageAliasPrefix = pageScheme + "skillgate/" // a host shows a page under no other scheme
)

// A location is a resource as its own server knows it.
type location struct{ server, uri string }

func aliasOf(at location) string {
	prefix := aliasPrefix
	if strings.HasPrefix(at.uri, pageScheme) {
		prefix = pageAliasPrefix
	}
	return prefix + url.PathEscape(at.server) + "/" + at.uri
}

func parseAlias(uri string) (at location, ok bool) {
	for _, prefix := range []string{aliasPrefix, pageAliasPrefix} {
		if rest, found := strings.CutPrefix(uri, prefix); found {
			escaped, own, _ := strings.Cut(rest, "/")
			server, err := url.PathUnescape(escaped)
			return location{server, own}, err == nil
		}
	}
	return location{}, false
}

// A directory is what the servers of one catalog list.
type directory struct {
	resources, templates []listedResource
	owners               map[string]string               // by URI or template
	prefixes             []location                      // the fixed start of each template and skill, longest first
	schemes              map[string][]string             // the servers that use each
	skills               map[string]func() []remoteSkill // by server, read when first needed
}

type listedResource struct {
	location
	definition json.RawMessage // as it is offered
}

// A remoteSkill is a folder that a server offers through the skills extension.
type remoteSkill struct {
	folder string
	name   string // "" if the catalog leaves it out
}

func (a *account) currentDirectory() *directory { return a.directory.of(a.snapshot(), newDirectory) }

func newDirectory(s *live.Snapshot) *directory {
	d := &directory{owners: map[string]string{}, schemes: map[string][]string{}, skills: map[string]func() []remoteSkill{}}
	skillNames := map[location]string{}
	for e := range s.All(route.Skill) {
		if e.Remote != nil {
			folder := skillFolder(e.Server, e.Remote)
			skillNames[folder] = e.Name
			d.prefixes = append(d.prefixes, folder)
		}
	}
	for _, server := range s.Servers {
		held := s.Pool.Get(server.Name)
		d.skills[server.Name] = sync.OnceValue(func() []remoteSkill { return skillsOf(held, skillNames) })
		if server.Resources > 0 {
			d.add(held)
		}
	}
	slices.SortStableFunc(d.prefixes, func(a, b location) int { return len(b.uri) - len(a.uri) })
	return d
}

func (d *directory) add(server *pool.Server) {
	listing, _ := server.Listing()
	for _, resource := range listing.Resources {
		d.resources = append(d.resources, d.claim(server.Name, "uri", resource))
	}
	for _, definition := range listing.Templates {
		template := d.claim(server.Name, "uriTemplate", definition)
		d.templates = append(d.templates, template)
		prefix, _, _ := strings.Cut(template.uri, "{")
		d.prefixes = append(d.prefixes, location{server.Name, prefix})
	}
}

// skillsOf returns all that a server offers, the innermost folders first.
func skillsOf(server *pool.Server, names map[location]string) (skills []remoteSkill) {
	listing, _ := server.Listing()
	for _, record := range listing.Skills {
		if folder := skillFolder(server.Name, record); strings.HasSuffix(folder.uri, "/") {
			skills = append(skills, remoteSkill{folder.uri, names[folder]})
		}
	}
	slices.SortStableFunc(skills, func(a, b remoteSkill) int { return len(b.folder) - len(a.folder) })
	return skills
}

func skillFolder(server string, record json.RawMessage) location {
	return location{server, strings.TrimSuffix(wire.Text(wire.ParseObject(record).Get("uri")), skillFileName)}
}

// claim notes whose a resource or template is.
func (d *directory) claim(server, key string, definition json.RawMessage) listedResource {
	fields := wire.ParseObject(definition)
	at := location{server, wire.Text(fields.Get(key))}
	if scheme := schemeOf(at.uri); !slices.Contains(d.schemes[scheme], server) {
		d.schemes[scheme] = append(d.schemes[scheme], server)
	}
	d.owners[at.uri] = cmp.Or(d.owners[at.uri], server)
	if d.owners[at.uri] != server {
		fields.Set(key, wire.Quote(aliasOf(at)))
		definition = fields.JSON()
	}
	return listedResource{at, definition}
}

func schemeOf(uri string) string {
	scheme, _, _ := strings.Cut(uri, ":")
	return scheme
}

// claimants returns the server that lists the URI, or else those with a template or a skill for it.
func (d *directory) claimants(uri string) []string {
	if owner, ok := d.owners[uri]; ok {
		return []string{owner}
	}
	var servers []string
	for _, prefix := range d.prefixes {
		if strings.HasPrefix(uri, prefix.uri) {
			servers = append(servers, prefix.server)
		}
	}
	return servers
}

// skillAt returns the server's skill that a resource belongs to, and its name in that skill's folder.
func (d *directory) skillAt(at location) (skill remoteSkill, file string, ok bool) {
	skills := d.skills[at.server]
	if skills == nil {
		return remoteSkill{}, "", false
	}
	// As the server will read it, so that another spelling gets past no rule.
	uri, err := url.PathUnescape(at.uri)
	if err != nil {
		uri = at.uri
	}
	for _, skill := range skills() {
		folder, _ := url.PathUnescape(skill.folder)
		if file, inside := strings.CutPrefix(path.Clean(uri), path.Clean(folder)+"/"); inside {
			return skill, file, true
		}
	}
	return remoteSkill{}, "", false
}
