// Package catalog gathers skills and tools from their sources into one
// immutable, indexed snapshot.
//
// A snapshot is stored whole and read in place, because the hook is a new
// process on every prompt: loading one costs a read, and a stat of each file
// that it was built from.
package catalog

import (
	"encoding/json"
	"errors"
	"iter"
	"slices"
	"sync"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/core/route"
	"github.com/skillgate/skillgate/skill"
)

// A Catalog is a snapshot of every skill and tool, safe for concurrent use.
// Entries are numbered as its index numbers them: skills first, then tools.
type Catalog struct {
	Summary
	Index *route.Index

	key         string
	stamps      blobs
	problems    []byte
	entries     blobs
	definitions blobs
	found       sync.Map // position to Entry, as the same few tools are called again and again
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
	Server      string `json:",omitempty"` // "" for a local skill or a program's own tool

	Tool       string          `json:",omitempty"` // its name on the server
	Definition json.RawMessage `json:"-"`          // the server's JSON, under the catalog's name
	AppOnly    bool            `json:",omitempty"` // only the server's own app may call it, never the model

	Skill  *skill.Skill    `json:",omitempty"` // without its body, which is read when it is needed
	Source config.Source   `json:",omitempty"`
	Hides  []string        `json:",omitempty"` // the paths of the skills that lost this name
	Prompt json.RawMessage `json:",omitempty"` // the MCP prompt that the skill stands for
	Remote json.RawMessage `json:",omitempty"` // its record in the skills extension
}

// Len returns the number of entries.
func (c *Catalog) Len() int { return c.Skills + c.Tools }

// Entry returns the i'th entry.
func (c *Catalog) Entry(i int) Entry {
	var e Entry
	_ = json.Unmarshal(c.entries.at(i), &e) // our own encoding, under a checksum
	if e.Skill != nil {
		e.Skill.Description = e.Description
	} else {
		e.Definition = c.definitions.at(i)
	}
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
	from, to := 0, c.Len()
	switch kind {
	case route.Skill:
		to = c.Skills
	case route.Tool:
		from = c.Skills
	}
	return func(yield func(Entry) bool) {
		for i := from; i < to && yield(c.Entry(i)); i++ {
		}
	}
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
	_ = json.Unmarshal(c.problems, &problems)
	return problems
}

// The sections of a stored snapshot.
const (
	summarySection = iota
	stampSection
	problemSection
	entrySection
	definitionSection
	indexSection
	sectionCount
)

func open(key string, stored blobs, embedder route.Embedder) (*Catalog, error) {
	if stored.len() != sectionCount {
		return nil, errors.New("not a catalog")
	}
	c := &Catalog{
		key:         key,
		stamps:      stored.at(stampSection),
		problems:    stored.at(problemSection),
		entries:     stored.at(entrySection),
		definitions: stored.at(definitionSection),
	}
	var err error
	if c.Index, err = route.Open(stored.at(indexSection), embedder); err != nil {
		return nil, err
	}
	return c, json.Unmarshal(stored.at(summarySection), &c.Summary)
}
