package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/bench/rig"
	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/core/catalog"
	"github.com/skillgate/skillgate/internal/core/route"
	"github.com/skillgate/skillgate/internal/core/vectors"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/skill"
)

// An indexed is a set's catalog in memory.
type indexed struct {
	*route.Index
	docs []route.Doc
	ids  []string // as rows name them
}

// load indexes a set's catalog with the built-in skills, as a user has it.
func load(s set, m *model) indexed {
	var c indexed
	add := func(id string, e catalog.Entry) {
		c.ids = append(c.ids, id)
		c.docs = append(c.docs, e.Doc())
	}
	for _, sk := range skill.Builtin() {
		add(sk.Name, catalog.Entry{Kind: route.Skill, Name: sk.Name, Description: sk.Description, Skill: sk, Source: config.Builtin})
	}
	skills, _ := skill.Discover(s.skills, nil)
	for _, sk := range skills {
		add(sk.Name, catalog.Entry{Kind: route.Skill, Name: sk.Name, Description: sk.Description, Skill: sk})
	}
	for _, file := range rig.Must(filepath.Glob(filepath.Join(s.servers, "*.json"))) {
		server := strings.TrimSuffix(filepath.Base(file), ".json")
		for _, definition := range wire.ParseArray(wire.ParseObject(rig.Must(os.ReadFile(file))).Get("tools")) {
			tool := wire.View(definition).Get("name").Str
			add(server+"/"+tool, catalog.Entry{
				Kind: route.Tool, Name: catalog.ToolName(server, tool), Server: server, Tool: tool,
				Description: wire.View(definition).Get("description").Str, Definition: definition,
			})
		}
	}
	return c.index(m)
}

func (c indexed) index(m *model) indexed {
	c.Index = rig.Must(route.Open(route.Build(c.docs)))
	if m != nil {
		set := m.vectors(c.docs)
		c.Index = c.WithMeaning(func() *vectors.Set { return set })
	}
	return c
}

// part returns a catalog of some of the entries.
func (c indexed) part(docs []int, m *model) (part indexed) {
	for _, doc := range slices.Sorted(slices.Values(docs)) {
		part.ids = append(part.ids, c.ids[doc])
		part.docs = append(part.docs, c.docs[doc])
	}
	return part.index(m)
}

func (c indexed) hasAny(ids []string) bool {
	return slices.ContainsFunc(ids, func(id string) bool { return slices.Contains(c.ids, id) })
}

func (c indexed) idsOf(matches []route.Match) (ids []string) {
	for _, m := range matches {
		ids = append(ids, c.ids[m.Doc])
	}
	return ids
}
