package lint

import (
	"cmp"
	"hash/fnv"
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
const maxLookAlikes = 20

// lookAlikes returns, in their order, the skills that share most of their words with another, and those others.
func lookAlikes(files []*file) []lookAlike {
	sets := wordSets(files)
	partner, overlap := make([]int, len(files)), make([]float64, len(files))
	holders := make(map[uint64][]int, 4*len(files))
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
func wordSets(files []*file) [][]uint64 {
	sets := parallel.Map(files, func(f *file) []uint64 {
		all := words(purpose(f))
		set := make([]uint64, len(all))
		for i, word := range all {
			set[i] = hash(word)
		}
		return distinct(set)
	})
	counts := make(map[uint64]uint64, 8*len(files))
	for _, set := range sets {
		for _, word := range set {
			counts[word]++
		}
	}
	parallel.For(len(sets), func(i int) {
		for j, word := range sets[i] {
			sets[i][j] = counts[word]<<32 | word
		}
		slices.Sort(sets[i])
	})
	return sets
}

// hash is FNV-1a, so that sets of words are sets of 32-bit numbers.
func hash(word string) uint64 {
	sum := fnv.New32a()
	_, _ = sum.Write([]byte(word)) // it never fails
	return uint64(sum.Sum32())
}

func words(text string) []string {
	text = strings.ToLower(text)
	all := strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	if !strings.ContainsFunc(text, isUnspaced) {
		return all
	}
	var split []string
	for _, word := range all {
		if strings.ContainsFunc(word, isUnspaced) {
			split = append(split, strings.Split(word, "")...)
		} else {
			split = append(split, word)
		}
	}
	return split
}

func distinct[T cmp.Ordered](list []T) []T {
	slices.Sort(list)
	return slices.Compact(list)
}

// shared counts the numbers that two sorted sets have in common.
func shared(a, b []uint64) (n int) {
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
