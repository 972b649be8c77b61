// Package catalog gathers skills and tools from their sources into one
// immutable, indexed snapshot.
//
// A snapshot is stored whole and read in place, because the hook is a new
// process on every prompt: loading one costs a stat of each file that it was
// built from, and a query reads only what it touches.
package catalog

import (
	"encoding/json"
	"iter"
	"slices"
	"sync"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/core/route"
	"github.com/skillgate/skillgate/internal/core/vectors"
	"github.com/skillgate/skillgate/skill"
)

// A Catalog is a snapshot of every skill and tool, safe for concurrent use.
// Entries are numbered as its index numbers them: skills first, then tools.
type Catalog struct {
	Summary
	Index *route.Index

	key    string
	stored sections
	found  sync.Map // position to Entry, as the same few tools are called again and again

	// These are nil without a model.
	cache   *vectors.Cache
	meaning func() *vectors.Set
}

// A Summary is what can be known of a catalog without reading its entries.
type Summary struct {
	Skills      int
	ModelSkills int // those that the model may load
	Tools       int
	Rejected    int      // skill files that did not load
	OwnTools    Server   // the share of a program's own tools
	Servers     []Server // by name
	AlwaysOn    []int    // the entries that alwaysOn names
}

// A Server is one configured server's share of a catalog.
type Server struct {
	Name         string
	Listed       bool   // whether what it offers is known yet
	Closed       bool   // the permissions leave nothing of it
	Purpose      string // a few words on what it is for
	Tools        int
	Skills       int // its prompts included
	Resources    int // its templates included
	Instructions string
}

// An Entry is one skill or tool.
type Entry struct {
	Kind        route.Kind
	Name        string // in the catalog
	Description string
	Server      string // "" for a local skill or a program's own tool

	Tool       string          // its name on the server
	Definition json.RawMessage // the server's JSON, under the catalog's name
	AppOnly    bool            // only the server's own app may call it, never the model

	Skill  *skill.Skill // without its body, which is read when it is needed
	Source config.Source
	Hides  []string        // the paths of the skills that lost this name
	Prompt json.RawMessage // the MCP prompt that the skill stands for
	Remote json.RawMessage // its record in the skills extension

	standalone bool // it has a folder of its own, and its text has no say in another skill's name
}

// Len returns the number of entries.
func (c *Catalog) Len() int { return c.Skills + c.Tools }

// Entry returns the i'th entry.
func (c *Catalog) Entry(i int) Entry {
	var e Entry
	decode(c.stored.list(entrySection).At(i), e.code)
	return e
}

// Find returns the entry of exactly this name. Its parts are shared, and must
// not be changed.
func (c *Catalog) Find(kind route.Kind, name string) (Entry, bool) {
	i, ok := c.Index.Lookup(name, kind)
	if !ok {
		return Entry{}, false
	}
	e, ok := c.found.Load(i)
	if !ok {
		e, _ = c.found.LoadOrStore(i, c.Entry(i))
	}
	return e.(Entry), true
}

// All yields the entries of one kind, by name, or of both if kind is empty.
func (c *Catalog) All(kind route.Kind) iter.Seq[Entry] {
	from, to := c.span(kind)
	return func(yield func(Entry) bool) {
		for i := from; i < to && yield(c.Entry(i)); i++ {
		}
	}
}

// Count returns how many entries [Catalog.All] yields.
func (c *Catalog) Count(kind route.Kind) int {
	from, to := c.span(kind)
	return to - from
}

func (c *Catalog) span(kind route.Kind) (from, to int) {
	switch kind {
	case route.Skill:
		return 0, c.Skills
	case route.Tool:
		return c.Skills, c.Len()
	}
	return 0, c.Len()
}

// Server returns the named server's share.
func (c *Catalog) Server(name string) Server {
	if i := slices.IndexFunc(c.Servers, func(s Server) bool { return s.Name == name }); i >= 0 {
		return c.Servers[i]
	}
	return Server{}
}

// Unlisted returns the servers whose tools the catalog lacks.
func (c *Catalog) Unlisted() []string {
	var names []string
	for _, server := range c.Servers {
		if !server.Listed {
			names = append(names, server.Name)
		}
	}
	return names
}

// Problems returns what was wrong with the skills and the tool lists.
func (c *Catalog) Problems() []skill.Problem {
	var problems []skill.Problem
	decode(c.stored[problemSection], func(c *coder) { codeProblems(c, &problems) })
	return problems
}

// Embedded returns how many entries have their vector. Ranking is by words alone until all do.
func (c *Catalog) Embedded() int {
	switch {
	case c.cache == nil:
		return 0
	case c.meaning() != nil:
		return c.Len()
	}
	return c.cache.Made(c.stored.list(gistSection).Strings())
}
