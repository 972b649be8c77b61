package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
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

// A row is a query and the answers that are right. With none, nothing should fire.
type row struct {
	Query  string   `json:"query"`
	Expect []string `json:"expect"` // "server/tool", or a skill's name
}

// The sets that the targets are stated on, and that the weights are fitted on.
var mainSets = []string{"toole", "bfcl-live", "acebench-zh", "skills-nvidia"}

// A library is a folder of public sets, each with a file of queries for each split.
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
	s.name, s.skills = s.name+", among the skills", l.catalog("skills-nvidia", nil).skills
	return s
}

// with returns a public catalog with queries of our own.
func (l library) with(name, queries string) set {
	s := l.catalog(name, readRows(filepath.Join(ownSets, queries+".jsonl")))
	s.name = queries + " on " + name
	return s
}

// everyday returns our own catalog with queries of our own.
func everyday(queries string) set { return library{dir: ownSets}.with("everyday", queries) }

// half returns the set with every other row. The weights are fitted on the
// first half of our own queries, and figures are given for the second.
func (s set) half(which int) set {
	var rows []row
	for i := which; i < len(s.rows); i += 2 {
		rows = append(rows, s.rows[i])
	}
	s.rows = rows
	return s
}

const fitted, heldOut = 0, 1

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
