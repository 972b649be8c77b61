package route

import "slices"

// An entry is a term and one of its postings. Entries sort by term.
type entry uint64

func newEntry(t term, p posting) entry { return entry(t)<<32 | entry(p) }
func (e entry) term() term             { return term(e >> 32) }

// An analyzer turns documents into entries. It is for one goroutine, and
// remembers each spelling, since stemming is the costly part.
type analyzer struct {
	spellings map[string]*spelling
	tallies   map[term]*tally
	touched   []*tally // by the document in hand
	passage   []token
}

type spelling struct {
	word *tally
	lore
	folded    string
	fragments []*tally // made on first use
}

type token struct {
	*spelling
	shape shape
}

// A tally is a term's weighted count in the document in hand.
type tally struct {
	term  term
	count float64
	in    field
}

func newAnalyzer() *analyzer {
	return &analyzer{spellings: map[string]*spelling{}, tallies: map[term]*tally{}}
}

// analyze returns a document's entries and masses.
func (a *analyzer) analyze(d *Doc) (result analysis) {
	for _, p := range passages(d) {
		mass := a.count(p)
		if i := slices.Index([]field{inName, inDescription, inIntent, inDetails}, p.in); i >= 0 {
			result.masses[i] += int(100 * mass)
		}
	}
	for _, name := range append([]string{d.Name}, d.Aliases...) {
		a.add(a.tally(nameTerm(name)), 1, inName)
	}
	const saturation = 1.8
	result.entries = make([]entry, len(a.touched))
	for i, t := range a.touched {
		result.entries[i] = newEntry(t.term, newPosting(0, t.in, t.count/(t.count+saturation)))
		t.count, t.in = 0, 0
	}
	a.touched = a.touched[:0]
	return result
}

// count tallies a passage, and returns the worth of the words that are new to its field.
func (a *analyzer) count(p passage) (mass float64) {
	a.passage = a.passage[:0]
	length := 0.0
	for text, shape := range words(p.text) {
		if s := a.spelling(text); s.band != stop {
			a.passage = append(a.passage, token{s, shape})
			if shape == plain {
				length++
			}
		}
	}
	const lengthEffect = 0.4
	weight := p.weight / (1 - lengthEffect + lengthEffect*length/p.usual)
	summary := p.in&(inName|inDescription|inIntent) != 0
	var previous *tally
	for _, t := range a.passage {
		if t.shape == plain && t.word.in&p.in == 0 {
			mass += t.band.worth()
		}
		if summary || t.shape != single {
			a.add(t.word, weight, p.in)
		}
		if !summary || t.shape != plain {
			continue
		}
		for _, f := range a.fragments(t.spelling) {
			a.add(f, weight, p.in)
		}
		if t.sense != 0 {
			a.add(a.tally(senseTerm(t.sense)), weight, p.in)
		}
		if previous != nil {
			a.add(a.tally(pairTerm(previous.term, t.word.term)), weight, p.in)
		}
		previous = t.word
	}
	return mass
}

func (a *analyzer) add(t *tally, weight float64, in field) {
	if t.count == 0 {
		a.touched = append(a.touched, t)
	}
	t.count += weight
	t.in |= in
}

func (a *analyzer) tally(t term) *tally {
	found := a.tallies[t]
	if found == nil {
		found = &tally{term: t}
		a.tallies[t] = found
	}
	return found
}

func (a *analyzer) spelling(text string) *spelling {
	s := a.spellings[text]
	if s == nil {
		folded := fold(text)
		t := wordTerm(folded)
		s = &spelling{word: a.tally(t), lore: lexicon()[t], folded: folded}
		a.spellings[text] = s
	}
	return s
}

func (a *analyzer) fragments(s *spelling) []*tally {
	if s.fragments == nil && s.band <= everyday {
		for _, t := range fragments(s.folded) {
			s.fragments = append(s.fragments, a.tally(t))
		}
	}
	return s.fragments
}
