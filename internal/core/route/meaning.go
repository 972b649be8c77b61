package route

import "math"

// A document's vector is stored as a byte for each dimension. No part of a unit
// vector of many dimensions is near 1, so the scale spends the bytes on ±0.4.
const vectorScale = 127 / 0.4

// unrelated is the cosine up to which meaning alone does not make a match.
const unrelated = 0.02

// gist is the text that stands for a document's meaning.
func gist(d *Doc) string {
	summary, _ := splitExclusions(head(d.Description+"\n\n"+d.WhenToUse, maxSummary))
	return head(ownName(d), maxName) + " " + summary + " " + head(schemaText(d.Schema), 800)
}

func appendVector(b []byte, vector []float32) []byte {
	for _, part := range vector {
		b = append(b, byte(int8(max(-127, min(127, math.Round(float64(part)*vectorScale))))))
	}
	return b
}

// nearness returns the cosine of a text and each document, or nil without a model.
func (ix *Index) nearness(text string) []float32 {
	if len(ix.vectors) == 0 {
		return nil
	}
	query := appendVector(nil, ix.embedder.Embed(text))
	cosines := make([]float32, ix.size())
	for doc := range cosines {
		cosines[doc] = float32(dot(query, ix.vectors[doc*len(query):])) / (vectorScale * vectorScale)
	}
	return cosines
}

// dot is in integers, so that it is the same on every processor.
func dot(a, b []byte) (sum int32) {
	b = b[:len(a)]
	for i, x := range a {
		sum += int32(int8(x)) * int32(int8(b[i]))
	}
	return sum
}
