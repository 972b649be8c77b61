package embedding

import (
	"math"
	"slices"

	"github.com/skillgate/skillgate/internal/core/embedding/kernel"
	"github.com/skillgate/skillgate/internal/platform/parallel"
)

// A pass runs one text through a network. Its tokens are dealt out in batches,
// which can be worked on side by side: they share only their keys and values.
// It keeps its memory for the next text.
type pass struct {
	*network
	tokens  []int
	columns int       // the tokens, padded to whole tiles
	keys    []float32 // a column for each token
	values  []float32 // a row for each token
	batches []batch
}

// A batch is a run of tokens, padded to whole tiles. Each array has a row for each.
type batch struct {
	*pass
	first, rows int

	state    []float32
	attended []float32
	wide     []float32
	change   []float32 // what a block adds to the state
	rounded  kernel.Rounded
	scores   []float32 // for one tile of rows
}

// run returns the unit vector of some tokens, made on up to the given number of threads.
func (p *pass) run(tokens []int, how pooling, threads int) []float32 {
	p.deal(tokens, threads)
	p.eachBatch((*batch).lookUp)
	for i := range p.layers {
		l := &p.layers[i]
		p.eachBatch(func(b *batch) { b.publish(l) })
		if how == firstToken && i == len(p.layers)-1 {
			// Nothing reads the other tokens' states again.
			p.batches = p.batches[:1]
			p.batches[0].rows = kernel.TileRows
		}
		p.eachBatch(func(b *batch) {
			b.attend(l)
			b.feedForward(l)
		})
	}
	return p.pool(how)
}

func (p *pass) deal(tokens []int, threads int) {
	p.tokens = tokens
	p.columns = kernel.Pad(len(tokens), kernel.TileColumns)
	p.keys = resize(p.keys, p.attentionWidth()*p.columns)
	p.values = resize(p.values, p.columns*p.attentionWidth())

	tiles := kernel.Pad(len(tokens), kernel.TileRows) / kernel.TileRows
	p.batches = resize(p.batches, min(threads, tiles))
	for i := range p.batches {
		b := &p.batches[i]
		b.pass = p
		b.first = tiles * i / len(p.batches) * kernel.TileRows
		b.rows = tiles*(i+1)/len(p.batches)*kernel.TileRows - b.first
		b.state = resize(b.state, b.rows*p.stateWidth())
		b.attended = resize(b.attended, b.rows*p.attentionWidth())
		b.wide = resize(b.wide, b.rows*p.wideWidth())
		b.change = resize(b.change, b.rows*p.stateWidth())
		b.rounded.Values = resize(b.rounded.Values, max(len(b.state), len(b.attended), len(b.wide)))
		b.scores = resize(b.scores, kernel.TileRows*p.columns)
	}
}

// resize returns a slice of n values, in the old one's memory if that is enough.
func resize[T any](old []T, n int) []T { return slices.Grow(old[:0], n)[:n] }

func (p *pass) eachBatch(do func(*batch)) {
	parallel.For(len(p.batches), func(i int) { do(&p.batches[i]) })
}

// stateOf returns one row of the state, without its padding.
func (b *batch) stateOf(row int) []float32 { return b.state[row*b.stateWidth():][:b.Width] }

// count returns how many of the rows are tokens.
func (b *batch) count() int { return min(b.rows, len(b.tokens)-b.first) }

// lookUp sets the state from the tokens and their positions.
func (b *batch) lookUp() {
	clear(b.state)
	for row := range b.count() {
		position := b.first + row
		token := b.tokens[position]
		state := b.stateOf(row)
		for i, weight := range b.words[token*b.Width:][:b.Width] {
			state[i] = float32(weight) * b.wordScales[token]
		}
		b.inputNorm.addAndApply(state, b.positions[position*b.Width:], b.Epsilon)
	}
}

// round prepares a matrix to be multiplied by weights. The result lasts until the next call.
func (b *batch) round(matrix []float32, width int) kernel.Rounded {
	b.rounded.Scales = resize(b.rounded.Scales, b.rows)
	for row := range b.rows {
		b.rounded.Scales[row] = kernel.RoundToWords(b.rounded.Values[row*width:], matrix[row*width:][:width])
	}
	return b.rounded
}

// publish gives every batch the keys and the values of this one's tokens.
func (b *batch) publish(l *layer) {
	width := b.attentionWidth()
	state := b.round(b.state, b.stateWidth())
	l.key.Apply(b.attended, state)
	l.value.Apply(b.values[b.first*width:], state)
	for i := range width {
		keys := b.keys[i*b.columns+b.first:][:b.rows]
		for row := range keys {
			keys[row] = b.attended[row*width+i]
		}
	}
}

// attend lets each token take in the others. A head's queries are replaced by its results.
func (b *batch) attend(l *layer) {
	width, headWidth := b.attentionWidth(), b.headWidth()
	l.query.Apply(b.attended, b.round(b.state, b.stateWidth()))
	scores := kernel.Window{Values: b.scores, Stride: b.columns}
	for head := 0; head < width; head += headWidth {
		keys := kernel.Window{Values: b.keys[head*b.columns:], Stride: b.columns}
		values := kernel.Window{Values: b.values[head:], Stride: width}
		for row := 0; row < b.rows; row += kernel.TileRows {
			tile := kernel.Window{Values: b.attended[row*width+head:], Stride: width}
			kernel.Multiply(scores, tile, keys, headWidth, b.columns)
			for weights := range slices.Chunk(b.scores, b.columns) {
				for padding := len(b.tokens); padding < len(weights); padding++ {
					weights[padding] = -math.MaxFloat32
				}
				kernel.Softmax(weights)
			}
			kernel.Multiply(tile, scores, values, len(b.tokens), headWidth)
		}
	}
	l.mix.Apply(b.change, b.round(b.attended, width))
	b.addChange(l.attentionNorm)
}

func (b *batch) feedForward(l *layer) {
	l.widen.Apply(b.wide, b.round(b.state, b.stateWidth()))
	kernel.GELU(b.wide[:b.rows*b.wideWidth()])
	l.narrow.Apply(b.change, b.round(b.wide, b.wideWidth()))
	b.addChange(l.outputNorm)
}

func (b *batch) addChange(n norm) {
	for row := range b.count() {
		n.addAndApply(b.stateOf(row), b.change[row*b.stateWidth():], b.Epsilon)
	}
}

// addAndApply adds change to state, and normalizes the sum.
func (n norm) addAndApply(state, change []float32, epsilon float32) {
	change, scales, biases := change[:len(state)], n.scales[:len(state)], n.biases[:len(state)]
	var sum, squares float32
	for i := range state {
		value := state[i] + change[i]
		state[i] = value
		sum += value
		squares += value * value
	}
	mean := sum / float32(len(state))
	variance := max(0, squares/float32(len(state))-mean*mean)
	factor := float32(1 / math.Sqrt(float64(variance+epsilon)))
	for i, value := range state {
		state[i] = (value-mean)*factor*scales[i] + biases[i]
	}
}

// A pooling is how the tokens' states become one vector, by its name in Sentence Transformers.
type pooling string

const (
	firstToken   pooling = "cls"
	meanOfAll    pooling = "mean"
	maximumOfAll pooling = "max"
)

// pool returns the text's unit vector, or nil if damaged weights have made it no number.
func (p *pass) pool(how pooling) []float32 {
	vector := slices.Clone(p.batches[0].stateOf(0))
	for _, b := range p.batches {
		for row := range b.count() {
			if how == firstToken || b.first+row == 0 {
				continue
			}
			for i, value := range b.stateOf(row) {
				if how == maximumOfAll {
					vector[i] = max(vector[i], value)
				} else {
					vector[i] += value
				}
			}
		}
	}
	if kernel.Normalize(vector) == 0 {
		return nil
	}
	return vector
}
