package lint

import (
	"path"
	"slices"
	"strings"
)

// A mention is the line on which a body names a file, cut at that name.
type mention struct{ before, after string }

func (f *file) mentionAt(offset, length int) mention {
	const reach = 400 // which keeps a body of one long line from taking time by the square
	before := f.doc.Body[max(0, offset-reach):offset]
	after := f.doc.Body[min(offset+length, len(f.doc.Body)):min(offset+length+reach, len(f.doc.Body))]
	after, _, _ = strings.Cut(after, "\n")
	before = strings.ReplaceAll(before, "\\\n", " ") // a command that goes on in the next line
	return mention{before[strings.LastIndexByte(before, '\n')+1:], after}
}

// clause returns the words that lead up to the name, since the last full stop.
func (m mention) clause() []string {
	text := strings.ReplaceAll(strings.ToLower(m.before), "e.g.", "example")
	if end := max(strings.LastIndex(text, ". "), strings.LastIndex(text, "; ")); end >= 0 {
		text = text[end:]
	}
	return words(text)
}

// opensLine reports whether only a list's or a table's marks, a prompt or quotes stand before the name.
func (m mention) opensLine() bool { return strings.Trim(m.before, " \t-*+|>$`\"'./0123456789") == "" }

// What the words before a file's name say of it.
var (
	pointingWords = []string{
		"see", "read", "refer", "reference", "references", "consult", "follow", "load", "open", "check", "review",
		"run", "execute", "call", "use", "using", "copy", "apply", "documented", "described", "defined", "listed", "details",
	}
	supposingWords = []string{"such", "like", "suppose", "imagine", "might", "could", "would", "your", "their", "project", "repo", "repository", "import", "served"}
	writingWords   = []string{"create", "creates", "write", "writes", "save", "saves", "generates", "produces", "add", "put", "move", "store", "keep", "record", "name", "o", "out", "output", "touch", "written", "saved", "stored", "created", "generated"}
)

// needs reports whether the instructions send the model to a file, and do not just talk of one.
func (f *file) needs(ref reference) bool {
	if isPlaceholder(ref.name) {
		return false
	}
	if ref.form == certain {
		return true
	}
	m := f.mentionAt(ref.offset, len(ref.name))
	clause := m.clause()
	last := func(cues []string) int {
		for i, word := range slices.Backward(clause) {
			if slices.Contains(cues, word) {
				return i
			}
		}
		return -1
	}
	pointing := last(slices.Concat(pointingWords, interpreters))
	switch {
	case last(writingWords) > pointing || strings.HasSuffix(strings.TrimRight(m.before, " "), ">") && !m.opensLine():
		return false
	case pointing > 0 && slices.Contains([]string{"not", "never"}, clause[pointing-1]):
		return false
	case ref.form == inCommand:
		return !strings.HasPrefix(m.after, ":") // which is a report's "file:line"
	case last(supposingWords) >= 0 || last([]string{"example", "examples"}) > pointing:
		return false
	case strings.Count(f.doc.Body, "SKILL.md") > 5:
		return false // it teaches how to write skills
	}
	placed := len(clause) > 0 && slices.Contains([]string{"in", "at", "from", "to"}, clause[len(clause)-1])
	labelled := strings.HasSuffix(strings.TrimRight(m.before, " `*"), ":")
	// The cues are English, so text in other letters gets the benefit of the doubt.
	return pointing >= 0 || placed || labelled || m.opensLine() || strings.ContainsFunc(m.before, isUnspaced)
}

// isPlaceholder reports whether a file's name stands for any, as script_name.py does.
func isPlaceholder(name string) bool {
	parts := words(strings.TrimSuffix(path.Base(name), path.Ext(name)))
	return len(parts) > 0 && (slices.Contains([]string{"your", "my", "xxx", "filename"}, parts[0]) || parts[len(parts)-1] == "name")
}

var interpreters = []string{"sh", "bash", "zsh", "source", "python", "python3", "uv", "node", "npx", "bun", "deno", "tsx", "ruby", "perl"}

// runsDirectly reports whether the script that is named here is itself the command.
func (m mention) runsDirectly(name string, inCode bool) bool {
	start := strings.LastIndexAny(m.before, " \t`(") + 1
	lead, folder := strings.TrimRight(m.before[:start], " \t"), m.before[start:]
	if folder == "/" {
		folder = "" // as some write the top of the skill's folder
	}
	hasArguments := strings.HasPrefix(strings.TrimPrefix(m.after, `"`), " ")
	clause := mention{before: lead}.clause()
	toldToRun := len(clause) > 0 && slices.Contains([]string{"run", "execute"}, clause[len(clause)-1]) && !slices.Contains(clause, "uv")
	switch {
	case inCode && folder == "" && !hasArguments && path.Ext(name) != ".sh":
		return false // a listing of files
	case inCode:
		return lead == "" || strings.ContainsAny(lead[len(lead)-1:], "$&|;(")
	case strings.HasSuffix(lead, "`") && strings.Count(lead, "`")%2 == 1 && (hasArguments || folder != "" && !slices.Contains(clause, "see")):
		return true
	}
	// Told to run a program in another language, a model hands it to the interpreter.
	return toldToRun && (folder != "" || path.Ext(name) == ".sh" || path.Ext(name) == "") || folder == "./" && lead == ""
}
