package route

import (
	"math"
	"slices"
)

// evidence is what a text and one document have in common.
type evidence struct {
	scores      [clueKinds]float64 // BM25F
	detailScore float64            // over the words that are only in its body or parameters
	count       float64            // of the words in its name or description

	// The weights of words, by where the document has them.
	covered, inName, inDetails, excluded float64
	byClause                             [maxClauses]float64

	nameWorth, serverWorth float64
}

// gather compares clues with a document, or with its when_to_use alone if tier is Intent.
func gather(clues []clue, doc int, tier Tier) (e evidence) {
	var matched string // the latest word that the document has
	for i := range clues {
		clue := &clues[i]
		p, ok := clue.postings.of(doc)
		if !ok || tier == Intent && p.fields()&inIntent == 0 {
			continue
		}
		e.scores[clue.kind] += clue.weight * p.impact()
		switch {
		case clue.kind == wordClue:
			e.addWord(clue, p)
			matched = clue.text
		case clue.kind == senseClue && clue.text != matched:
			e.cover(clue, p.fields(), 0.5) // a synonym stands in for the word, in part
		}
	}
	return e
}

func (e *evidence) addWord(word *clue, p posting) {
	in := p.fields()
	e.cover(word, in, 1)
	switch in {
	case inExclusion:
		e.excluded += word.weight
	case inDetails:
		e.inDetails += word.weight
		e.detailScore += word.weight * p.impact()
	default:
		e.count++
	}
	if in&inName != 0 {
		e.inName += word.weight
	}
	if in&inServer != 0 {
		e.serverWorth += word.worth
	}
}

func (e *evidence) cover(c *clue, in field, share float64) {
	e.covered += share * c.weight
	if in&inSummary != 0 {
		e.byClause[c.clause] += share * c.weight
	}
	if in&inName != 0 {
		e.nameWorth += share * c.worth
	}
}

func (ix *Index) measureAll(r *reading, list []candidate, tier Tier) {
	for i := range list {
		c := &list[i]
		c.signals = r.commonSignals()
		c.signals[signalCrowd] = math.Log(float64(ix.size()) + 30)
		ix.measureWords(r, c, tier)
		ix.measureTool(r, c)
		r.measureContext(c, tier)
	}
	ix.compare(r, list)
	discountUse(list)
}

// commonSignals returns those that depend on the text alone.
func (r *reading) commonSignals() *Signals {
	words := float64(r.style.words)
	return &Signals{
		signalBase:    1,
		signalForeign: r.foreign / (r.mass + 0.5),
		signalLength:  math.Log1p(min(words, longestTelling)),
		signalCoding:  float64(r.style.codingWords) / math.Sqrt(words+1),
		signalEdit:    oneIf(r.style.opensWithEdit),
		signalFile:    oneIf(r.style.namesFile),
		signalCode:    oneIf(r.style.namesCode),
		signalOutside: oneIf(r.style.pointsOutside),
		signalTeam:    oneIf(r.style.speaksForTeam),
	}
}

// longestTelling is the length, in words, past which a text is no likelier to need something.
const longestTelling = 25

// measureWords takes the signals of shared words. The constants under each
// share keep one word from counting as a whole match.
func (ix *Index) measureWords(r *reading, c *candidate, tier Tier) {
	e := gather(r.clues, c.doc, tier)
	for kind, score := range e.scores {
		c.strength += clueWeights[kind] * score
	}
	nameMass := ix.hundredths(c.doc, recordNameMass)
	textMass := ix.hundredths(c.doc, recordIntentMass)
	if tier != Intent {
		textMass += ix.hundredths(c.doc, recordDescriptionMass)
	}

	s := c.signals
	s[signalWords] = math.Log1p(e.scores[wordClue])
	s[signalQuery] = e.covered / (r.mass + 1.7)
	for clause, covered := range e.byClause {
		s[signalClause] = max(s[signalClause], covered/(r.clauseMass[clause]+1))
	}
	s[signalLacking] = (r.mass - e.covered + e.inDetails) / (r.mass + 0.5) / math.Sqrt(float64(r.style.words+1))
	s[signalName] = min(1, e.nameWorth/(nameMass+0.5))
	s[signalNameWords] = math.Log1p(e.inName)
	s[signalCount] = math.Log1p(e.count)
	s[signalDetails] = math.Log1p(e.inDetails)
	s[signalSkill] = oneIf(ix.is(c.doc, isSkill))
	s[signalBody] = s[signalSkill] * math.Log1p(e.detailScore)
	s[signalPairs] = math.Log1p(e.scores[pairClue])
	s[signalPartial] = math.Log1p(e.scores[partialClue]) * (1 - r.beyondWords())
	s[signalSynonyms] = math.Log1p(e.scores[senseClue])
	s[signalExcluded] = e.excluded / (r.mass + 0.5)
	s[signalNamed] = oneIf(isNamed(*c))
	s[signalServerNamed] = min(1, e.serverWorth)
	s[signalLongName] = math.Log1p(nameMass)
	s[signalLongText] = math.Log1p(textMass)
	s[signalLongDetails] = math.Log1p(ix.hundredths(c.doc, recordDetailMass)) * e.inDetails / (e.covered + 0.1)
	s[signalDeprecated] = oneIf(ix.is(c.doc, isDeprecated))
}

// measureTool takes the signals of a tool's verb and of its server.
func (ix *Index) measureTool(r *reading, c *candidate) {
	if ix.is(c.doc, isSkill) {
		return
	}
	s := c.signals
	does := action(ix.record(c.doc, recordAction))
	asked := does&r.style.actions != 0
	s[signalAction] = oneIf(asked)
	s[signalUnasked] = oneIf(does&writing != 0 && !asked)
	s[signalServerWords] = math.Log1p(ix.serverEvidence(r.clues, c.doc))
	s[signalTypical] = s[signalServerWords] * ix.hundredths(c.doc, recordTypical)
	s[signalEarlierServer] = math.Log1p(ix.serverEvidence(r.earlier, c.doc))
}

// measureContext takes the signals of earlier prompts, of meaning and of past use.
func (r *reading) measureContext(c *candidate, tier Tier) {
	s := c.signals
	s[signalEarlier] = math.Log1p(gather(r.earlier, c.doc, tier).scores[wordClue])
	s[signalFollowUp] = s[signalEarlier] / (1 + r.mass)
	if r.near != nil {
		s[signalMeaning] = r.near.Cosine(c.doc)
		s[signalAdvantage] = r.near.Advantage(c.doc)
		s[signalSkillMeaning] = s[signalMeaning] * s[signalSkill]
		s[signalErrand] = r.near.Errand
		s[signalAbroad] = s[signalAdvantage] * r.beyondWords()
		s[signalCosineAbroad] = s[signalMeaning] * r.beyondWords()
	}
	m := r.memories[c.doc]
	s[signalLearned] = math.Log1p(m.learned)
	s[signalLearnedShare] = m.learned / (r.mass + 0.3)
	s[signalLikePast] = m.likeness * m.likeness
}

// beyondWords says, from 0 to 1, how far meaning must stand in for the words. In
// English, a few that no entry has are just particulars.
func (r *reading) beyondWords() float64 {
	share := r.foreign / (r.mass + 0.5)
	switch {
	case r.near == nil:
		return 0
	case r.style.abroad:
		return share
	}
	return share * share * share * share
}

// compare takes the signals that depend on a candidate's rivals.
func (ix *Index) compare(r *reading, list []candidate) {
	var strongest, nearest float64
	for i := range list {
		strongest = max(strongest, list[i].strength)
		nearest = max(nearest, list[i].signals[signalAdvantage])
	}
	trust := 1 - r.beyondWords()
	hasChosen := slices.ContainsFunc(list, func(c candidate) bool { return !ix.is(c.doc, isBuiltin) })
	for i := range list {
		c := &list[i]
		c.signals[signalLead] = trust * c.strength / (strongest + 1e-9)
		c.signals[signalBehind] = nearest - c.signals[signalAdvantage]
		c.signals[signalYields] = oneIf(hasChosen && ix.is(c.doc, isBuiltin))
	}
}

func oneIf(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}
