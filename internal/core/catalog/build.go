package catalog

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/core/route"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/platform/parallel"
	"github.com/skillgate/skillgate/internal/platform/stamp"
	"github.com/skillgate/skillgate/internal/servers/upstream"
	"github.com/skillgate/skillgate/skill"
)

// A builder gathers the parts of one snapshot.
type builder struct {
	Sources
	servers   []listedServer
	skills    []Entry
	named     map[string]int // positions in skills
	triggered []string       // the names that the configuration gives triggers
	stamps    [][]byte
	problems  []skill.Problem
	rejected  int
}

// A listedServer is a server's definition with what it offers.
type listedServer struct {
	name   string
	listed bool
	closed bool
	config.Server
	upstream.Listing
}

// build makes a snapshot, sooner if it is given an outdated one.
func (s Sources) build(roots []config.Root, outdated *Catalog) blobs {
	b := &builder{Sources: s, named: map[string]int{}, triggered: slices.Sorted(maps.Keys(s.Config.Triggers))}
	b.readListings()
	tools := b.tools()
	b.closeServers(tools)
	b.addSkills(roots)

	entries := slices.Concat(b.skills, tools)
	slices.SortFunc(entries, func(x, y Entry) int { return cmp.Or(cmp.Compare(x.Kind, y.Kind), cmp.Compare(x.Name, y.Name)) })
	docs := b.docs(entries)

	sections := make([][]byte, sectionCount)
	var indexing sync.WaitGroup
	indexing.Go(func() {
		if outdated != nil {
			sections[indexSection] = outdated.Index.Rebuild(docs)
		} else {
			sections[indexSection] = route.Build(docs, s.Embedder)
		}
	})
	sections[summarySection] = wire.Encode(b.summary(entries, docs))
	sections[entrySection], sections[definitionSection] = encodeEntries(entries)
	sections[stampSection], sections[problemSection] = pack(b.stamps), wire.Encode(b.problems)
	indexing.Wait()
	return pack(sections)
}

func (b *builder) readListings() {
	for _, held := range b.Servers.All() {
		b.stamps = append(b.stamps, stamp.Exact(held.ListingPath()))

		server := listedServer{name: held.Name, Server: b.Config.Servers[held.Name]}
		server.Listing, server.listed = held.Listing()
		for _, message := range server.Problems {
			b.problems = append(b.problems, server.problem(message))
		}
		b.servers = append(b.servers, server)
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

func (b *builder) docs(entries []Entry) []route.Doc {
	about := map[string]string{}
	for _, server := range b.servers {
		about[server.name] = strings.TrimSpace(server.Description + "\n" + server.Title)
	}
	docs := make([]route.Doc, len(entries))
	parallel.For(len(entries), func(i int) {
		docs[i] = entries[i].Doc()
		docs[i].ServerDescription = about[entries[i].Server]
		docs[i].Triggers = slices.Concat(docs[i].Triggers, b.triggersOf(entries[i]))
	})
	return docs
}

// triggersOf returns the phrases that the configuration adds to an entry.
func (b *builder) triggersOf(e Entry) (phrases []string) {
	for _, name := range b.triggered {
		if e.NamedBy([]string{name}) {
			phrases = append(phrases, b.Config.Triggers[name]...)
		}
	}
	return phrases
}

// Doc returns the entry as the router sees it.
func (e Entry) Doc() route.Doc {
	doc := route.Doc{Kind: e.Kind, Name: e.Name, Server: e.Server, Description: e.Description, ModelInvocable: !e.AppOnly}
	alias := e.Tool
	if s := e.Skill; s != nil {
		alias, doc.Builtin = s.Alias, e.Source == config.Builtin
		doc.Body, doc.WhenToUse, doc.Triggers, doc.Paths, doc.Priority = s.Body, s.WhenToUse, s.Triggers, s.Paths, s.Priority
		doc.UserInvocable, doc.ModelInvocable = s.UserInvocable, s.ModelInvocable
	} else {
		doc.Schema = wire.ParseObject(e.Definition).Get("inputSchema")
	}
	if alias != "" && alias != e.Name {
		doc.Aliases = []string{alias}
	}
	if e.Skill != nil && e.Skill.Name != e.Name && e.Skill.Name != alias {
		doc.Aliases = append(doc.Aliases, e.Skill.Name) // a plugin's skill, by its short name
	}
	return doc
}

func (b *builder) summary(entries []Entry, docs []route.Doc) Summary {
	s := Summary{Skills: len(b.skills), Tools: len(entries) - len(b.skills), Rejected: b.rejected}
	tools, skills := map[string][]route.Doc{}, map[string]int{}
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

func encodeEntries(entries []Entry) (encoded, definitions blobs) {
	records, schemas := make([][]byte, len(entries)), make([][]byte, len(entries))
	parallel.For(len(entries), func(i int) {
		e := entries[i]
		if e.Skill != nil {
			header := *e.Skill
			header.Body, header.Description, header.Metadata = "", "", nil
			e.Skill = &header
		}
		records[i], schemas[i] = wire.Encode(e), e.Definition
	})
	return pack(records), pack(schemas)
}
