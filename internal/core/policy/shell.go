package policy

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"
)

// A command is kept as one string: its words, without their quotes, joined by
// gap, with unknown in place of whatever only the running shell can tell.
const (
	gap     = "\x00"
	unknown = "\x01"
)

// maxLine is the longest line that is parsed. Linux passes none longer to a shell.
const maxLine = 128 << 10

// A line is what a line of Bash would do.
type line struct {
	commands []command
	files    []Use // its redirections, as uses of Read and Write
	moves    bool  // it changes folder, so its relative paths are uncertain
	opaque   bool  // it may do more than the above
}

type command struct {
	assigns []string // NAME=value before the words
	words   []string
}

func (c command) String() string {
	return strings.Join(slices.Concat(c.assigns, c.words), gap)
}

// parseShell returns nil for text that Bash might read otherwise than the parser does.
func parseShell(text string) *syntax.File {
	odd := func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }
	if len(text) > maxLine || strings.ContainsFunc(text, odd) {
		return nil
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil {
		return nil
	}
	return file
}

func parseLine(text, dir string) line {
	file := parseShell(text)
	if file == nil {
		return line{commands: []command{{words: []string{unknown}}}, opaque: true}
	}
	var l line
	for node := range syntax.Preorder(file) {
		switch node := node.(type) {
		case *syntax.CallExpr:
			c := commandOf(node.Assigns, node.Args, false)
			l.commands = append(l.commands, c)
			l.moves, l.opaque = l.moves || c.moves(), l.opaque || c.namesVariable()
		case *syntax.DeclClause:
			c := commandOf(node.Args, nil, false)
			l.commands = append(l.commands, command{words: append([]string{node.Variant.Value}, c.assigns...)})
		case *syntax.CmdSubst:
			// Backquotes shed backslashes a layer at a time, which parsers disagree on.
			l.opaque = l.opaque || node.Backquotes && strings.Contains(text, `\`)
		case *syntax.Redirect:
			l.redirect(node, dir)
		}
		l.opaque = l.opaque || !plain(node)
	}
	return l
}

// plain reports whether a node does nothing but run the commands inside it.
// Arithmetic, subscripts and the fancier expansions evaluate data as code, and
// setting a variable such as PATH changes what the commands after it mean.
func plain(node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.File, *syntax.Stmt, *syntax.Comment, *syntax.CallExpr, *syntax.BinaryCmd,
		*syntax.Subshell, *syntax.Block, *syntax.IfClause, *syntax.WhileClause, *syntax.ForClause,
		*syntax.CaseClause, *syntax.CaseItem, *syntax.TimeClause, *syntax.DeclClause,
		*syntax.Word, *syntax.Lit, *syntax.SglQuoted, *syntax.DblQuoted, *syntax.CmdSubst, *syntax.ProcSubst:
		return true
	case *syntax.Assign:
		return node.Index == nil
	case *syntax.Redirect:
		return node.N == nil || isNumber(node.N.Value)
	case *syntax.WordIter:
		return node.Name.Value == strings.ToLower(node.Name.Value) && !strings.Contains(node.Name.Value, "_")
	case *syntax.ParamExp:
		return !node.Excl && node.Index == nil && node.Slice == nil && node.Repl == nil && node.Exp == nil
	}
	return false
}

func isNumber(s string) bool { return s != "" && strings.Trim(s, "0123456789") == "" }

func (l *line) redirect(r *syntax.Redirect, dir string) {
	name, tool := wordText(r.Word, false), "Write"
	switch r.Op {
	case syntax.Hdoc, syntax.DashHdoc, syntax.WordHdoc:
		return
	case syntax.RdrIn:
		tool = "Read"
	case syntax.DplIn, syntax.DplOut:
		if name == "-" || isNumber(name) {
			return
		}
	}
	switch {
	case name == "/dev/null", name == "/dev/stdin", name == "/dev/stdout", name == "/dev/stderr":
		return
	case strings.HasPrefix(name, "/dev/tcp/"), strings.HasPrefix(name, "/dev/udp/"):
		l.opaque = true
	case strings.Contains(name, unknown):
		name = ""
	case strings.HasPrefix(name, "~"):
		name = expandTilde(r.Word, name)
	}
	l.files = append(l.files, Use{Tool: tool, Path: name, Dir: dir})
}

// expandTilde handles a plain ~/path. Any other use of a tilde is unknown.
func expandTilde(word *syntax.Word, name string) string {
	home, err := os.UserHomeDir()
	if err != nil || !strings.HasPrefix(word.Lit(), "~/") {
		return ""
	}
	return filepath.ToSlash(home) + name[1:]
}

func commandOf(assigns []*syntax.Assign, args []*syntax.Word, isPattern bool) command {
	var c command
	for _, a := range assigns {
		text := wordText(a.Value, isPattern)
		if a.Name != nil && a.Naked {
			text = a.Name.Value
		} else if a.Name != nil {
			text = a.Name.Value + "=" + text
		}
		c.assigns = append(c.assigns, text)
	}
	for _, arg := range args {
		c.words = append(c.words, wordText(arg, isPattern))
	}
	return c
}

// wordText removes a word's quotes. A pattern's glob characters stay as they are.
func wordText(word *syntax.Word, isPattern bool) string {
	if word == nil {
		return ""
	}
	if lit := word.Lit(); lit == "[" || lit == "{}" {
		return lit
	}
	var text strings.Builder
	var add func(parts []syntax.WordPart, quoted bool)
	add = func(parts []syntax.WordPart, quoted bool) {
		for _, part := range parts {
			switch part := part.(type) {
			case *syntax.Lit:
				text.WriteString(unescape(part.Value, quoted, !quoted && !isPattern))
			case *syntax.DblQuoted:
				add(part.Parts, true)
			case *syntax.SglQuoted:
				if part.Dollar {
					text.WriteString(unknown)
				} else {
					text.WriteString(part.Value)
				}
			default:
				text.WriteString(unknown)
			}
		}
	}
	add(word.Parts, false)
	// A class or a brace list may span quotes, so all that follows its opening is unknown.
	known, _, open := strings.Cut(text.String(), gap)
	if open {
		return known + unknown
	}
	return known
}

// unescape removes backslashes. Where the shell expands, it marks * and ? as
// unknown, and puts a gap where a class or a brace list opens.
func unescape(lit string, quoted, expands bool) string {
	var text strings.Builder
	for i := 0; i < len(lit); i++ {
		switch c := lit[i]; {
		case c == '\\' && i+1 < len(lit) && (!quoted || strings.IndexByte("$`\"\\", lit[i+1]) >= 0):
			i++
			text.WriteByte(lit[i])
		case expands && (c == '*' || c == '?'):
			text.WriteString(unknown)
		case expands && (c == '[' || c == '{'):
			text.WriteString(gap)
		default:
			text.WriteByte(c)
		}
	}
	return text.String()
}
