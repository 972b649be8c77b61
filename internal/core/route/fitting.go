package route

// Weights turn signals into log odds. They differ by what is asked.
type Weights struct {
	Rank Signals // which one a request is for: in a search, and for a clear match
	Hint Signals // which are worth a line, given that most prompts need nothing

	HintChance float64 // the threshold of hints
}

func (ix *Index) weightsFor(r *reading) *Weights {
	if ix.weights != nil {
		return ix.weights
	}
	if r.near != nil {
		return meaningWeights.weights(MeaningHintChance)
	}
	return wordWeights.weights(WordHintChance)
}

// WithWeights returns an index that uses other weights, to try them.
func (ix *Index) WithWeights(w Weights) *Index {
	with := *ix
	with.weights = &w
	return &with
}

// A Measurement is a candidate with its signals.
type Measurement struct {
	Doc     int
	Signals Signals
}

// Measure returns the candidates for a prompt before they are weighed, to fit weights to.
func (ix *Index) Measure(p Prompt) (measured []Measurement) {
	r := ix.read(clip(p.Text, maxQuery), p.Earlier, p.Past)
	for _, c := range ix.candidates(r, shortlisted, ix.offered("")) {
		measured = append(measured, Measurement{c.doc, *c.signals})
	}
	return measured
}

// A weightTable has a row for each signal, with its weight for [Weights.Rank] and for [Weights.Hint].
type weightTable [signalTotal][2]float64

func (t *weightTable) weights(hintChance float64) *Weights {
	w := Weights{HintChance: hintChance}
	for signal, row := range t {
		w.Rank[signal] = row[0]
		w.Hint[signal] = row[1]
	}
	return &w
}
