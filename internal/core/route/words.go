package route

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
	"golang.org/x/text/unicode/norm"
)

// A class is the part that a character plays in splitting text.
type class uint8

const (
	other    class = iota
	lower          // digits, marks and letters without case too
	upper          // may start a new part of a camelCase word
	unspaced       // of a script that puts no spaces between words
)

func classOf(r rune) class {
	switch {
	case 'a' <= r && r <= 'z', '0' <= r && r <= '9':
		return lower
	case 'A' <= r && r <= 'Z':
		return upper
	case r < utf8.RuneSelf:
		return other
	}
	return wideClassOf(r)
}

func wideClassOf(r rune) class {
	switch {
	case 0x4e00 <= r && r <= 0x9fff, r == 'ー':
		return unspaced
	case !unicode.In(r, unicode.Letter, unicode.Mark, unicode.Digit), unicode.Is(unicode.Variation_Selector, r):
		return other
	case unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul,
		unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar):
		return unspaced // Korean has spaces, but joins particles to its words
	case unicode.IsUpper(r):
		return upper
	}
	return lower
}

func (c class) spaced() bool { return c == lower || c == upper }

// A shape is the way in which a word was cut from its text.
type shape uint8

const (
	plain    shape = iota // a word, a part of a camelCase word, or two unspaced characters
	compound              // a whole camelCase word, which follows its parts
	single                // one unspaced character
)

// words splits text. "getURL 天气" gives get, URL, getURL, 天, 天气 and 气.
func words(text string) iter.Seq2[string, shape] {
	return func(yield func(string, shape) bool) {
		text := norm.NFKC.String(text)
		previous := 0 // the size of the unspaced character just before i
		for i := 0; i < len(text); {
			r, size := utf8.DecodeRuneInString(text[i:])
			switch classOf(r) {
			case other:
				previous = 0
			case unspaced:
				if previous > 0 && !yield(text[i-previous:i+size], plain) || !yield(text[i:i+size], single) {
					return
				}
				previous = size
			default:
				previous = 0
				size = spacedWord(text[i:], yield)
				if size == 0 {
					return
				}
			}
			i += size
		}
	}
}

// spacedWord yields the word that opens text and returns its size, or 0 to stop.
func spacedWord(text string, yield func(string, shape) bool) int {
	start, end := 0, len(text)
	last := other
	for i, r := range text {
		c := classOf(r)
		if !c.spaced() {
			end = i
			break
		}
		if c == upper && (last == lower || last == upper && opensWord(text[i+1:])) {
			if !yield(text[start:i], plain) {
				return 0
			}
			start = i
		}
		last = c
	}
	if !yield(text[start:end], plain) || start > 0 && !yield(text[:end], compound) {
		return 0
	}
	return end
}

// opensWord tells the S of HTTPServer from the L of URLs by what follows it.
func opensWord(rest string) bool {
	return len(rest) >= 2 && 'a' <= rest[0] && rest[0] <= 'z' && 'a' <= rest[1] && rest[1] <= 'z'
}

// fold removes the differences of case, width and accents.
func fold(text string) string {
	if isASCII(text) {
		return strings.ToLower(text)
	}
	return norm.NFC.String(strings.Map(func(r rune) rune {
		if 0x300 <= r && r <= 0x36f {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFKD.String(text)))
}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf })
}

// stem reduces a folded English word, and leaves most others as they are.
func stem(word string) string {
	if len(word) <= 3 && !strings.HasSuffix(word, "s") || word[0] >= utf8.RuneSelf {
		return word
	}
	env := snowballstem.NewEnv(word)
	english.Stem(env)
	return env.Current()
}

// A term is the hash under which the index keeps a word, a pair, a fragment, a sense or a name.
type term uint32

// These seeds keep the kinds of term apart.
const (
	wordSeed     term = 0x811c9dc5
	fragmentSeed term = 0x5bd1e995
	nameSeed     term = 0x27d4eb2f
	senseSeed    term = 0x165667b1

	qualifiedSeed  term = 0x85ebca6b
	firstHalfSeed  term = 0xc2b2ae35
	secondHalfSeed term = 0x7feb352d
	triggerSeed    term = 0x846ca68b
)

// hash is FNV-1a, spelt out because hash/fnv allocates.
func hash(seed term, text string) term {
	for i := range len(text) {
		seed = (seed ^ term(text[i])) * 16777619
	}
	return seed
}

func wordTerm(folded string) term { return hash(wordSeed, stem(folded)) }
func nameTerm(name string) term   { return hash(nameSeed, fold(name)) }
func senseTerm(sense uint8) term  { return senseSeed + term(sense) }

// pairTerm stands for two words next to each other, in either order.
func pairTerm(a, b term) term { return min(a, b)*0x9e3779b1 + max(a, b) }

// fragments are the runs of four letters in a word. They let "forecast" find
// "weatherforecast", and survive typos and the affixes of other languages.
func fragments(folded string) []term {
	if first, _ := utf8.DecodeRuneInString(folded); classOf(first) == unspaced {
		return nil
	}
	const size, most = 4, 24
	padded := " " + folded + " "
	starts := make([]int, 0, most+size)
	for i := range padded {
		starts = append(starts, i)
	}
	starts = append(starts, len(padded))
	var terms []term
	for i := 0; i+size < len(starts) && i < most; i++ {
		terms = append(terms, hash(fragmentSeed, padded[starts[i]:starts[i+size]]))
	}
	return terms
}

// head returns at most the first n bytes of text, in whole characters.
func head(text string, n int) string {
	if len(text) <= n {
		return text
	}
	return strings.ToValidUTF8(text[:n], "")
}

// isAmong reports whether a list, which has a space on each side of every word, has this one.
func isAmong(word, list string) bool { return strings.Contains(list, " "+word+" ") }
