package route

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/skillgate/skillgate/internal/core/vectors"
)

// WithMeaning returns an index that also ranks by meaning, whenever set gives
// the vectors of its documents' gists. Until then set returns nil.
func (ix *Index) WithMeaning(set func() *vectors.Set) *Index {
	with := *ix
	with.meaning = set
	return &with
}

// Gist returns the text that stands for a document's meaning: its name in plain
// words, what it is for, and what a tool's parameters are.
func Gist(d Doc) string {
	const most, mostOfParameter = 500, 60
	name := nameWords(d.Server)
	for _, word := range nameWords(ownName(&d)) {
		if !slices.Contains(name, word) {
			name = append(name, word)
		}
	}
	summary, _ := splitExclusions(head(d.Description+" "+d.WhenToUse, maxSummary))
	var parameters []string
	for key, schema := range gjson.GetBytes(d.Schema, "properties").ForEach {
		about, _, _ := strings.Cut(schema.Get("description").Str, ". ")
		about = cmp.Or(about, strings.ReplaceAll(key.Str, "_", " "))
		parameters = append(parameters, fmt.Sprintf("%.*s", mostOfParameter, about))
	}
	text := strings.Join(name, " ") + ": " + summary + " " + strings.Join(parameters, ", ")
	return head(strings.Join(strings.Fields(text), " "), most)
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
	if vector := set.Embed(clip(r.text, maxEmbedded)); vector != nil {
		r.near = set.Near(vector)
	}
}

// nearest yields up to n documents that are near in meaning, with their cosines.
func (r *reading) nearest(n int) iter.Seq2[int, float64] {
	return func(yield func(int, float64) bool) {
		if r.near == nil {
			return
		}
		for _, m := range r.near.Best(n) {
			if !yield(m.Doc, m.Cosine) {
				return
			}
		}
	}
}
