package skillfile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// maxRemarkLines is how much prose may stand above a header. Below more than that, a rule is only a rule.
const maxRemarkLines = 3

// An opening is the line that may open a header, and what stands above it.
type opening struct {
	line  string // with its line end
	start int    // of that line
	fence string // of a code block that was opened above the header, or in its place
	above string // without comments and fences
}

// split finds the header and the body.
func (d *Document) split() *Error {
	d.Body = d.Text
	open, found := findOpening(d.Text)
	if !found {
		return nil
	}
	// In its usual place, a header is one whatever it holds. Elsewhere it has to look like a skill's.
	usual := trim(open.line) == "---" && trim(d.Text[:open.start]) == ""
	start := open.start + len(open.line)
	header, closing := cutHeader(d.Text[start:], open.line)
	if !usual && !isSkillHeader(header) {
		return nil
	}
	d.HeaderLine = 1 + strings.Count(d.Text[:open.start], "\n")
	switch {
	case closing == "":
		return &Error{d.HeaderLine, "the frontmatter never closes; end it with a line of three dashes"}
	case strings.Count(header, "\n") >= maxHeaderLines:
		return &Error{d.HeaderLine, fmt.Sprintf("the frontmatter is longer than %d lines; move data into a file of its own", maxHeaderLines)}
	}
	end := start + len(header) + len(closing)
	d.header = header
	d.Above = open.above
	d.Head, d.Body = d.Text[:end], d.Text[end:]
	if open.fence != "" && isRule(open.line) {
		d.dropFence(open.fence)
	}
	d.BodyLine = 1 + strings.Count(d.Head, "\n")
	if !strings.HasSuffix(d.Head, "\n") {
		d.BodyLine++
	}
	return d.readHeader()
}

// findOpening passes over what people and tools put above a header: comments,
// a title, a short remark, or the code fence of the chat that it was copied from.
func findOpening(text string) (open opening, found bool) {
	var commentEnd string // while in a comment
	var remarks, offset int
	for line := range strings.Lines(text) {
		start := offset
		offset += len(line)
		content := visible(line)
		fence, _ := cutFence(content)
		commentEnd = cmp.Or(commentEnd, endOfComment(content))
		switch {
		case commentEnd != "" && strings.Contains(content, commentEnd):
			commentEnd = ""
		case commentEnd != "":
		case isRule(content) && isTitleRule(text[:start], text[offset:]):
		case isRule(content):
			open.line, open.start = line, start
			return open, true
		case content == "" || strings.HasPrefix(content, "//") || strings.HasPrefix(content, "[//]:"):
		case open.fence != "" && content[0] != '#':
			return open, true // the fences stand in for the dashes
		case fence != "":
			if remarks > 0 {
				return open, false // an example, which its prose introduces
			}
			open.line, open.start, open.fence = line, start, fence
		case content[0] == '#':
			open.above += line
		case remarks == maxRemarkLines || isFieldLine(content):
			return open, false
		default:
			open.above += line
			remarks++
		}
	}
	return open, false
}

// endOfComment returns what closes the comment that a line opens, or "".
func endOfComment(line string) string {
	switch {
	case strings.HasPrefix(line, "<!--"):
		return "-->"
	case strings.HasPrefix(line, "/*") || strings.HasPrefix(line, "{/*"):
		return "*/"
	}
	return ""
}

// isTitleRule reports whether a rule belongs to the text above it, since another follows at once.
func isTitleRule(before, after string) bool {
	return trim(before) != "" && isRule(visible(firstLine(strings.TrimLeft(after, " \t\n"))))
}

// visible trims a line of white space and of the invisible characters that come with pasted text.
func visible(line string) string {
	return strings.TrimFunc(line, func(r rune) bool { return unicode.IsSpace(r) || r > unicode.MaxASCII && unicode.Is(unicode.Cf, r) })
}

func isRule(line string) bool {
	line = visible(line)
	return len(line) >= len("---") && strings.Trim(line, "-") == ""
}

// cutHeader returns the lines up to the one that closes a header, and that line if there is one.
func cutHeader(text, opener string) (header, closing string) {
	opener = strings.TrimRight(opener, " \t\n")
	if fence, _ := cutFence(opener); fence != "" {
		opener = fence
	}
	size := 0
	for line := range strings.Lines(text) {
		if content := strings.TrimRight(line, " \t\n"); content == "---" || content == opener {
			return text[:size], line
		}
		size += len(line)
	}
	return text, ""
}

// isSkillHeader reports whether lines open with a field, and name or limit a skill.
func isSkillHeader(header string) bool {
	return keyOf(firstContent(header)) != "" && slices.ContainsFunc(strings.Split(header, "\n"), isFieldLine)
}

func isFieldLine(line string) bool {
	key := Fold(keyOf(line))
	return key == "name" || key == "description" || GuardMeant(key) != ""
}

// keyOf returns the word before the colon or equals sign that opens a line, or "".
func keyOf(line string) string {
	line = trim(line)
	size := wordLength(line)
	if rest := trim(line[size:]); !strings.HasPrefix(rest, ":") && !strings.HasPrefix(rest, "=") && !strings.HasPrefix(rest, "：") {
		return ""
	}
	return line[:size]
}

// dropFence takes out the end of a code block that holds the header alone, or the whole file.
func (d *Document) dropFence(fence string) {
	rest := strings.TrimLeft(d.Body, " \t\n")
	if line := firstLine(rest); trim(line) == fence {
		d.Body = strings.TrimPrefix(rest[len(line):], "\n")
		d.Head = d.Text[:len(d.Text)-len(d.Body)]
	} else if body, ok := strings.CutSuffix(strings.TrimRight(d.Body, " \t\n"), "\n"+fence); ok {
		d.Body = body
	}
}

// maxStrayLines is how far into a body a guard counts even in a code block. Further down, that is an example.
const maxStrayLines = 40

// StrayGuard returns the key and line of a guard that is meant for the header but
// stands outside it: in a file whose header was not recognised, or in a second header.
func (d *Document) StrayGuard() (key string, line int) {
	text := d.Body
	if d.HeaderLine > 0 {
		text = secondHeader(text)
	}
	line = d.BodyLine
	for block := range Blocks(text) {
		for content := range strings.Lines(block.Text) {
			key = keyOf(visible(content))
			if GuardMeant(key) != "" && (!block.Code || line < d.BodyLine+maxStrayLines) {
				return key, line
			}
			line++
		}
	}
	return "", 0
}

// secondHeader returns a body up to the end of the fields that open it, as when a tool has put its own header above. It may be "".
func secondHeader(body string) string {
	rest := strings.TrimLeft(body, " \t\n")
	if opener := firstLine(rest); isRule(opener) {
		rest = rest[len(opener):]
	}
	if keyOf(firstLine(strings.TrimLeft(rest, "\n"))) == "" {
		return ""
	}
	header, _ := cutHeader(rest, "---")
	if end := strings.Index(strings.TrimRight(header, "\n"), "\n\n"); end > 0 {
		header = header[:end]
	}
	return body[:len(body)-len(rest)+len(header)]
}
