package route

import (
	"math"
	"path"
	"strings"
	"unicode"
)

// A reader turns the words of a query into clues.
type reader struct {
	*reading
	ix       *Index
	seen     map[term]bool
	clause   int
	aside    bool    // the clause says what is not to be done, or is a line of a stack trace
	stress   float64 // of the word in hand
	implied  bool    // the word in hand is not in the text, but follows from it
	previous clue    // the word before it
}

// The words that tell of a text's style.
const (
	editWords = " add remove delete rename move change make fix replace use put set update extract convert sort swap bump " +
		"wrap inline split revert undo format implement refactor "
	teamWords = " we our us my team "
	backWords = " it that them those again same another instead too also "
)

// How much a word counts for where it stands.
const (
	inAside      = 0.3
	inCode       = 0.5 // an identifier, a tag, or what an extension stands for
	inPath       = 0.6
	inFileName   = 0.8
	fadingByWord = 0.25 // a request leads, and its particulars follow
)

// readWords analyses a text. It finds no documents yet.
func (ix *Index) readWords(text string) *reading {
	r := reader{reading: &reading{text: text}, ix: ix, seen: make(map[term]bool, len(text))}
	for i, clause := range clauses(text) {
		r.aside = isRefusal(clause) || isFrame(clause)
		if i == 0 {
			r.style.opensWithEdit = isAmong(strings.ToLower(clause[0]), editWords)
		}
		r.clause = min(i, maxClauses-1)
		for _, chunk := range clause {
			r.chunk(strings.Trim(chunk, punctuation))
		}
	}
	return r.reading
}

// chunk reads what stands between two spaces, for what its form shows it to be.
func (r *reader) chunk(chunk string) {
	site, page, isAddress := addressWords(chunk)
	implied := impliedBy(chunk)
	extension := path.Ext(strings.TrimRight(chunk, ":0123456789"))
	switch {
	case isAddress:
		r.style.pointsOutside = true
		r.phrase(site, 1)
		r.phrase(page, inPath)
		r.imply("url", inPath)
	case implied != "":
		r.style.pointsOutside = true
		r.imply(implied, 1)
		if isTicketKey(chunk) {
			r.style.words++
			r.implied = true
			r.add(clue{term: ticketKeyTerm, kind: wordClue, text: chunk, worth: 1})
			r.implied = false
		} else {
			r.phrase(chunk, inCode)
		}
	case isExtension(extension):
		r.style.namesFile = true
		r.imply(spelledOut(strings.ToLower(extension)), inCode)
		r.phrase(chunk, inFileName)
	case isCamelCase(chunk) || strings.Contains(chunk, "_"):
		r.style.namesCode = true
		r.phrase(chunk, inCode)
	case strings.Contains(chunk, "/") && isASCII(chunk):
		r.phrase(chunk, inPath)
	default:
		r.phrase(chunk, 1)
	}
}

func (r *reader) phrase(text string, stress float64) {
	for word, shape := range words(text) {
		folded := fold(word)
		r.style.words++
		r.style.speaksForTeam = r.style.speaksForTeam || isAmong(folded, teamWords)
		r.style.refersBack = r.style.refersBack || isAmong(folded, backWords)
		r.stress = stress * math.Pow(1+float64(r.style.words)/10, -fadingByWord)
		// An abbreviation is one only as a whole word, or between characters of another script.
		if full := spelledOut(folded); full != "" && (len(word) == len(text) || !isASCII(text)) {
			r.abbreviation(folded, full)
		} else {
			r.word(folded, shape)
		}
	}
}

// abbreviation reads what a word stands for. Initials themselves add little to that.
func (r *reader) abbreviation(folded, full string) {
	const initials = 3
	stress := r.stress
	r.imply(full, stress)
	r.style.words += strings.Count(full, " ")
	if len(folded) <= initials {
		stress *= inAside
	}
	r.imply(folded, stress)
}

// imply reads words that the text stands for.
func (r *reader) imply(text string, stress float64) {
	r.implied = true
	r.stress = stress
	for word := range strings.FieldsSeq(text) {
		r.word(word, plain)
	}
	r.implied = false
}

func (r *reader) word(folded string, shape shape) {
	const number, leastSense = 0.35, 0.3
	t := wordTerm(folded)
	_, known := r.ix.find(t)
	word := clue{term: t, kind: wordClue, text: folded, worth: known.commonness.worth()}
	r.style.actions |= actionOf(folded)
	r.style.abroad = r.style.abroad || known.abroad || !isASCII(folded)
	if known.coding && !r.implied {
		r.style.codingWords++
	}
	switch {
	case known.commonness == stop:
	case shape == single:
		r.add(clue{term: t, kind: partialClue, text: folded, worth: 1})
	case shape == compound:
		r.add(word)
	case !strings.ContainsFunc(folded, unicode.IsLetter):
		word.worth *= number
		r.add(word)
	default:
		r.add(word)
		if r.previous.text != "" {
			r.add(clue{term: pairTerm(r.previous.term, t), kind: pairClue, text: r.previous.text + " " + folded, worth: 1})
		}
		r.previous = word
		if known.sense != 0 {
			r.add(clue{term: senseTerm(known.sense), kind: senseClue, text: folded, worth: max(word.worth, leastSense)})
		}
		if known.commonness <= everyday && !r.implied {
			parts := fragments(folded)
			for _, f := range parts {
				r.add(clue{term: f, kind: partialClue, text: folded, worth: word.worth / float64(len(parts))})
			}
		}
	}
}

func (r *reader) add(c clue) {
	if r.seen[c.term] {
		return
	}
	r.seen[c.term] = true
	c.clause = r.clause
	if r.aside {
		c.worth *= inAside
	}
	c.postings, _ = r.ix.find(c.term)
	c.weight = c.worth * r.stress * r.ix.rarity(c.postings.len())
	known := c.postings.len() > 0
	if known {
		r.clues = append(r.clues, c)
	}
	if c.kind != wordClue || r.implied && !known {
		return
	}
	r.words = append(r.words, c)
	r.mass += c.weight
	r.clauseMass[c.clause] += c.weight
	if !known {
		r.foreign += c.weight
	}
}
