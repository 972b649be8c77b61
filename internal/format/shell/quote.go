package shell

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A Value is text to put into a command.
type Value struct {
	Text string
	// List marks Text as several arguments. They become several words where the
	// placeholder is an unquoted word of its own, and stay one word anywhere else.
	List bool
	// Source marks Text as part of the command itself, to be written as it is.
	Source bool
}

// A Lookup returns the value of the placeholder that starts at command[at], and
// how many bytes it takes up there: 0 if there is none.
type Lookup func(command string, at int) (v Value, size int)

// A Dialect is the quoting rules of a family of shells.
type Dialect struct {
	escape         byte
	single, double []string // what to replace inside each kind of quotes, in pairs
	posix          bool
}

// The dialects.
var (
	POSIX = &Dialect{
		escape: '\\', posix: true,
		single: []string{`'`, `'\''`},
		double: []string{`\`, `\\`, `"`, `\"`, `$`, `\$`, "`", "\\`"},
	}
	fish = &Dialect{
		escape: '\\',
		single: []string{`\`, `\\`, `'`, `\'`},
		double: []string{`\`, `\\`, `"`, `\"`, `$`, `\$`},
	}
	powerShell = &Dialect{
		escape: '`',
		single: []string{`'`, `''`, "‘", "‘‘", "’", "’’", "‚", "‚‚", "‛", "‛‛"},
		double: []string{"`", "``", `"`, "`\"", `$`, "`$", "“", "`“", "”", "`”", "„", "`„"},
	}
)

// ForLanguage returns the dialect of a Markdown code block, or nil if it is not a shell's.
func ForLanguage(language string) *Dialect {
	switch language {
	case "sh", "bash", "zsh", "ksh", "dash", "shell", "shellscript", "shell-script", "console", "terminal",
		"shell-session", "shellsession", "sh-session", "bash-session", "!":
		return POSIX
	case "fish":
		return fish
	case "powershell", "pwsh", "ps1", "posh":
		return powerShell
	}
	return nil
}

// inside escapes text for a place between two of the given quotes.
func (d *Dialect) inside(quote, text string) string {
	pairs := d.single
	if quote == `"` {
		pairs = d.double
	}
	text = strings.NewReplacer(pairs...).Replace(text)
	if d == powerShell {
		return text
	}
	// Closing and reopening the quotes changes nothing for the shell, but keeps
	// the text from being a tag or a code fence in the document around it,
	// and a backslash from joining two lines in a here-document.
	seam := quote + quote
	return seams().ReplaceAllString(text, "${1}${3}${5}"+seam+"${2}${4}${6}")
}

var seams = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("(<)(\\s*/|[A-Za-z])|(``|~~)([`~])|(\\\\)(\n)") })

// Word returns text as one word.
func (d *Dialect) Word(text string) string {
	if isBare(text) {
		return text
	}
	return d.quote(text)
}

func (d *Dialect) quote(text string) string { return "'" + d.inside("'", text) + "'" }

// one returns the value as a single string. A list of one quoted argument loses its quotes.
func (v Value) one() string {
	if v.List && strings.IndexAny(v.Text, `"'`) == 0 {
		if words := Words(v.Text); len(words) == 1 {
			return words[0]
		}
	}
	return v.Text
}

// write puts a value into the command, quoted for the place that the scanner has reached.
func (s *scanner) write(v Value, following string) {
	if v.Source {
		s.out = append(s.out, v.Text...)
		return
	}
	v.Text = strings.ReplaceAll(v.Text, "\x00", "")
	text := s.quoteHere(v, following)
	if i := slices.Index(s.stack, backquotes); i > 0 {
		text = escape(text, "\\`$")
		if s.stack[i-1] == doubleQuotes {
			text = escape(text, `"`)
		}
	}
	s.out = append(s.out, text...)
}

func (s *scanner) quoteHere(v Value, following string) string {
	text := v.one()
	switch s.top() {
	case singleQuotes:
		return s.inside("'", text)
	case dollarQuotes:
		return escape(text, `\'`)
	case doubleQuotes:
		if s.followsVariable() {
			return `""` + s.inside(`"`, text)
		}
		return s.inside(`"`, text)
	case quotedBraces:
		// Bash would expand {a,b} between the inner quotes, which it takes for closing the outer ones.
		return `"` + strings.ReplaceAll(s.inside(`"`, text), "{", `"{"`) + `"`
	case hereDocument:
		if s.followsVariable() {
			return "$()" + escape(text, "\\`$")
		}
		return escape(text, "\\`$")
	case literalDocument:
		return text
	case comment:
		return strings.Join(strings.Fields(text), " ")
	case arithmetic:
		// No quoting protects text here, so anything but a number becomes a syntax error.
		if strings.Trim(strings.TrimPrefix(text, "-"), "0123456789") != "" {
			return "?"
		}
		return text
	}
	if s.followsVariable() || s.top() == braces {
		return s.quote(text)
	}
	if !v.List || !s.atWordStart() || following != "" && !isBlank(following[0]) && strings.IndexByte(";|&)`", following[0]) < 0 {
		return s.Word(text)
	}
	words := Words(v.Text)
	for i, word := range words {
		words[i] = s.Word(word)
	}
	return strings.Join(words, " ")
}

// followsVariable reports whether the output ends in $name, which bare text would lengthen.
// A very long word is taken for one, which costs only a pair of quotes.
func (s *scanner) followsVariable() bool {
	const longestName = 256
	i := len(s.out)
	for i > 0 && isNameByte(s.out[i-1]) {
		i--
		if len(s.out)-i > longestName {
			return true
		}
	}
	return i > 0 && s.out[i-1] == '$'
}

func escape(text, special string) string {
	var b strings.Builder
	for i := range len(text) {
		if strings.IndexByte(special, text[i]) >= 0 {
			b.WriteByte('\\')
		}
		b.WriteByte(text[i])
	}
	return b.String()
}
