package skill

import (
	"html"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/skillgate/skillgate/internal/format/shell"
	"github.com/skillgate/skillgate/internal/format/skillfile"
)

// Values fill a skill's placeholders. Any of them may be empty.
type Values struct {
	Arguments   string // $ARGUMENTS, as the user typed them
	UserMessage string // $USER_MESSAGE
	WorkingDir  string // $WORKING_DIR
	FileContext string // $FILE_CONTEXT
	Origin      string // the MCP server that the skill came from, of which the model is told

	// Literal says that the body is finished text, such as an MCP prompt: it is wrapped, and nothing is filled in or appended.
	Literal bool
}

// SplitArguments splits arguments as a shell would, but expands nothing and never fails.
func SplitArguments(arguments string) []string { return shell.Words(arguments) }

// Render returns the skill as an <active_skill> element with its placeholders filled in.
//
// Values stay text: they are not expanded again, cannot close the element, and
// in shell commands are quoted for the place where they stand. Relative paths
// to the skill's own scripts become absolute, so that they work from the user's
// project. Arguments for which the body has no placeholder are appended.
func (s *Skill) Render(v Values) string {
	r := renderer{Skill: s, values: v, words: shell.Words(v.Arguments), files: map[string]bool{}}
	if v.Origin != "" {
		r.out.WriteString("This skill comes from the MCP server " + v.Origin + ".\n\n")
	}
	if v.Literal {
		r.out.WriteString(s.Body)
	} else {
		r.body()
	}
	if s.Dir != "" {
		r.out.WriteString("\n\nThis skill's files are in " + s.Dir + ", and the paths it gives for them are relative to that folder. Run commands from the user's project.")
	}
	return "<active_skill>\n<name>" + escapeName(s.Name) + "</name>\n<instructions>\n" +
		wrapperTag().ReplaceAllString(r.out.String(), "&lt;$1") + "\n</instructions>\n</active_skill>"
}

var wrapperTag = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)<((?:\s*/\s*)?(?:active_skill|instructions)(?:[\s/>]|$))`)
})

func escapeName(name string) string {
	if strings.ContainsAny(name, "<>") {
		return html.EscapeString(name)
	}
	return name
}

type renderer struct {
	*Skill
	values        Values
	words         []string        // the arguments, one by one
	files         map[string]bool // whether the skill has a file, by the name that the body uses
	usedArguments bool
	out           strings.Builder
}

func (r *renderer) body() {
	for block := range skillfile.Blocks(r.Body) {
		r.block(block)
	}
	if !r.usedArguments && len(r.words) > 0 {
		r.out.WriteString("\n\nARGUMENTS: " + r.values.Arguments)
	}
}

func (r *renderer) block(b skillfile.Block) {
	dialect := shell.ForLanguage(b.Language)
	switch {
	case !b.Code:
		for line := range strings.Lines(b.Text) {
			r.prose(line)
		}
	case dialect == shell.POSIX && strings.HasPrefix(strings.TrimSpace(b.Text), "$ "):
		r.transcript(b.Text)
	case dialect != nil:
		r.command(dialect, b.Text)
	case b.Language == "" && r.isCommand(b.Text):
		r.command(shell.POSIX, b.Text)
	default:
		r.text(b.Text)
	}
}

// transcript renders commands that follow "$ " prompts. Each starts afresh, whatever quotes the output between them has.
func (r *renderer) transcript(text string) {
	start, offset := 0, 0
	for line := range strings.Lines(text) {
		if strings.HasPrefix(strings.TrimSpace(line), "$ ") {
			r.command(shell.POSIX, text[start:offset])
			start = offset
		}
		offset += len(line)
	}
	r.command(shell.POSIX, text[start:])
}

// prose renders a line in which a code span is a command if it runs one of the skill's scripts, or follows a !.
// So is a whole line that opens with such a script, or has one and is indented as code.
func (r *renderer) prose(line string) {
	if start := r.findScript(line); start >= 0 && !strings.Contains(line, "`") && strings.Count(line, "'")%2 == 0 &&
		(strings.TrimSpace(line[:start]) == "" || strings.HasPrefix(line, "    ") || line[0] == '\t') {
		r.command(shell.POSIX, line)
		return
	}
	for line != "" {
		before, ticks, span, after := skillfile.CutSpan(line)
		r.sentence(before)
		r.out.WriteString(ticks)
		if opensCommand(before) || r.isCommand(span) {
			r.command(shell.POSIX, span)
		} else {
			r.text(span)
		}
		r.out.WriteString(ticks)
		line = after
	}
}

// sentence renders text in which a script of the skill, with the arguments after it, is a command.
func (r *renderer) sentence(text string) {
	for {
		start := r.findScript(text)
		if start < 0 {
			r.text(text)
			return
		}
		end := start + commandLength(text[start:])
		if start > 0 && text[start-1] == '"' && strings.Contains(text[start:end], `"`) {
			start--
		}
		r.text(text[:start])
		r.command(shell.POSIX, text[start:end])
		text = text[end:]
	}
}

func (r *renderer) text(text string) {
	for i := 0; i < len(text); {
		if v, size := r.placeholder(text, i); size > 0 {
			r.out.WriteString(v.Text)
			i += size
		} else {
			r.out.WriteByte(text[i])
			i++
		}
	}
}

func (r *renderer) command(dialect *shell.Dialect, text string) {
	r.out.WriteString(dialect.Fill(text, func(text string, at int) (shell.Value, int) {
		if name := r.fileAt(text, at); name != "" {
			return shell.Value{Text: filepath.ToSlash(filepath.Join(r.Dir, name))}, len(name)
		}
		return r.placeholder(text, at)
	}))
}
