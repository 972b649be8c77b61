package route

import (
	"slices"
	"strings"
)

// An analysis is what the index holds of one document.
type analysis struct {
	record       record
	names, rules []byte
	entries      []entry // as if it were document 0
}

// An analyzer turns documents into analyses. It is for one goroutine, and
// remembers each spelling, since stemming is the costly part.
type analyzer struct {
	lexicon   *Index
	spellings map[string]*spelling
	tallies   map[term]*tally
	touched   []*tally // by the document in hand
	passage   []token
}

type spelling struct {
	word *tally
	traits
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

func newAnalyzer(lexicon *Index) *analyzer {
	return &analyzer{lexicon: lexicon, spellings: map[string]*spelling{}, tallies: map[term]*tally{}}
}

// analyze fills in all of an analysis that depends on its document alone.
func (a *analyzer) analyze(d *Doc, result *analysis) {
	result.record[recordFlags] = flagsOf(d)
	result.record[recordPriority] = priorityOf(d)
	if deprecationNotice(d.Description) != "" {
		result.record[recordFlags] |= isDeprecated
	}
	result.record[recordAction] = uint32(toolAction(d))
	for _, p := range passages(d) {
		mass := a.count(p)
		if d.Kind == Tool && showsTicketKey(p.text) {
			a.add(a.tally(ticketKeyTerm), 1, inDescription)
		}
		if i := slices.Index([]field{inName, inDescription, inIntent, inDetails}, p.in); i >= 0 {
			result.record[recordNameMass+i] += uint32(100 * mass)
		}
	}

	rules := rulesOf(d)
	result.rules = joinStrings(rules)
	result.names = joinStrings(append([]string{d.Server, d.Name}, d.Aliases...))
	for _, t := range slices.Concat(nameTerms(d), ruleTerms(rules)) {
		a.add(a.tally(t), 1, inName)
	}
	if d.Priority != 0 {
		a.add(a.tally(priorityTerm), 1, inName)
	}
	result.entries = a.takeEntries()
}

func joinStrings(texts []string) (b []byte) {
	for _, text := range texts {
		b = append(b, strings.ReplaceAll(text, separator, " ")...)
		b = append(b, separator...)
	}
	return b
}

// takeEntries returns the tallies of the document in hand, and clears them.
func (a *analyzer) takeEntries() []entry {
	const saturation = 1.8
	entries := make([]entry, len(a.touched))
	for i, t := range a.touched {
		entries[i] = newEntry(t.term, newPosting(t.in, t.count/(t.count+saturation)))
		*t = tally{term: t.term}
	}
	a.touched = a.touched[:0]
	return entries
}

// count tallies a passage, and returns the worth of the words that are new to its field.
func (a *analyzer) count(p passage) (mass float64) {
	summary := p.in&inSummary != 0
	length := a.split(p.text)
	const lengthEffect = 0.25
	weight := p.weight / (1 - lengthEffect + lengthEffect*length/p.usual)
	var previous *tally
	for _, t := range a.passage {
		if t.shape == plain && t.word.in&p.in == 0 {
			mass += t.commonness.worth()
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

// split makes a text the passage in hand, and returns its length in words.
func (a *analyzer) split(text string) (length float64) {
	a.passage = a.passage[:0]
	for word, shape := range words(text) {
		s := a.spelling(word)
		if s.commonness == stop {
			continue
		}
		a.passage = append(a.passage, token{s, shape})
		if shape == plain {
			length++
		}
	}
	return length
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
		s = &spelling{folded: fold(text)}
		s.word = a.tally(wordTerm(s.folded))
		_, s.traits = a.lexicon.find(s.word.term)
		a.spellings[text] = s
	}
	return s
}

func (a *analyzer) fragments(s *spelling) []*tally {
	if s.fragments == nil && s.commonness <= everyday {
		for _, t := range fragments(s.folded) {
			s.fragments = append(s.fragments, a.tally(t))
		}
	}
	return s.fragments
}
