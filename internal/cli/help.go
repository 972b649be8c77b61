package cli

import (
	"cmp"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"
)

// printHelp prints a command's help, wrapped to fit a terminal.
func (a *app) printHelp(cmd *cobra.Command, _ []string) {
	about := strings.TrimSpace(cmp.Or(cmd.Long, cmd.Short))
	usage := cmd.UsageString()
	if columns := a.width(); columns > 0 {
		about = wrapParagraphs(about, columns)
		usage = wrapTables(usage, columns)
	}
	a.printf("%s\n\n%s", about, usage)
}

// wrapParagraphs breaks prose anew. A paragraph with indented lines keeps its own breaks.
func wrapParagraphs(text string, columns int) string {
	paragraphs := strings.Split(text, "\n\n")
	for i, paragraph := range paragraphs {
		if !strings.Contains("\n"+paragraph, "\n ") {
			paragraphs[i] = wrapWords(paragraph, columns, "")
		}
	}
	return strings.Join(paragraphs, "\n\n")
}

// wrapTables breaks the descriptions of commands and flags within their column.
// An example stays on one line, so that it can be copied.
func wrapTables(text string, columns int) string {
	const narrowest = 30
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		start := strings.LastIndex(line, "  ") + len("  ")
		if len(line) > columns && columns-start >= narrowest && !strings.Contains(line, "  skillgate ") && start > len("  ") {
			lines[i] = line[:start] + wrapWords(line[start:], columns-start, strings.Repeat(" ", start))
		}
	}
	return strings.Join(lines, "\n")
}

// wrapWords breaks text at spaces alone, so that a flag or a name stays whole,
// and indents each line after the first.
func wrapWords(text string, columns int, indent string) string {
	var wrapped strings.Builder
	used := 0
	for word := range strings.FieldsSeq(text) {
		width := ansi.StringWidth(word)
		if used > 0 && used+1+width > columns {
			wrapped.WriteString("\n" + indent)
			used = 0
		} else if used > 0 {
			wrapped.WriteString(" ")
			used++
		}
		wrapped.WriteString(word)
		used += width
	}
	return wrapped.String()
}
