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

// topicCount is more than the guide or an overview has room for.
const topicCount = 40

// A builder gathers the parts of one snapshot.
type builder struct {
	Sources
	servers  []listedServer
	skills   []Entry
	named    map[string]int // positions in skills
	stamps   [][]byte
	problems []skill.Problem
	rejected int
}

// A listedServer is a server's definition with what it offers.
type listedServer struct {
	name   string
	listed bool
	config.Server
	upstream.Listing
}

// build makes a snapshot, sooner if it is given an outdated one.
func (s Sources) build(roots []config.Root, outdated *Catalog) blobs {
	b := &builder{Sources: s, named: map[string]int{}}
	b.readListings()
	b.addSkills(roots)

	entries := slices.Concat(b.skills, b.tools())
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
	for _, name := range slices.Sorted(maps.Keys(b.Config.Servers)) {
		path := b.Listings.listing(name).Path
		b.stamps = append(b.stamps, stamp.Exact(path))

		server := listedServer{name: name, Server: b.Config.Servers[name]}
		server.Listing, server.listed = b.Listings.Get(name)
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
	})
	return docs
}

// Doc returns the entry as the router sees it.
func (e Entry) Doc() route.Doc {
	doc := route.Doc{Kind: e.Kind, Name: e.Name, Server: e.Server, Description: e.Description, ModelInvocable: true}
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
	return doc
}

func (b *builder) summary(entries []Entry, docs []route.Doc) Summary {
	s := Summary{Skills: len(b.skills), Tools: len(entries) - len(b.skills), Rejected: b.rejected}
	offered := slices.DeleteFunc(slices.Clone(docs[:s.Skills]), func(d route.Doc) bool { return !d.ModelInvocable })
	s.ModelSkills = len(offered)
	s.SkillTopics, s.ToolTopics = route.Topics(offered, topicCount), route.Topics(docs[s.Skills:], topicCount)

	tools, skills := map[string]int{}, map[string]int{}
	for i, e := range entries {
		if e.Kind == route.Tool {
			tools[e.Server]++
		} else {
			skills[e.Server]++
		}
		if docs[i].ModelInvocable && e.NamedBy(b.Config.AlwaysOn) {
			s.AlwaysOn = append(s.AlwaysOn, i)
		}
	}
	for _, server := range b.servers {
		s.Servers = append(s.Servers, Server{
			Name: server.name, Listed: server.listed, Instructions: server.Instructions,
			Tools: tools[server.name], Skills: skills[server.name], Resources: len(server.Resources) + len(server.Templates),
		})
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
