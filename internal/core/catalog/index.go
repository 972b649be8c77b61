package catalog

import (
	"hash/crc32"
	"maps"
	"slices"
	"unsafe"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/core/route"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/platform/parallel"
)

// Doc returns the entry as the router sees it.
func (e Entry) Doc() route.Doc {
	doc := route.Doc{Kind: e.Kind, Name: e.Name, Server: e.Server, Description: e.Description}
	aliases := []string{e.Tool}
	if s := e.Skill; s != nil {
		aliases = []string{s.Alias, s.Name} // a plugin's skill goes by its short name too
		doc.Body = s.Body
		doc.WhenToUse = s.WhenToUse
		doc.Triggers = s.Triggers
		doc.Paths = s.Paths
		doc.Priority = s.Priority
		doc.Builtin = e.Source == config.Builtin
		doc.UserInvocable = s.UserInvocable
		doc.ModelInvocable = s.ModelInvocable
	} else {
		doc.Schema = wire.ParseObject(e.Definition).Get("inputSchema")
		doc.ModelInvocable = !e.AppOnly
	}
	for _, alias := range slices.Compact(aliases) {
		if alias != "" && alias != e.Name {
			doc.Aliases = append(doc.Aliases, alias)
		}
	}
	return doc
}

// doc adds to [Entry.Doc] what is said of the entry's server, and the phrases that the configuration gives it.
func (s Sources) doc(e Entry, aboutServer string) route.Doc {
	doc := e.Doc()
	doc.ServerDescription = aboutServer
	for _, pattern := range slices.Sorted(maps.Keys(s.Config.Triggers)) {
		if e.NamedBy([]string{pattern}) {
			doc.Triggers = slices.Concat(doc.Triggers, s.Config.Triggers[pattern])
		}
	}
	return doc
}

// digestOf covers an entry's record, and what its doc has beyond that.
func (s Sources) digestOf(record []byte, doc route.Doc) uint32 {
	digest := crc32.ChecksumIEEE(record)
	if s.Unranked {
		return ^digest // which no whole index takes for its own
	}
	for _, text := range append([]string{doc.Body, doc.ServerDescription}, doc.Triggers...) {
		// The text is only read, and a copy of every body would cost more than the checksum.
		digest = crc32.Update(digest+1, crc32.IEEETable, unsafe.Slice(unsafe.StringData(text), len(text)))
	}
	return digest
}

// positionsOf returns where each entry is in this catalog, or [route.Changed]. The catalog may be nil.
func (c *Catalog) positionsOf(entries []Entry, digests []uint32) []int {
	from := slices.Repeat([]int{route.Changed}, len(entries))
	if c == nil {
		return from
	}
	old := 0
	for i, e := range entries {
		// Both are in order of kind, and then of name.
		start, end := 0, c.Skills
		if e.Kind == route.Tool {
			start, end = c.Skills, c.Len()
		}
		old = max(old, start)
		for old < end && c.Index.Name(old) < e.Name {
			old++
		}
		if old < end && c.stored.digests()[old] == digests[i] {
			from[i] = old
		}
	}
	return from
}

// index sets the sections that ranking reads. What has not changed is taken from the old catalog, if there is one.
func (s Sources) index(out *sections, old *Catalog, from []int, docs []route.Doc) {
	indexed := docs
	if s.Unranked {
		indexed = parallel.Map(docs, withoutText)
	}
	if old == nil {
		out[indexSection] = route.Build(indexed)
	} else {
		out[indexSection] = old.Index.Update(from, indexed)
	}
	if s.Vectors == nil {
		return
	}
	gists := make([]string, len(docs))
	parallel.For(len(docs), func(i int) {
		if from[i] != route.Changed && old.cache != nil {
			gists[i] = string(old.stored.list(gistSection).At(from[i]))
		} else {
			gists[i] = route.Gist(docs[i])
		}
	})
	out.setGists(gists)
}

func withoutText(doc route.Doc) route.Doc {
	doc.Description, doc.ServerDescription, doc.WhenToUse, doc.Body = "", "", "", ""
	doc.Schema = nil
	return doc
}
