package route

import (
	"iter"
	"math"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/core/vectors"
)

// An Embedder is the static model, which has no part in ranking.
type Embedder interface{ Embed(text string) []float32 }

// WithMeaning returns an index that also ranks by meaning, whenever set gives
// the vectors of its documents' gists. Until then set returns nil.
func (ix *Index) WithMeaning(set func() *vectors.Set) *Index {
	with := *ix
	with.meaning = set
	return &with
}

// Gist returns the text that stands for a document's meaning.
func Gist(d Doc) string {
	const most = 500
	summary, _ := splitExclusions(head(d.Description+" "+d.WhenToUse, maxSummary))
	name := nameWords(d.Server)
	for _, word := range nameWords(ownName(&d)) {
		if !slices.Contains(name, word) {
			name = append(name, word)
		}
	}
	return head(strings.Join(name, " ")+": "+strings.Join(strings.Fields(summary), " "), most)
}

// maxEmbedded is the most bytes of a query that the model reads, since its time grows with them.
const maxEmbedded = 256

func (ix *Index) readMeaning(r *reading) {
	if ix.meaning == nil || len(r.words) == 0 {
		return
	}
	set := ix.meaning()
	if set == nil {
		return
	}
	r.vector = set.Embed(clip(r.text, maxEmbedded))
	if r.vector == nil {
		return
	}
	r.near = set.Near(r.vector)
}

// unrelated is the cosine up to which meaning alone does not make a match.
const unrelated = 0.02

// nearest yields up to n documents that are near in meaning, with their cosines.
func (r *reading) nearest(n int) iter.Seq2[int, float64] {
	return func(yield func(int, float64) bool) {
		if r.near == nil {
			return
		}
		for _, m := range r.near.Best(n) {
			if m.Cosine <= unrelated || !yield(m.Doc, m.Cosine) {
				return
			}
		}
	}
}

// appendVector keeps a vector's direction, in a byte for each dimension.
func appendVector(w Wording, vector []float32) Wording {
	largest := 1e-9
	for _, part := range vector {
		largest = max(largest, math.Abs(float64(part)))
	}
	for _, part := range vector {
		w = append(w, byte(int8(math.Round(float64(part)/largest*math.MaxInt8))))
	}
	return w
}
