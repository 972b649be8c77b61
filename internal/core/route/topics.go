package route

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A topic is a word, and the documents that it describes.
type topic struct {
	word    string
	docs    []int
	weights []float64
}

// Topics returns up to n words that together best say what docs are about.
func Topics(docs []Doc, n int) []string {
	candidates := topicsOf(docs)
	uncovered := slices.Repeat([]float64{1}, len(docs))
	var chosen []string
	for len(chosen) < n && len(candidates) > 0 {
		pick, most := 0, -1.0
		for i, t := range candidates {
			gain := 0.0
			for j, doc := range t.docs {
				gain += t.weights[j] * uncovered[doc]
			}
			if gain > most {
				pick, most = i, gain
			}
		}
		for j, doc := range candidates[pick].docs {
			uncovered[doc] *= 1 - 0.9*candidates[pick].weights[j]
		}
		chosen = append(chosen, candidates[pick].word)
		candidates = slices.Delete(candidates, pick, pick+1)
	}
	return chosen
}

// topicsOf gathers the telling words of an even sample of docs.
func topicsOf(docs []Doc) []*topic {
	const sample, opening = 2000, 120
	a := newAnalyzer()
	topics := map[term]*topic{}
	for doc := 0; doc < len(docs); doc += int(math.Ceil(float64(len(docs)) / sample)) {
		d := &docs[doc]
		for _, p := range []passage{{text: ownName(d), weight: 1}, {text: head(d.Description, opening), weight: 0.25}} {
			for text, shape := range words(p.text) {
				s := a.spelling(text)
				if !d.ModelInvocable || shape != plain || s.band > everyday || !presentable(s.folded) {
					continue
				}
				t := topics[s.word.term]
				if t == nil {
					t = &topic{word: s.folded}
					topics[s.word.term] = t
				}
				if len(s.folded) < len(t.word) {
					t.word = s.folded
				}
				if len(t.docs) == 0 || t.docs[len(t.docs)-1] != doc {
					weight := p.weight
					if s.band == everyday {
						weight /= 5
					}
					t.docs, t.weights = append(t.docs, doc), append(t.weights, weight)
				}
			}
		}
	}
	return slices.SortedFunc(maps.Values(topics), func(a, b *topic) int { return cmp.Compare(a.word, b.word) })
}

func presentable(word string) bool {
	return len(word) >= 3 && utf8.RuneCountInString(word) <= 20 && strings.ContainsFunc(word, unicode.IsLetter)
}
