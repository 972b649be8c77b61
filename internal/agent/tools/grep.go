package tools

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/skillgate/skillgate/internal/platform/parallel"
)

// grepBatch is how many files are searched at once, which bounds the matches held in memory.
const grepBatch = 64

func grepTool() Tool {
	return Tool{
		Name: "Grep", Description: "Search the text of files that git does not ignore. Gives path:line:text.", ReadOnly: true, run: grep,
		params: []param{
			{"pattern", "string", "RE2 expression; start with (?i) to ignore case", true},
			searchPath(),
			{"glob", "string", "Only files such as *.go", false},
			{"files_only", "boolean", "Give only the paths", false},
		},
	}
}

func grep(ctx context.Context, c call) (string, error) {
	expression, err := regexp.Compile(c.Pattern)
	if err != nil {
		return "", err
	}
	pattern := cmp.Or(c.Glob, "*")
	if !strings.Contains(pattern, "/") {
		pattern = "**/" + pattern
	}
	paths, err := c.find(ctx, c.Path, pattern)
	if err != nil {
		return "", err
	}
	mayMatch := prefilter(c.Pattern)
	search := func(path string) string {
		text, err := readText(path)
		if err != nil || !mayMatch(text) || c.withheld(c.Path, path) {
			return ""
		}
		var found output
		name := c.shown(path)
		number := 0
		for line := range strings.Lines(text) {
			number++
			line = strings.TrimRight(line, "\r\n")
			if !mayMatch(line) || !expression.MatchString(line) {
				continue
			}
			if c.FilesOnly {
				return name + "\n"
			}
			fmt.Fprintf(&found, "%s:%d:%.500s\n", name, number, line)
		}
		return found.String()
	}

	var out output
	for batch := range slices.Chunk(paths, grepBatch) {
		if out.dropped || ctx.Err() != nil {
			break
		}
		for _, found := range parallel.Map(batch, search) {
			fmt.Fprint(&out, found)
		}
	}
	return cmp.Or(out.String(), "No lines match."), ctx.Err()
}

// prefilter returns a test that every text with a match of a valid expression
// passes. It looks only for literals, and so is many times faster.
func prefilter(expression string) func(text string) bool {
	tree, _ := syntax.Parse(expression, syntax.Perl)
	return func(text string) bool { return hasLiterals(text, tree) }
}

func hasLiterals(text string, tree *syntax.Regexp) bool {
	has := func(part *syntax.Regexp) bool { return hasLiterals(text, part) }
	switch tree.Op {
	case syntax.OpLiteral:
		if tree.Flags&syntax.FoldCase != 0 {
			return containsFold(text, tree.Rune)
		}
		return strings.Contains(text, string(tree.Rune))
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		return !slices.ContainsFunc(tree.Sub, func(part *syntax.Regexp) bool { return !has(part) })
	case syntax.OpAlternate:
		return slices.ContainsFunc(tree.Sub, has)
	}
	return true
}

// containsFold skips to each case of the literal's first letter, which spares it a folded copy of the text.
func containsFold(text string, literal []rune) bool {
	for first := unicode.SimpleFold(literal[0]); ; first = unicode.SimpleFold(first) {
		for rest := text; ; rest = rest[1:] {
			i := strings.IndexRune(rest, first)
			if i < 0 {
				break
			}
			rest = rest[i:]
			if hasPrefixFold(rest, literal) {
				return true
			}
		}
		if first == literal[0] {
			return false
		}
	}
}

func hasPrefixFold(text string, prefix []rune) bool {
	for _, want := range prefix {
		got, size := utf8.DecodeRuneInString(text)
		if size == 0 || got != want && !strings.EqualFold(text[:size], string(want)) {
			return false
		}
		text = text[size:]
	}
	return true
}
