package results

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/skillgate/skillgate/internal/format/plain"
)

const (
	// Of a longer line, such as minified JSON, only this much around each match is shown.
	longLine   = 400
	maxContext = 100
	// Matches in one line are counted up to here, which is far past what can be shown.
	maxLineMatches = 100_000
)

// A matcher finds a pattern in the lines of one text.
type matcher struct {
	text     string // in lower case, if the pattern is
	pattern  *regexp.Regexp
	literals []string // if set, the pattern is any one of these
}

func newMatcher(text, pattern string) matcher {
	m := matcher{text: text}
	flags := ""
	if pattern == strings.ToLower(pattern) {
		// This is many times quicker than the flag, which only other scripts need.
		m.text = lowerASCII(text)
		if len(pattern) != utf8.RuneCountInString(pattern) {
			flags = "(?i)"
		}
	}

	// What is no regular expression is plain text. So is "[ERROR]", where the text has it.
	_, err := regexp.Compile(pattern)
	if err != nil || strings.ContainsAny(pattern, "[(") && strings.Contains(m.text, pattern) {
		pattern = regexp.QuoteMeta(pattern)
	}
	m.pattern = regexp.MustCompile(flags + pattern)

	choices := strings.Split(pattern, "|")
	if flags == "" && !slices.ContainsFunc(choices, func(choice string) bool { return choice == "" || regexp.QuoteMeta(choice) != choice }) {
		m.literals = choices
	}
	return m
}

// lowerASCII leaves every byte at its offset, which strings.ToLower does not.
func lowerASCII(text string) string {
	lower := []byte(text)
	for i, b := range lower {
		if 'A' <= b && b <= 'Z' {
			lower[i] = b + 'a' - 'A'
		}
	}
	return string(lower)
}

// find returns the offsets, from some offset on, at which a line matches: each
// one if the line is long, and otherwise its start.
func (m matcher) find(line string, from int) []int {
	isLong := len(line) > longLine
	line = strings.TrimRight(line, "\r\n")
	if from > len(line) || from > 0 && !isLong {
		return nil
	}
	if m.literals != nil && !slices.ContainsFunc(m.literals, func(literal string) bool { return strings.Contains(line, literal) }) {
		return nil
	}
	if !isLong {
		if m.literals != nil || m.pattern.MatchString(line) {
			return []int{0}
		}
		return nil
	}
	if m.literals != nil {
		return m.findLiterals(line, from)
	}
	var offsets []int
	for _, match := range m.pattern.FindAllStringIndex(line[from:], maxLineMatches) {
		offsets = append(offsets, from+match[0])
	}
	return offsets
}

// findLiterals finds what the pattern would, many times sooner.
func (m matcher) findLiterals(line string, from int) (offsets []int) {
	next := slices.Repeat([]int{-1}, len(m.literals)) // where each one is, or the line's end
	for len(offsets) < maxLineMatches {
		for i, literal := range m.literals {
			if next[i] < from {
				before, _, _ := strings.Cut(line[from:], literal)
				next[i] = from + len(before)
			}
		}
		first := slices.Min(next)
		if first == len(line) {
			break
		}
		offsets = append(offsets, first)
		from = first + len(m.literals[slices.Index(next, first)])
	}
	return offsets
}

// An excerpt collects the parts of a text that are shown, in order and within a limit.
type excerpt struct {
	strings.Builder
	text     string
	request  request
	shownTo  int // the offset up to which the text has been shown
	resumeAt int // the first match that did not fit, or -1
}

// grep tries the other ways in which a pattern may be meant before it says that nothing matches.
func grep(text string, r request) (string, error) {
	typed := r.Grep
	for i, pattern := range []string{typed, strings.ReplaceAll(typed, `\|`, "|"), asJSONEscapes(typed)} {
		if i > 0 && pattern == typed {
			continue
		}
		r.Grep = pattern
		if lines, err := matchingLines(text, r); lines != "" || err != nil {
			return lines, err
		}
	}
	switch _, err := regexp.Compile(typed); {
	case err != nil:
		return fmt.Sprintf("No line has that text, and it is no regular expression here: %v.", err), nil
	case typed != strings.ToLower(typed):
		return "No line matches. In lower case, a pattern matches any case.", nil
	}
	return "No line matches.", nil
}

// asJSONEscapes returns a pattern for text in which all but ASCII is written as \uXXXX.
func asJSONEscapes(pattern string) string {
	var escaped strings.Builder
	for _, unit := range utf16.Encode([]rune(pattern)) {
		if unit < utf8.RuneSelf {
			escaped.WriteByte(byte(unit))
		} else {
			fmt.Fprintf(&escaped, `\\u%04x`, unit)
		}
	}
	return escaped.String()
}

// matchingLines returns "" if there are none.
func matchingLines(text string, r request) (string, error) {
	from, err := r.start(len(text))
	if err != nil {
		return "", err
	}
	from = len(text) - len(tail(text, len(text)-from))
	m := newMatcher(text, r.Grep)
	e := excerpt{text: text, request: r, resumeAt: -1}
	number, start, lines, matches := 0, 0, 0, 0
	for line := range strings.Lines(m.text) {
		number++
		offsets := m.find(line, max(0, from-start))
		for _, offset := range offsets {
			e.show(number, start, start+len(line), start+offset)
		}
		matches += len(offsets)
		lines += min(1, len(offsets))
		start += len(line)
	}

	if matches == 0 {
		return "", nil
	}
	count := plain.Count(lines, "matching line")
	if matches > lines && matches >= maxLineMatches {
		count += fmt.Sprintf(" (at least %d matches)", matches)
	} else if matches > lines {
		count += fmt.Sprintf(" (%d matches)", matches)
	}
	if e.resumeAt >= 0 {
		fmt.Fprintf(&e, "[there are more: narrow the pattern, or repeat it with \"offset\": %d]", e.resumeAt)
	}
	return count + ", as line@offset:\n" + strings.TrimSuffix(e.String(), "\n"), nil
}

// show adds the match at an offset, in the numbered line from start to end.
func (e *excerpt) show(number, start, end, at int) {
	if e.resumeAt >= 0 || at < e.shownTo {
		return
	}
	var part string
	if end-start > longLine {
		part = e.around(number, start, end, at)
	} else {
		part = e.withContext(number, start)
	}
	switch room := e.request.Limit - e.Len(); {
	case len(part) <= room:
		e.WriteString(part)
	case e.Len() == 0:
		e.WriteString(head(part, room) + "…\n")
	default:
		e.resumeAt = at
	}
}

// around returns the part of a long line around a match.
func (e *excerpt) around(number, start, end, at int) string {
	width := min(longLine, e.request.Limit/2)
	before := tail(e.text[start:at], width/3)
	after := head(e.text[at:end], width-len(before))
	e.shownTo = at + len(after)/2 // a match near the edge gets a view of its own
	return fmt.Sprintf("%d@%d: …%s%s…\n", number, at-len(before), before, strings.TrimRight(after, "\r\n"))
}

// withContext returns a matching line, with those around it that are not yet shown.
func (e *excerpt) withContext(number, start int) string {
	context := max(0, min(e.request.Context, maxContext))
	last := number + context
	for above := 0; above < context && start > e.shownTo; above++ {
		start = strings.LastIndexByte(e.text[:start-1], '\n') + 1
		number--
	}
	var part strings.Builder
	for line := range strings.Lines(e.text[start:]) {
		shown := strings.TrimRight(line, "\r\n")
		if len(shown) > longLine {
			fmt.Fprintf(&part, "%d@%d: %s…\n", number, start, head(shown, longLine))
			e.shownTo = start + longLine/2
		} else {
			fmt.Fprintf(&part, "%d@%d: %s\n", number, start, shown)
			e.shownTo = start + len(line)
		}
		start += len(line)
		number++
		if number > last {
			break
		}
	}
	return part.String()
}
