package edit

import "strings"

const (
	blanks     = " \t"
	whitespace = " \t\r\n"
)

// newline returns the line ending that text uses.
func newline(text string) string {
	if strings.HasSuffix(text[:nextLine(text, 0)], "\r\n") {
		return "\r\n"
	}
	return "\n"
}

// endLine returns text ready for a new line.
func endLine(text string) string {
	if text == "" || strings.HasSuffix(text, "\n") {
		return text
	}
	return text + newline(text)
}

func lineStart(text string, at int) int { return strings.LastIndexByte(text[:at], '\n') + 1 }

// nextLine returns where the line after the one at offset at begins.
func nextLine(text string, at int) int {
	if i := strings.IndexByte(text[at:], '\n'); i >= 0 {
		return at + i + 1
	}
	return len(text)
}

// indentAt returns the indentation of the line at offset at.
func indentAt(text string, at int) string {
	// A file on one line has no indentation to look for.
	const longestLine = 4096
	from := max(0, at-longestLine)
	start := lineStart(text[from:], at-from)
	if start == 0 && from > 0 {
		return ""
	}
	line := text[from+start:]
	return line[:len(line)-len(strings.TrimLeft(line, blanks))]
}

func isBlank(text string) bool { return strings.Trim(text, whitespace) == "" }

// cut deletes text[start:end], and its lines if nothing else is on them. The
// comments that were inside it take its place.
func cut(text string, start, end int, comments []string) string {
	first, next := lineStart(text, start), nextLine(text, end)
	endsLine := isBlank(text[end:next])
	if len(comments) > 0 {
		separator := newline(text) + indentAt(text, start)
		kept := strings.Join(comments, separator)
		if !endsLine {
			kept += separator
		}
		return text[:start] + kept + strings.TrimLeft(text[end:], blanks)
	}
	if endsLine && isBlank(text[first:start]) {
		return text[:first] + text[next:]
	}
	return text[:start] + strings.TrimLeft(text[end:], blanks)
}
