package tokenizer

import (
	"bytes"
	"encoding/binary"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// A step is one change that text goes through before it is split.
type step struct {
	Kind     string
	Old, New string `json:",omitempty"` // of a replacement
}

// The kinds of step, beside the four Unicode forms. All but the last two have their names from tokenizer.json.
const (
	lowercase     = "Lowercase"
	stripAccents  = "StripAccents"
	replace       = "Replace"
	mapCharacters = "Precompiled"
	dropControls  = "DropControls"
	spaceOutHan   = "SpaceOutHan"
)

func (t *Tokenizer) normalize(s step, text string) string {
	switch s.Kind {
	case "NFC":
		return norm.NFC.String(text)
	case "NFD":
		return norm.NFD.String(text)
	case "NFKC":
		return norm.NFKC.String(text)
	case "NFKD":
		return norm.NFKD.String(text)
	case lowercase:
		return strings.ToLower(text)
	case stripAccents:
		return without(text, func(r rune) bool { return unicode.Is(unicode.Mn, r) })
	case replace:
		return strings.ReplaceAll(text, s.Old, s.New)
	case mapCharacters:
		return t.characters.apply(text)
	case dropControls:
		return without(text, isControl)
	case spaceOutHan:
		return withSpacesAroundHan(text)
	}
	return text
}

func without(text string, unwanted func(rune) bool) string {
	return strings.Map(func(r rune) rune {
		if unwanted(r) {
			return -1
		}
		return r
	}, text)
}

func isControl(r rune) bool {
	if r == '\t' || r == '\n' || r == '\r' {
		return false
	}
	return r == utf8.RuneError || unicode.In(r, unicode.Cc, unicode.Cf, unicode.Co)
}

// withSpacesAroundHan makes each Chinese character a word.
func withSpacesAroundHan(text string) string {
	var spaced strings.Builder
	for _, r := range text {
		// BERT leaves out the radicals and marks, which come before these.
		if r >= 0x3400 && unicode.Is(unicode.Han, r) {
			spaced.WriteString(" " + string(r) + " ")
		} else {
			spaced.WriteRune(r)
		}
	}
	return spaced.String()
}

// A characterMap is SentencePiece's table of replacements: the size of a trie,
// the trie as a double array, and the new texts, each ended by a zero.
type characterMap []byte

// apply replaces as Hugging Face's tokenizers do, which is not quite as
// SentencePiece does: a short cluster as a whole, or else each character.
func (m characterMap) apply(text string) string {
	const maxClusterBytes = 5
	var mapped []byte
	for text != "" {
		_, size := utf8.DecodeRuneInString(text)
		rest := strings.TrimLeftFunc(text[size:], extendsCluster)
		cluster := text[:len(text)-len(rest)]
		text = rest

		if replacement, found := m.find(cluster); found && len(cluster) <= maxClusterBytes {
			mapped = append(mapped, replacement...)
			continue
		}
		for _, r := range cluster {
			if replacement, found := m.find(string(r)); found {
				mapped = append(mapped, replacement...)
			} else {
				mapped = utf8.AppendRune(mapped, r)
			}
		}
	}
	return string(mapped)
}

func extendsCluster(r rune) bool { return unicode.In(r, unicode.Mark, unicode.Join_Control) }

// find returns the replacement for the shortest key that begins text.
func (m characterMap) find(text string) (replacement []byte, found bool) {
	at := m.node(0).children()
	for i := range len(text) {
		at ^= uint32(text[i])
		node := m.node(at)
		if text[i] == 0 || !node.isFor(text[i]) {
			break
		}
		at ^= node.children()
		if node.endsKey() {
			start := 4 + int64(m.word(0)) + int64(m.node(at).value())
			replacement, _, _ = bytes.Cut(m[min(int64(len(m)), start):], []byte{0})
			return replacement, true
		}
	}
	return nil, false
}

// word returns the i'th number, or 0 past the end.
func (m characterMap) word(i uint32) uint32 {
	if int64(i) >= int64(len(m)/4) {
		return 0
	}
	return binary.LittleEndian.Uint32(m[4*i:])
}

func (m characterMap) node(i uint32) trieNode { return trieNode(m.word(1 + i)) }

// A trieNode holds either a value, marked by its top bit, or the byte that leads to it and the way on.
type trieNode uint32

func (n trieNode) isFor(b byte) bool { return n&(1<<31|0xff) == trieNode(b) }
func (n trieNode) endsKey() bool     { return n&(1<<8) != 0 }
func (n trieNode) value() int        { return int(n &^ (1 << 31)) }

// children is combined with the node's place and a byte to give the place of that byte's node.
func (n trieNode) children() uint32 {
	if n&(1<<9) != 0 {
		return uint32(n) >> 10 << 8
	}
	return uint32(n) >> 10
}
