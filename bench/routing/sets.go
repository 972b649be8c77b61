package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/bench/rig"
)

// ownSets holds the queries that were written for this project.
const ownSets = "bench/routing/sets"

// A set is a catalog and queries about it.
type set struct {
	name            string
	servers, skills string // the catalog's folders, of which one may not exist
	rows            []row
}

// A row is a query and the answers that are right: "server/tool", or a skill's
// name. With none, nothing should be named. Only prompts have the other fields.
type row struct {
	Query  string     `json:"query"`
	Expect []string   `json:"expect"`
	Needs  [][]string `json:"needs,omitempty"`  // for each thing that it calls for, the alternatives
	Fine   []string   `json:"fine,omitempty"`   // not needed, and not wrong to name
	Before []string   `json:"before,omitempty"` // the conversation's earlier prompts
	Search string     `json:"search,omitempty"` // what a model might search for, for the first need
}

func (r row) needs() [][]string {
	if len(r.Needs) > 0 || len(r.Expect) == 0 {
		return r.Needs
	}
	return [][]string{r.Expect}
}

// The public sets that the targets are stated on.
var mainSets = []string{"toole", "bfcl-live", "acebench-zh", "skills-nvidia"}

// promptSet has prompts as developers type them.
const promptSet = "workday"

// A library is a folder of sets, each with a file of queries for each split.
type library struct{ dir, split string }

func (l library) set(name string) set {
	return l.catalog(name, readRows(filepath.Join(l.dir, name, l.split+".jsonl")))
}

func (l library) catalog(name string, rows []row) set {
	return set{name, filepath.Join(l.dir, name, "servers"), filepath.Join(l.dir, name, "skills"), rows}
}

// mixed returns a set of tools with the skills of skills-nvidia added, which
// must not crowd the tools out.
func (l library) mixed(s set) set {
	s.name += ", among the skills"
	s.skills = l.catalog("skills-nvidia", nil).skills
	return s
}

// with returns a catalog with queries of our own.
func (l library) with(name, queries string) set {
	s := l.catalog(name, ownRows(queries))
	s.name = queries + " on " + name
	return s
}

// offhand returns more prompts about the catalog of promptSet. No signal or word list was chosen on them.
func (l library) offhand() set { return l.with(promptSet, "offhand") }

func ownRows(name string) []row { return readRows(filepath.Join(ownSets, name+".jsonl")) }

// everyday returns our own catalog with queries of our own.
func everyday(queries string) set { return library{dir: ownSets}.with("everyday", queries) }

// ordinary returns half of our prompts that need nothing.
func ordinary(which int) []row { return half(slices.Concat(ownRows("talk"), ownRows("chores")), which) }

// searches returns the set with what a model might search for, in place of its prompts.
func (s set) searches() set {
	var rows []row
	for _, r := range s.rows {
		if r.Search != "" {
			rows = append(rows, row{Query: r.Search, Expect: r.Needs[0]})
		}
	}
	s.name = "searches on " + s.name
	return s.withRows(rows)
}

func (s set) withRows(rows []row) set {
	s.rows = rows
	return s
}

// The weights are fitted on one half of our own queries, and figures are given for the other.
const fitted, heldOut = 0, 1

func (s set) half(which int) set { return s.withRows(half(s.rows, which)) }

// half returns every other row.
func half(rows []row, which int) (kept []row) {
	for i := which; i < len(rows); i += 2 {
		kept = append(kept, rows[i])
	}
	return kept
}

func readRows(path string) []row {
	var rows []row
	for line := range strings.Lines(string(rig.Must(os.ReadFile(path)))) {
		var r row
		if err := json.Unmarshal([]byte(line), &r); err != nil {
			rig.Check(fmt.Errorf("%s: %w", path, err))
		}
		rows = append(rows, r)
	}
	return rows
}
