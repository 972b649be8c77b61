package catalog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/core/route"
	"github.com/skillgate/skillgate/internal/platform/parallel"
	"github.com/skillgate/skillgate/internal/platform/stamp"
	"github.com/skillgate/skillgate/internal/platform/store"
	"github.com/skillgate/skillgate/internal/servers/upstream"
	"github.com/skillgate/skillgate/skill"
)

// A builder gathers the parts of one snapshot.
type builder struct {
	Sources
	servers  []listedServer
	skills   []Entry
	named    map[string]int // positions in skills
	entries  []Entry        // the skills and the tools, in the catalog's order
	stamps   [][]byte
	problems []skill.Problem
	rejected int
}

// A listedServer is a server's definition with what it offers.
type listedServer struct {
	name   string
	listed bool
	closed bool
	config.Server
	upstream.Listing
}

// gather reads every source.
func (s Sources) gather(roots []config.Root) *builder {
	b := &builder{Sources: s, named: map[string]int{}}
	b.readListings()
	tools := b.tools()
	b.closeServers(tools)
	b.addSkills(roots)

	b.entries = slices.Concat(b.skills, tools)
	slices.SortFunc(b.entries, func(x, y Entry) int { return cmp.Or(cmp.Compare(x.Kind, y.Kind), cmp.Compare(x.Name, y.Name)) })
	return b
}

// build makes a snapshot, sooner if it is given an outdated one.
func (s Sources) build(b *builder, outdated *Catalog) sections {
	entries := b.entries
	about := map[string]string{}
	for _, server := range b.servers {
		about[server.name] = strings.TrimSpace(server.Description + "\n" + server.Title)
	}
	records := make([][]byte, len(entries))
	docs := make([]route.Doc, len(entries))
	digests := make([]uint32, len(entries))
	parallel.For(len(entries), func(i int) {
		records[i] = encode(entries[i].code)
		docs[i] = s.doc(entries[i], about[entries[i].Server])
		digests[i] = s.digestOf(records[i], docs[i])
	})

	var built sections
	var indexing sync.WaitGroup
	indexing.Go(func() { s.index(&built, outdated, outdated.positionsOf(entries, digests), docs) })
	summary := b.summary(entries, docs)
	built[summarySection] = encode(summary.code)
	built[problemSection] = encode(func(c *coder) { codeProblems(c, &b.problems) })
	built[stampSection] = store.Pack(b.stamps)
	built[entrySection] = store.Pack(records)
	built[digestSection] = store.Cast[byte](digests)
	indexing.Wait()
	return built
}

func (b *builder) readListings() {
	held := b.Servers.All()
	b.servers = make([]listedServer, len(held))
	b.stamps = make([][]byte, len(held))
	parallel.For(len(held), func(i int) {
		b.stamps[i] = stamp.Exact(held[i].ListingPath())
		server := listedServer{name: held[i].Name, Server: b.Config.Servers[held[i].Name]}
		server.Listing, server.listed = held[i].Listing()
		b.servers[i] = server
	})
	for _, server := range b.servers {
		for _, message := range server.Problems {
			b.problems = append(b.problems, server.problem(message))
		}
	}
}

func (s listedServer) problem(message string) skill.Problem {
	if !strings.Contains(message, s.name) {
		message = fmt.Sprintf("server %q: %s", s.name, message)
	}
	return skill.Problem{
		Path: s.File, Line: s.Line, Severity: skill.Error, Message: message,
		Remedy: "update the server, or report this to its authors",
	}
}

func (b *builder) summary(entries []Entry, docs []route.Doc) Summary {
	s := Summary{Skills: len(b.skills), Tools: len(entries) - len(b.skills), Rejected: b.rejected}
	tools := map[string][]route.Doc{} // by server
	skills := map[string]int{}
	for i, e := range entries {
		switch {
		case e.Kind == route.Skill:
			skills[e.Server]++
			if docs[i].ModelInvocable {
				s.ModelSkills++
			}
		case !e.AppOnly:
			tools[e.Server] = append(tools[e.Server], docs[i])
		}
		if docs[i].ModelInvocable && e.NamedBy(b.Config.AlwaysOn) {
			s.AlwaysOn = append(s.AlwaysOn, i)
		}
	}
	s.Servers = make([]Server, len(b.servers))
	parallel.For(len(b.servers), func(i int) {
		server := b.servers[i]
		s.Servers[i] = Server{
			Name: server.name, Listed: server.listed, Closed: server.closed, Instructions: server.Instructions,
			Purpose: server.Description, Tools: len(tools[server.name]), Skills: skills[server.name],
		}
		if server.Description == "" {
			s.Servers[i].Purpose = route.Purpose(tools[server.name])
		}
		if !server.closed {
			s.Servers[i].Resources = len(server.Resources) + len(server.Templates)
		}
	})
	if own := tools[""]; len(own) > 0 {
		s.OwnTools = Server{Listed: true, Purpose: route.Purpose(own), Tools: len(own)}
	}
	return s
}
