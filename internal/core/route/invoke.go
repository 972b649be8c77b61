package route

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// invoke records the skills that a prompt invokes, and returns the prompt
// without their names, which would otherwise match the skills' namesakes.
func (ix *Index) invoke(d *Decision, text string) string {
	if name, arguments, ok := slashCommand(text); ok {
		if doc, ok := ix.invoked(name); ok {
			ix.addInvocation(d, Invocation{Doc: doc, Arguments: arguments, Slash: true})
			text = arguments
		}
	}
	var rest strings.Builder
	kept := 0
	for _, at := range dollarSigns(text) {
		for _, name := range namesAt(text[at+1:]) {
			// $HOME and $PATH are the shell's, so here the letter case must agree.
			if doc, ok := ix.Lookup(name, Skill); ok && at >= kept {
				ix.addInvocation(d, Invocation{Doc: doc})
				rest.WriteString(text[kept:at])
				kept = at + 1 + len(name)
			}
		}
	}
	return rest.String() + text[kept:]
}

func (ix *Index) addInvocation(d *Decision, in Invocation) {
	list := &d.Invoked
	if !ix.is(in.Doc, isUserInvocable) {
		list = &d.Refused
	}
	if !invokes(*list, in.Doc) {
		*list = append(*list, in)
	}
}

func invokes(list []Invocation, doc int) bool {
	return slices.ContainsFunc(list, func(in Invocation) bool { return in.Doc == doc })
}

// invoked finds the skill of a slash command, in any letter case if that leaves one.
func (ix *Index) invoked(name string) (int, bool) {
	if doc, ok := ix.Lookup(name, Skill); ok {
		return doc, true
	}
	docs := slices.DeleteFunc(ix.named(name), func(doc int) bool { return !ix.is(doc, isSkill) })
	if len(docs) != 1 {
		return 0, false
	}
	return docs[0], true
}

// slashCommand splits "/name arguments".
func slashCommand(text string) (name, arguments string, ok bool) {
	name, ok = strings.CutPrefix(strings.TrimSpace(text), "/")
	if end := strings.IndexFunc(name, unicode.IsSpace); end >= 0 {
		name, arguments = name[:end], strings.TrimSpace(name[end:])
	}
	return name, arguments, ok && name != "" && len(name) <= maxName
}

// dollarSigns returns the offset of each $ that may open a name: outside code,
// unescaped, and not within a word.
func dollarSigns(text string) []int {
	var found []int
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '`', '~':
			i += codeLength(text[i:], i == 0 || opensLine(text[:i])) - 1
		case '$':
			if before, _ := utf8.DecodeLastRuneInString(text[:i]); !classOf(before).spaced() && before != '$' {
				found = append(found, i)
			}
		}
	}
	return found
}

func opensLine(before string) bool {
	before = strings.TrimRight(before, " \t")
	return before == "" || before[len(before)-1] == '\n'
}

// codeLength returns the size of the code span or fenced block that opens
// text, or of the opening marks alone if they start neither.
func codeLength(text string, opensLine bool) int {
	marks := len(text) - len(strings.TrimLeft(text, text[:1]))
	fence := opensLine && marks >= 3
	if text[0] == '~' && !fence {
		return marks
	}
	if end := strings.Index(text[marks:], text[:marks]); end >= 0 {
		return marks + end + marks
	}
	if fence {
		return len(text)
	}
	return marks
}

// namesAt returns the names that text may open with, longest first. Names and
// the sentence around them can share characters: "$pdf." and "$pdf处理".
func namesAt(text string) []string {
	text = head(text, maxName)
	if end := strings.IndexFunc(text, func(r rune) bool {
		return classOf(r) == other && !strings.ContainsRune("_-.:", r)
	}); end >= 0 {
		text = text[:end]
	}
	names := []string{strings.TrimRight(text, ".:")}
	for i, r := range text {
		if i > 0 && classOf(r) == unspaced {
			names = slices.Insert(names, 1, text[:i])
		}
	}
	return names
}
