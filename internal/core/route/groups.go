package route

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Group is skills that belong together.
type Group struct {
	Label string // "python-*" for a family of names, "testing" for a topic, or "other"
	Docs  []int  // positions in the documents given, in order
}

const (
	minGroup   = 3
	nameJoints = "-_:. "
)

// Groups sorts skills into at most n groups, for a guide that has no room for
// every name. The largest comes first, and the skills that fit none come last.
func Groups(skills []Doc, n int) []Group {
	grouped := make([]bool, len(skills))
	var groups []Group
	for _, candidates := range [][]Group{families(skills), topics(skills)} {
		groups = append(groups, takeLargest(candidates, grouped, n-1)...)
	}
	slices.SortStableFunc(groups, largerFirst)
	groups = groups[:max(0, min(len(groups), n-1))]

	clear(grouped)
	for _, g := range groups {
		for _, doc := range g.Docs {
			grouped[doc] = true
		}
	}
	rest := Group{Label: "other"}
	for doc := range skills {
		if !grouped[doc] {
			rest.Docs = append(rest.Docs, doc)
		}
	}
	if len(rest.Docs) == 0 || n < 1 {
		return groups
	}
	return append(groups, rest)
}

func largerFirst(a, b Group) int {
	return cmp.Or(cmp.Compare(len(b.Docs), len(a.Docs)), cmp.Compare(a.Label, b.Label))
}

// takeLargest picks up to n of the candidates, each without the skills that are already grouped.
func takeLargest(candidates []Group, grouped []bool, n int) (taken []Group) {
	for len(taken) < n {
		for i := range candidates {
			candidates[i].Docs = slices.DeleteFunc(candidates[i].Docs, func(doc int) bool { return grouped[doc] })
		}
		candidates = slices.DeleteFunc(candidates, func(g Group) bool { return len(g.Docs) < minGroup })
		if len(candidates) == 0 {
			break
		}
		largest := slices.MinFunc(candidates, largerFirst)
		largest.Docs = slices.Clone(largest.Docs)
		for _, doc := range largest.Docs {
			grouped[doc] = true
		}
		taken = append(taken, largest)
	}
	return taken
}

// families groups skills by the first part of their names. The label has all
// the parts that a family shares.
func families(skills []Doc) []Group {
	byOpening := map[string]Group{}
	for doc := range skills {
		name := skills[doc].Name
		end := strings.IndexAny(name, nameJoints)
		if end < 1 {
			continue
		}
		family, found := byOpening[name[:end+1]]
		if !found {
			family.Label = name
		}
		for !strings.HasPrefix(name, family.Label) {
			family.Label = family.Label[:len(family.Label)-1]
		}
		family.Docs = append(family.Docs, doc)
		byOpening[name[:end+1]] = family
	}
	groups := slices.Collect(maps.Values(byOpening))
	for i, g := range groups {
		groups[i].Label = g.Label[:strings.LastIndexAny(g.Label, nameJoints)+1] + "*"
	}
	return groups
}

// topics groups skills by a telling word in their names. A skill is under each of its words.
func topics(skills []Doc) []Group {
	byWord := map[string]Group{}
	for doc := range skills {
		for word, shape := range words(head(skills[doc].Name, maxName)) {
			word = fold(word)
			topic := byWord[word]
			if shape == plain && isTopic(word) && (topic.Docs == nil || topic.Docs[len(topic.Docs)-1] != doc) {
				byWord[word] = Group{word, append(topic.Docs, doc)}
			}
		}
	}
	return slices.Collect(maps.Values(byWord))
}

func isTopic(folded string) bool {
	readable := utf8.RuneCountInString(folded) >= 2 && strings.ContainsFunc(folded, unicode.IsLetter)
	return readable && !isAction(folded) && commonnessOf(folded) <= everyday
}
