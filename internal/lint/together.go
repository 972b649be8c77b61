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
func checkSimilar(pairs []lookAlike) {
	if len(pairs) == 0 {
		return
	}
	docs := make([]route.Doc, len(pairs))
	for i, f := range pairs {
		docs[i] = catalog.Entry{Kind: route.Skill, Name: f.skill.Name, Description: f.skill.Description, Skill: f.skill}.Doc()
	}
	index, err := route.Open(route.Build(docs, nil), nil)
	if err != nil {
		panic("lint: cannot read its own index: " + err.Error())
	}
	decisions := skillfile.Parallel(pairs, func(l lookAlike) route.Decision { return index.Route(route.Prompt{Text: l.prompt()}) })
	reported := map[[2]int]bool{}
	for i, d := range decisions {
		var rivals []string
		for _, m := range d.Matches {
			if m.Doc != i && !reported[[2]int{m.Doc, i}] {
				rivals, reported[[2]int{i, m.Doc}] = append(rivals, docs[m.Doc].Name), true
			}
		}
		if f := pairs[i]; len(rivals) > 0 {
			f.warnf("similar", f.lineOf("description"),
				"the router cannot tell this skill from %s; say in description or when_to_use what only this one does", few(rivals))
		}
	}
}

func purpose(f *file) string { return f.skill.Description + "\n" + f.skill.WhenToUse }

// A lookAlike is a skill and another that it resembles.
type lookAlike struct {
	*file
	other *file
}

// prompt returns the skill's purpose without a few differences that are mere wording, which no user would hit upon:
// words that the other skill lacks, and that this one says once and has in neither its name nor its triggers.
func (l lookAlike) prompt() string {
	own, others := words(purpose(l.file)), distinct(words(purpose(l.other)))
	said := map[string]int{}
	for _, word := range slices.Concat(own, words(l.skill.Name+" "+strings.Join(l.skill.Triggers, " "))) {
		said[word]++
	}
	kept := slices.DeleteFunc(slices.Clone(own), func(word string) bool {
		_, shared := slices.BinarySearch(others, word)
		return !shared && said[word] == 1
	})
	if dropped := len(own) - len(kept); dropped == 0 || dropped > min(3, len(own)/5) {
		return purpose(l.file)
	}
	return strings.Join(kept, " ")
}

// lookAlikes returns the skills that share most of their words with another. Only those are worth the router's time.
func lookAlikes(files []*file) []lookAlike {
	sets := wordSets(files)
	alike := make([]*file, len(files))
	holders := map[int][]int{}
	for i, set := range sets {
		// Sets that share two thirds of their words share one among the rarest third of each.
		for _, word := range set[:min(len(set), len(set)/3+1)] {
			const recent = 8 // comparing with all would take time by the square
			for _, j := range holders[word][max(0, len(holders[word])-recent):] {
				if (alike[i] == nil || alike[j] == nil) && 3*shared(set, sets[j]) >= 2*max(len(set), len(sets[j])) {
					alike[i], alike[j] = cmp.Or(alike[i], files[j]), cmp.Or(alike[j], files[i])
				}
			}
			holders[word] = append(holders[word], i)
		}
	}
	var found []lookAlike
	for i, f := range files {
		if alike[i] != nil {
			found = append(found, lookAlike{f, alike[i]})
		}
	}
	return found
}

// wordSets returns each skill's words as sorted numbers, the rarer words having the lower ones.
func wordSets(files []*file) [][]int {
	ids := map[string]int{}
	var counts []int
	sets := make([][]int, len(files))
	for i, list := range skillfile.Parallel(files, func(f *file) []string { return distinct(words(purpose(f))) }) {
		sets[i] = make([]int, len(list))
		for j, word := range list {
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

func words(text string) (all []string) {
	for word := range strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		if strings.ContainsFunc(word, isUnspaced) {
			all = append(all, strings.Split(word, "")...)
		} else {
			all = append(all, word)
		}
	}
	return all
}

func distinct(words []string) []string {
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
