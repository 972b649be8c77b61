package lint

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/skillgate/skillgate/internal/catalog"
	"github.com/skillgate/skillgate/internal/route"
	"github.com/skillgate/skillgate/internal/skillfile"
)

// checkTogether finds the problems that lie between skills.
func checkTogether(files []*file) {
	first := make(map[string]*file, len(files))
	var routed []*file
	for _, f := range files {
		if f.skill == nil {
			continue
		}
		other := first[f.skill.Name]
		switch {
		case other == nil:
			if first[f.skill.Name] = f; f.skill.ModelInvocable {
				routed = append(routed, f)
			}
		case other.doc.Text != f.doc.Text:
			f.warnf("duplicate-name", f.lineOf("name"), "%s has this name too, and only one can answer to it; rename one of them", f.pathTo(other))
		}
	}
	checkSimilar(lookAlikes(routed))
}

func (f *file) pathTo(other *file) string {
	rel, err := filepath.Rel(filepath.Dir(f.path), other.path)
	if err != nil {
		return other.path
	}
	return rel
}

// checkSimilar gives the router each skill's own description as a prompt, and reports the skills that it then fails to single out.
func checkSimilar(files []*file) {
	if len(files) == 0 {
		return
	}
	docs := make([]route.Doc, len(files))
	for i, f := range files {
		docs[i] = catalog.Entry{Kind: route.Skill, Name: f.skill.Name, Description: f.skill.Description, Skill: f.skill}.Doc()
	}
	index, err := route.Open(route.Build(docs, nil), nil)
	if err != nil {
		panic("lint: cannot read its own index: " + err.Error())
	}
	decisions := skillfile.Parallel(files, func(f *file) route.Decision { return index.Route(route.Prompt{Text: purpose(f)}) })
	reported := map[[2]int]bool{}
	for i, d := range decisions {
		var rivals []string
		for _, m := range d.Matches {
			if m.Doc != i && !reported[[2]int{m.Doc, i}] {
				rivals, reported[[2]int{i, m.Doc}] = append(rivals, docs[m.Doc].Name), true
			}
		}
		if f := files[i]; len(rivals) > 0 {
			f.warnf("similar", f.lineOf("description"),
				"the router cannot tell this skill from %s; say in description or when_to_use what only this one does", few(rivals))
		}
	}
}

func purpose(f *file) string { return f.skill.Description + "\n" + f.skill.WhenToUse }

// lookAlikes returns the skills that share most of their words with another. Only those are worth the router's time.
func lookAlikes(files []*file) []*file {
	sets := wordSets(files)
	alike := make([]bool, len(files))
	holders := map[int][]int{}
	for i, set := range sets {
		// Sets that share two thirds of their words share one among the rarest third of each.
		for _, word := range set[:min(len(set), len(set)/3+1)] {
			const recent = 8 // comparing with all would take time by the square
			for _, j := range holders[word][max(0, len(holders[word])-recent):] {
				if (!alike[i] || !alike[j]) && 3*shared(set, sets[j]) >= 2*max(len(set), len(sets[j])) {
					alike[i], alike[j] = true, true
				}
			}
			holders[word] = append(holders[word], i)
		}
	}
	var found []*file
	for i, f := range files {
		if alike[i] {
			found = append(found, f)
		}
	}
	return found
}

// wordSets returns each skill's words as sorted numbers, the rarer words having the lower ones.
func wordSets(files []*file) [][]int {
	ids := map[string]int{}
	var counts []int
	sets := make([][]int, len(files))
	for i, words := range skillfile.Parallel(files, func(f *file) []string { return distinctWords(purpose(f)) }) {
		sets[i] = make([]int, len(words))
		for j, word := range words {
			id, ok := ids[word]
			if !ok {
				id, ids[word], counts = len(counts), len(counts), append(counts, 0)
			}
			counts[id]++
			sets[i][j] = id
		}
	}
	for _, set := range sets {
		for j, id := range set {
			set[j] = counts[id]*len(counts) + id
		}
		slices.Sort(set)
	}
	return sets
}

func distinctWords(text string) (words []string) {
	for word := range strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		if strings.ContainsFunc(word, isUnspaced) {
			words = append(words, strings.Split(word, "")...)
		} else {
			words = append(words, word)
		}
	}
	slices.Sort(words)
	return slices.Compact(words)
}

// shared counts the numbers that two sorted sets have in common.
func shared(a, b []int) (n int) {
	for len(a) > 0 && len(b) > 0 {
		switch cmp.Compare(a[0], b[0]) {
		case -1:
			a = a[1:]
		case 1:
			b = b[1:]
		default:
			a, b, n = a[1:], b[1:], n+1
		}
	}
	return n
}
