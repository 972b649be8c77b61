// Package vectors makes, keeps and searches the vectors of a catalog's entries.
//
// A [Set] holds those of one catalog, in a form that is searched in place. A
// [Cache] keeps each vector by its text, so that it is made once for all
// projects, and lets a short command leave the making to another process.
package vectors

import (
	"math"
	"slices"

	"github.com/skillgate/skillgate/internal/core/embedding/kernel"
	"github.com/skillgate/skillgate/internal/platform/parallel"
	"github.com/skillgate/skillgate/internal/platform/store"
)

// An Embedder places texts of like meaning near each other. It returns vectors
// of unit length, or nil if it fails, and is safe for concurrent use.
type Embedder interface {
	Query(text string) []float32
	Entry(text string) []float32
	// Reads reports whether it can make sense of a query.
	Reads(text string) bool
}

// A Set is a vector for each entry of a catalog. It is immutable.
//
// What all entries have in common says nothing of which one is meant, so their
// mean is taken from each of them, and from every query.
type Set struct {
	embedder  Embedder
	center    []float32 // padded to whole tiles, like every vector here
	rows      []int8
	scales    []float32 // one for each row
	distances []float32 // of each entry from the center, divided by the mean of their squares
	sketches  []uint64  // the signs of each row

	chore, errand []float32 // the means of those landmarks
}

// The sections of a stored set.
const (
	centerSection = iota
	sketchSection
	rowSection
	scaleSection
	distanceSection
	choreSection
	errandSection
	sectionCount
)

// minVariance stands for that of vectors that are all alike.
const minVariance = 1e-4

// Build embeds the texts, one for each entry, and keeps nothing on disk.
func Build(embedder Embedder, texts []string) *Set {
	vectors := parallel.Map(slices.Concat(texts, landmarks), func(text string) []int8 { return embed(embedder, text) })
	return open(embedder, encode(vectors))
}

// embed returns the vector of an entry or a landmark. Some models read a prompt with another prefix.
func embed(embedder Embedder, text string) []int8 {
	if slices.Contains(chores, text) || slices.Contains(errands, text) {
		return compact(embedder.Query(text))
	}
	return compact(embedder.Entry(text))
}

// compact returns a vector's direction in a byte for each dimension.
func compact(vector []float32) []int8 {
	bytes := make([]int8, kernel.Pad(len(vector), kernel.TileColumns))
	kernel.RoundToBytes(bytes, vector)
	return bytes
}

// expand undoes compact, into out.
func expand(out []float32, bytes []int8) {
	clear(out)
	for i, value := range bytes {
		out[i] = float32(value)
	}
	kernel.Normalize(out)
}

// mean returns the average of some vectors, each at unit length.
func mean(vectors [][]int8, width int) []float32 {
	sum := make([]float32, width)
	unit := make([]float32, width)
	share := 1 / float32(len(vectors))
	for _, vector := range vectors {
		expand(unit, vector)
		for i, value := range unit {
			sum[i] += value * share
		}
	}
	return sum
}

// encode returns the stored form of a set, given the vectors of the entries and then of the landmarks.
func encode(vectors [][]int8) store.Blobs {
	var width int
	for _, vector := range vectors {
		width = max(width, len(vector))
	}
	count := len(vectors) - len(landmarks)
	firstChore := count + len(ballast)
	firstErrand := firstChore + len(chores)
	s := Set{
		center:    mean(vectors[:firstChore], width),
		chore:     mean(vectors[firstChore:firstErrand], width),
		errand:    mean(vectors[firstErrand:], width),
		rows:      make([]int8, count*width),
		scales:    make([]float32, count),
		distances: make([]float32, count),
		sketches:  make([]uint64, count*sketchWords(width)),
	}
	unit := make([]float32, width)
	// For unit vectors, that is the mean square of their distances from the center.
	variance := max(minVariance, 1-kernel.SumOfSquares(s.center))
	for doc, vector := range vectors[:count] {
		expand(unit, vector)
		s.distances[doc] = s.recenter(unit) / variance
		s.scales[doc] = kernel.RoundToBytes(s.row(doc), unit)
		drawSketch(s.sketch(doc), unit)
	}

	sections := make([][]byte, sectionCount)
	sections[centerSection] = store.Cast[byte](s.center)
	sections[sketchSection] = store.Cast[byte](s.sketches)
	sections[rowSection] = store.Cast[byte](s.rows)
	sections[scaleSection] = store.Cast[byte](s.scales)
	sections[distanceSection] = store.Cast[byte](s.distances)
	sections[choreSection] = store.Cast[byte](s.chore)
	sections[errandSection] = store.Cast[byte](s.errand)
	return store.Pack(sections)
}

func open(embedder Embedder, stored store.Blobs) *Set {
	return &Set{
		embedder:  embedder,
		center:    store.Cast[float32](stored.At(centerSection)),
		sketches:  store.Cast[uint64](stored.At(sketchSection)),
		rows:      store.Cast[int8](stored.At(rowSection)),
		scales:    store.Cast[float32](stored.At(scaleSection)),
		distances: store.Cast[float32](stored.At(distanceSection)),
		chore:     store.Cast[float32](stored.At(choreSection)),
		errand:    store.Cast[float32](stored.At(errandSection)),
	}
}

// Len returns the number of entries.
func (s *Set) Len() int { return len(s.scales) }

// Embed returns the vector of a query, which is the same for any catalog, or nil
// if the model fails or cannot read it.
func (s *Set) Embed(text string) []float32 {
	if !s.embedder.Reads(text) {
		return nil
	}
	return s.embedder.Query(text)
}

// recenter turns a vector into its direction from the center, and returns its distance.
func (s *Set) recenter(vector []float32) (distance float32) {
	for i, value := range s.center {
		vector[i] -= value
	}
	return kernel.Normalize(vector)
}

func (s *Set) row(doc int) []int8 { return s.rows[doc*len(s.center):][:len(s.center)] }

func (s *Set) sketch(doc int) []uint64 {
	words := sketchWords(len(s.center))
	return s.sketches[doc*words:][:words]
}

func sketchWords(width int) int { return (width + 63) / 64 }

// drawSketch sets a bit for each positive value.
func drawSketch(sketch []uint64, vector []float32) {
	for i, value := range vector {
		sketch[i/64] |= uint64(^math.Float32bits(value)>>31) << (i % 64)
	}
}
