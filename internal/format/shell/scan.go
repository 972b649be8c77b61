package shell

import (
	"bytes"
	"slices"
	"strings"
)

// A place is a construct inside which text has to be quoted in its own way.
type place int

const (
	command place = iota // the top level, (…) or $(…)
	caseBranches
	backquotes
	braces // ${…}
	quotedBraces
	arithmetic
	singleQuotes
	doubleQuotes
	dollarQuotes // $'…'
	comment
	hereDocument
	literalDocument // <<'END'
)

// A scanner copies a command while keeping track of the place that it is in.
type scanner struct {
	*Dialect
	lookup  Lookup
	out     []byte
	stack   []place
	outer   int        // the nesting around the here-document that this scanner copies
	pending []document // opened on the current line
}

// A document is a here-document whose lines are still to come.
type document struct {
	delimiter string
	place     place
	end       int // where the delimiter ends in the output
}

// maxNesting is how deep quotes, substitutions and here-documents may nest.
const maxNesting = 32

// Fill replaces the placeholders in a command, each quoted for the place where it stands.
// From where the command nests too deeply, it is left as it is.
func (d *Dialect) Fill(source string, lookup Lookup) string {
	s := scanner{Dialect: d, lookup: lookup, stack: []place{command}}
	return s.fill(source)
}

func (s *scanner) fill(source string) string {
	for i := 0; i < len(source); {
		if s.outer+len(s.stack)+len(s.pending) > maxNesting {
			return string(s.out) + source[i:]
		}
		if v, size := s.lookup(source, i); size > 0 {
			i += size
			s.write(v, source[i:])
			continue
		}
		size := min(s.step(source[i:]), len(source)-i)
		s.out = append(s.out, source[i:i+size]...)
		i += size
		for source[i-1] == '\n' && size == 1 && len(s.pending) > 0 && s.top() <= backquotes {
			i += s.copyDocument(source[i:])
		}
	}
	return string(s.out)
}

func (s *scanner) top() place { return s.stack[len(s.stack)-1] }

func (s *scanner) push(p place, size int) int {
	s.stack = append(s.stack, p)
	return size
}

func (s *scanner) pop(size int) int {
	s.stack = s.stack[:max(len(s.stack)-1, 1)]
	return size
}

func (s *scanner) atWordStart() bool {
	if len(s.out) == 0 {
		return true
	}
	last := s.out[len(s.out)-1]
	escaped := len(s.out) > 1 && s.out[len(s.out)-2] == s.escape && last != '\n'
	return !escaped && (isBlank(last) || strings.IndexByte(";|&(", last) >= 0)
}

// step reads the token that opens rest, and returns its size.
func (s *scanner) step(rest string) int {
	c, top := rest[0], s.top()
	switch {
	case top == literalDocument:
	case top == comment:
		if c == '\n' {
			return s.pop(1)
		}
	case c == s.escape && (top != singleQuotes || s.Dialect == fish):
		return 2
	case top == singleQuotes || top == dollarQuotes:
		if c == '\'' {
			return s.pop(1)
		}
	case c == '$':
		return s.stepDollar(rest)
	case c == '`' && s.posix && top == backquotes, c == '"' && top == doubleQuotes:
		return s.pop(1)
	case c == '`' && s.posix:
		return s.push(backquotes, 1)
	case top == doubleQuotes || top == hereDocument:
	case c == '"':
		return s.push(doubleQuotes, 1)
	case c == '\'' && top != quotedBraces:
		return s.push(singleQuotes, 1)
	case top == braces || top == quotedBraces:
		if c == '}' {
			return s.pop(1)
		}
	default:
		return s.stepUnquoted(rest)
	}
	return 1
}

func (s *scanner) stepDollar(rest string) int {
	top := s.top()
	inQuotes := top == doubleQuotes || top == hereDocument || top == quotedBraces
	switch {
	case strings.HasPrefix(rest, "$((") && s.posix:
		s.push(arithmetic, 0)
		return s.push(arithmetic, 3)
	case strings.HasPrefix(rest, "$("):
		return s.push(command, 2)
	case strings.HasPrefix(rest, "${") && inQuotes:
		return s.push(quotedBraces, 2)
	case strings.HasPrefix(rest, "${"):
		return s.push(braces, 2)
	case strings.HasPrefix(rest, "$'") && s.posix && !inQuotes:
		return s.push(dollarQuotes, 2)
	case strings.HasPrefix(rest, "$$"):
		return 2
	}
	return 1
}

func (s *scanner) stepUnquoted(rest string) int {
	c, top := rest[0], s.top()
	switch {
	case c == ')' && (top == command || top == arithmetic):
		return s.pop(1)
	case top == arithmetic:
		if c == '(' {
			return s.push(arithmetic, 1)
		}
	case strings.HasPrefix(rest, "((") && s.posix:
		s.push(arithmetic, 0)
		return s.push(arithmetic, 2)
	case c == '(':
		return s.push(command, 1)
	case strings.HasPrefix(rest, "<<<"):
		return 3
	case strings.HasPrefix(rest, "<<") && s.posix:
		return s.openDocument(rest)
	case !s.atWordStart():
	case c == '#':
		return s.push(comment, 1)
	case strings.HasPrefix(rest, "case ") && s.startsCommand():
		return s.push(caseBranches, 4) // where ) ends a pattern, and not a $(
	case strings.HasPrefix(rest, "esac") && top == caseBranches:
		return s.pop(4)
	}
	return 1
}

func (s *scanner) startsCommand() bool {
	before := bytes.TrimRight(s.out, " \t")
	return len(before) == 0 || slices.ContainsFunc([]string{"\n", ";", "|", "&", "(", ")", "{", " do", " then", " else"},
		func(end string) bool { return bytes.HasSuffix(before, []byte(end)) })
}

// openDocument reads <<END, <<-END or <<'END'.
func (s *scanner) openDocument(rest string) int {
	word := strings.TrimLeft(strings.TrimPrefix(rest[2:], "-"), " \t")
	start := len(rest) - len(word)
	doc := document{place: hereDocument}
	var size int
	if strings.IndexAny(word, `'"`) == 0 {
		doc.delimiter, size = quoted(word)
		doc.place, doc.end = literalDocument, size-1
	} else {
		size = strings.IndexAny(word+"\n", " \t\n;|&<>()")
		doc.delimiter, doc.end = strings.TrimPrefix(word[:size], `\`), size
		if len(doc.delimiter) < size {
			doc.place = literalDocument
		}
	}
	if doc.delimiter != "" {
		doc.end += len(s.out) + start
		s.pending = append(s.pending, doc)
	}
	return start + size
}

// copyDocument fills in the lines of the next here-document, and returns how much of rest they took.
// If a value holds the delimiter, the document gets a longer one.
func (s *scanner) copyDocument(rest string) int {
	doc := s.pending[0]
	s.pending = s.pending[1:]
	size, closing := 0, ""
	for line := range strings.Lines(rest) {
		if strings.TrimSpace(line) == doc.delimiter {
			closing = line
			break
		}
		size += len(line)
	}
	inner := scanner{Dialect: s.Dialect, lookup: s.lookup, stack: []place{doc.place}, outer: s.outer + len(s.stack)}
	body := inner.fill(rest[:size])

	var suffix string
	if body != rest[:size] {
		suffix = lengthening(doc.delimiter, body)
	}
	s.out = slices.Insert(s.out, doc.end, []byte(suffix)...)
	for i := range s.pending {
		s.pending[i].end += len(suffix)
	}
	s.out = append(s.out, body+strings.Replace(closing, doc.delimiter, doc.delimiter+suffix, 1)...)
	return size + len(closing)
}

// lengthening returns what to add to a delimiter so that no line of body starts with it.
func lengthening(delimiter, body string) string {
	n := 0
	for line := range strings.Lines(body) {
		if tail, ok := strings.CutPrefix(strings.TrimSpace(line), delimiter); ok {
			n = max(n, 1+len(tail)-len(strings.TrimLeft(tail, "_")))
		}
	}
	return strings.Repeat("_", n)
}
