package main

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/bench/rig"
	"github.com/skillgate/skillgate/internal/core/catalog"
	"github.com/skillgate/skillgate/internal/core/route"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/skill"
)

// An example is one query put to one catalog: each candidate's signals, and
// which candidates are right.
type example struct {
	set     string
	group   string // which examples it is weighed and reported with
	signals [][]float64
	right   []bool
	wanted  bool // something in the catalog is right, found or not
}

// A shelf is a catalog in memory.
type shelf struct {
	docs []route.Doc
	ids  []string
}

func readShelf(of set) (s shelf) {
	skills, _ := skill.Discover(of.skills, nil)
	for _, sk := range skills {
		s.add(sk.Name, catalog.Entry{Kind: route.Skill, Name: sk.Name, Description: sk.Description, Skill: sk}.Doc())
	}
	for _, file := range rig.Must(filepath.Glob(filepath.Join(of.servers, "*.json"))) {
		server := strings.TrimSuffix(filepath.Base(file), ".json")
		for _, definition := range wire.ParseArray(wire.ParseObject(rig.Must(os.ReadFile(file))).Get("tools")) {
			tool := wire.View(definition).Get("name").Str
			s.add(server+"/"+tool, catalog.Entry{
				Kind: route.Tool, Name: catalog.ToolName(server, tool), Server: server, Tool: tool,
				Description: wire.View(definition).Get("description").Str, Definition: definition,
			}.Doc())
		}
	}
	return s
}

func (s *shelf) add(id string, doc route.Doc) { s.ids, s.docs = append(s.ids, id), append(s.docs, doc) }

// examples puts rows to the shelf. The signals are those of --explain.
func (s shelf) examples(setName, group string, rows []row, embedder route.Embedder) []example {
	index := rig.Must(route.Open(route.Build(s.docs, embedder), embedder))
	names := route.Signals()
	var examples []example
	for _, r := range rows {
		e := example{set: setName, group: group}
		e.wanted = slices.ContainsFunc(r.Expect, func(id string) bool { return slices.Contains(s.ids, id) })
		for _, m := range index.Search(route.Query{Text: r.Query, Limit: route.Shortlisted, Explain: true}).Matches {
			values := make([]float64, len(names))
			for _, reason := range m.Why {
				if i := slices.Index(names, reason.Signal); i >= 0 {
					values[i] = reason.Value
				}
			}
			e.signals, e.right = append(e.signals, values), append(e.right, slices.Contains(r.Expect, s.ids[m.Doc]))
		}
		examples = append(examples, e)
	}
	return examples
}

// The groups of examples.
const (
	whole  = "whole catalog"
	talk   = "ordinary talk"
	few    = "2 entries"
	some   = "20 entries"
	pooled = "every catalog at once"
)

// pooledExamples puts the main sets' queries to the largest catalog that the
// public sets make. They check the fit, and are no part of it.
func pooledExamples(l library, embedder route.Embedder) []example {
	all := readShelf(l.set("livemcp"))
	var rows []row
	for _, name := range mainSets {
		s := l.set(name)
		own := readShelf(s)
		all.docs, all.ids, rows = append(all.docs, own.docs...), append(all.ids, own.ids...), append(rows, s.rows...)
	}
	return all.examples("", pooled, rows, embedder)
}

// importance is an example's weight in the fit. Firing on nothing costs users
// more than silence, and the small catalogs repeat the same queries.
func (e example) importance() float64 {
	switch {
	case e.group == few || e.group == some:
		return 0.3
	case !e.wanted:
		return 2
	}
	return 1
}

// examplesOf puts a set's queries to its catalog, and to small random parts of
// it, so that the weights give the same meaning to a score at any size.
func examplesOf(s set, ordinary []row, embedder route.Embedder) []example {
	all := readShelf(s)
	examples := slices.Concat(all.examples(s.name, whole, s.rows, embedder), all.examples(s.name, talk, ordinary, embedder))
	random := rand.New(rand.NewPCG(1, 2))
	for _, part := range []struct {
		group        string
		size, trials int
	}{{few, 2, 100}, {some, 20, 10}} {
		for range part.trials {
			var small shelf
			for _, i := range random.Perm(len(all.docs))[:min(part.size, len(all.docs))] {
				small.add(all.ids[i], all.docs[i])
			}
			rows := slices.DeleteFunc(slices.Clone(s.rows), func(r row) bool {
				return !slices.ContainsFunc(r.Expect, func(id string) bool { return slices.Contains(small.ids, id) })
			})
			// As many queries that are about nothing here: the set's own, and ordinary talk.
			for range rows {
				rows = append(rows, s.rows[random.IntN(len(s.rows))], ordinary[random.IntN(len(ordinary))])
			}
			examples = append(examples, small.examples(s.name, part.group, rows, embedder)...)
		}
	}
	return examples
}
