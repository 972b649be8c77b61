package lint

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/skillgate/skillgate/internal/platform/parallel"
)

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

// maxLookAlikes bounds the router's work. Skills that are less alike than these are easier still to tell apart.
const maxLookAlikes = 30

// lookAlikes returns, in their order, the skills that share most of their words with another, and those others.
func lookAlikes(files []*file) []lookAlike {
	sets := wordSets(files)
	partner, overlap := make([]int, len(files)), make([]float64, len(files))
	holders := make(map[int][]int, 4*len(files))
	for i, set := range sets {
		// Sets that share two thirds of their words share one among the rarest third of each.
		for _, word := range set[:min(len(set), len(set)/3+1)] {
			const recent = 4 // comparing with all would take time by the square
			for _, j := range holders[word][max(0, len(holders[word])-recent):] {
				share := float64(shared(set, sets[j])) / float64(max(len(set), len(sets[j])))
				for _, pair := range [][2]int{{i, j}, {j, i}} {
					if share >= 2.0/3 && share > overlap[pair[0]] {
						partner[pair[0]], overlap[pair[0]] = pair[1], share
					}
				}
			}
			holders[word] = append(holders[word], i)
		}
	}

	var chosen []int
	for i := range files {
		if overlap[i] > 0 {
			chosen = append(chosen, i)
		}
	}
	slices.SortStableFunc(chosen, func(i, j int) int { return cmp.Compare(overlap[j], overlap[i]) })
	chosen = chosen[:min(len(chosen), maxLookAlikes)]
	for _, i := range chosen {
		chosen = append(chosen, partner[i])
	}
	var found []lookAlike
	for _, i := range distinct(chosen) {
		found = append(found, lookAlike{files[i], files[partner[i]]})
	}
	return found
}

// wordSets returns each skill's words as sorted numbers, the rarer words having the lower ones.
func wordSets(files []*file) [][]int {
	ids := map[string]int{}
	var counts []int
	sets := make([][]int, len(files))
	for i, list := range parallel.Map(files, func(f *file) []string { return distinct(words(purpose(f))) }) {
		sets[i] = make([]int, len(list))
		for j, word := range list {
			id, ok := ids[word]
			if !ok {
				id = len(counts)
				ids[word] = id
				counts = append(counts, 0)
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

func words(text string) []string {
	all := make([]string, 0, strings.Count(text, " ")+4)
	for word := range strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		if strings.ContainsFunc(word, isUnspaced) {
			all = append(all, strings.Split(word, "")...)
		} else {
			all = append(all, word)
		}
	}
	return all
}

func distinct[T cmp.Ordered](list []T) []T {
	slices.Sort(list)
	return slices.Compact(list)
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
			a, b = a[1:], b[1:]
			n++
		}
	}
	return n
}
