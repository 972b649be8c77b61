package embedding

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

const (
	samplePieces    = 30_000 // the commonest, which the projection is fitted on
	batchPieces     = 2048
	piecesPerBucket = 12 // of 32 slots, so that a bucket all but never fills
	typicalLevel    = 30 // of the 127 in a row's byte, which leaves room for four deviations
)

// distill returns the model file for a vocabulary and its vectors.
func distill(ctx context.Context, name string, pieces []piece, t *table, progress Progress) ([]byte, error) {
	h := header{Version: formatVersion, Buckets: uint32(len(pieces)/piecesPerBucket + 1), Rows: uint32(len(pieces))}
	copy(h.Magic[:], magic)
	copy(h.Name[:], name)
	file := make([]byte, (1+h.Buckets)*blockSize, h.fileSize())

	advance := progress("distilling", int64(h.Rows)*blockSize)
	sample, err := t.vectors(pieces[:min(len(pieces), samplePieces)])
	if err != nil {
		return nil, err
	}
	fit := whitening
	if t.static {
		fit = scaling
	}
	p, err := fit(mat.NewDense(len(sample)/t.width, t.width, sample))
	if err != nil {
		return nil, err
	}
	for batch := range slices.Chunk(pieces, batchPieces) {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		vectors, err := t.vectors(batch)
		if err != nil {
			return nil, err
		}
		rows := p.apply(mat.NewDense(len(batch), t.width, vectors))
		for i, piece := range batch {
			if !t.static {
				floats.Scale(piece.weight, rows.RawRowView(i))
			}
			file = appendRow(file, &h, piece.key(), rows.RawRowView(i))
		}
		advance(len(batch) * blockSize)
	}
	h.Digest = sha256.Sum256(file[blockSize:])
	copy(file, h.encode())
	return file, nil
}

// appendRow adds a piece to the file. A full bucket loses its rarest piece,
// which Embed then spells with shorter ones.
func appendRow(file []byte, h *header, key string, vector []float64) []byte {
	bucket, tag := h.locate([]byte(key))
	for slot := range slices.Chunk(file[bucket*blockSize:][:blockSize], slotSize) {
		if binary.LittleEndian.Uint64(slot) == 0 {
			binary.LittleEndian.PutUint64(slot, tag|uint64(len(file)/blockSize))
			break
		}
	}
	for _, v := range vector {
		file = append(file, byte(int8(max(-127, min(127, math.Round(v*typicalLevel))))))
	}
	return file
}

// A projection maps a source's vectors to a row's dimensions, where a typical value is near 1.
type projection struct {
	center []float64
	axes   *mat.Dense
}

// apply returns the projected rows of vectors, which it overwrites.
func (p projection) apply(vectors *mat.Dense) *mat.Dense {
	subtract(vectors, p.center)
	var rows mat.Dense
	rows.Mul(vectors, p.axes)
	return &rows
}

func subtract(vectors *mat.Dense, center []float64) {
	for i := range vectors.RawMatrix().Rows {
		floats.Sub(vectors.RawRowView(i), center)
	}
}

var errUniform = errors.New("the vectors are all alike")

// whitening centers the sample and evens out its principal components, or a
// few directions that all words share would outweigh meaning. It goes half
// way: making them equal matches worse across languages.
func whitening(sample *mat.Dense) (projection, error) {
	count, width := sample.Dims()
	p := projection{make([]float64, width), mat.NewDense(width, dimensions, nil)}
	for i := range count {
		floats.Add(p.center, sample.RawRowView(i))
	}
	floats.Scale(1/float64(count), p.center)
	subtract(sample, p.center)

	var covariance mat.SymDense
	covariance.SymOuterK(1/float64(count), sample.T())
	var eigen mat.EigenSym
	if !eigen.Factorize(&covariance, true) {
		return p, errUniform
	}
	const noise = 1e-12 // a variance that is only rounding
	var deviations []float64
	for _, variance := range slices.Backward(eigen.RawValues()) {
		if variance > noise && len(deviations) < dimensions {
			deviations = append(deviations, math.Sqrt(variance))
		}
	}
	if len(deviations) == 0 {
		return p, errUniform
	}
	typical := floats.Sum(deviations) / float64(len(deviations))
	for d, deviation := range deviations {
		axis := mat.Col(nil, width-1-d, eigen.RawQ())
		floats.Scale(1/math.Sqrt(deviation*typical), axis)
		p.axes.SetCol(d, axis)
	}
	return p, nil
}

// scaling keeps the leading dimensions as they are, but for one common factor.
func scaling(sample *mat.Dense) (projection, error) {
	count, width := sample.Dims()
	p := projection{make([]float64, width), mat.NewDense(width, dimensions, nil)}
	// The first dimensions are the widest, and must not be clipped.
	typical := floats.Norm(mat.Col(nil, 0, sample), 2) / math.Sqrt(float64(count))
	if typical == 0 {
		return p, errUniform
	}
	for d := range min(width, dimensions) {
		p.axes.Set(d, d, 1/typical)
	}
	return p, nil
}
