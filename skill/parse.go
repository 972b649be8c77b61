package skill

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"github.com/skillgate/skillgate/internal/format/skillfile"
)

// Parse reads a skill from the content of its file. It touches no disk: path
// only labels problems and stands in for a missing name, and Dir stays empty.
// The skill is nil if one of the problems is an [Error].
func Parse(path string, data []byte) (*Skill, []Problem) {
	doc, err := skillfile.Parse(data)
	return interpret(path, doc, err)
}

// Frontmatter returns the whole header of a skill file as a JSON object.
func Frontmatter(data []byte) (json.RawMessage, error) {
	doc, err := skillfile.Parse(data)
	if err != nil {
		return nil, err
	}
	return doc.JSON()
}

// A parser fills in a skill and collects what is wrong with it.
type parser struct {
	*Skill
	problems []Problem
	rejected bool
}

func interpret(path string, doc *skillfile.Document, err *skillfile.Error) (*Skill, []Problem) {
	if err != nil {
		return nil, []Problem{{Path: path, Line: err.Line, Severity: Error, Message: err.Message}}
	}
	p := parser{Skill: &Skill{
		Path: path, Alias: aliasOf(path), Body: trimBody(doc.Above + doc.Body),
		UserInvocable: true, ModelInvocable: true,
	}}
	p.readFields(doc.Fields)
	if key, line := doc.StrayGuard(); key != "" {
		p.report(Error, line, "%s is outside the frontmatter, where it limits nothing; open the file with one set of fields between two lines of ---", key)
	}
	if p.Name == "" {
		p.Name = p.Alias
	}
	if p.Description == "" {
		p.Description = firstParagraph(p.Body)
	}
	if p.Description == "" && p.Body == "" {
		p.report(Error, 1, "the file has neither a description nor instructions; write them, or delete it")
	}
	if at := strings.Index(doc.Head, "\uFFFD"); at >= 0 {
		p.report(Warning, 1+strings.Count(doc.Text[:at], "\n"), "some characters could not be read; save the file as UTF-8")
	}
	if hasInlineCommand(p.Body) {
		p.NeedsHost = append(p.NeedsHost, "inline commands")
	}
	if p.rejected {
		return nil, p.problems
	}
	return p.Skill, p.problems
}

func (p *parser) report(severity Severity, line int, format string, args ...any) {
	const most = 20
	if len(p.problems) < most || severity == Error && !p.rejected {
		p.problems = append(p.problems, Problem{Path: p.Path, Line: line, Severity: severity, Message: fmt.Sprintf(format, args...)})
	}
	p.rejected = p.rejected || severity == Error
}

func (p *parser) readFields(fields []skillfile.Field) {
	earlier := make(map[string]*skillfile.Field, 8)
	for i := range fields {
		f := &fields[i]
		key := skillfile.Fold(f.Key)
		p.checkSwallowed(f)
		if !skillfile.IsField(key) {
			p.checkUnknown(f)
			continue
		}
		p.readField(key, f)
		if first := earlier[key]; first != nil && !reflect.DeepEqual(first.Any(), f.Any()) {
			p.report(severityOf(key), f.Line, "%s differs from the one on line %d; keep one of them", f.Key, first.Line)
		}
		earlier[key] = f
	}
}

// severityOf says how bad it is to misread a field: a restriction is never guessed at.
func severityOf(key string) Severity {
	if skillfile.IsGuard(key) {
		return Error
	}
	return Warning
}

// checkUnknown looks for a field that a slip, or invisible characters pasted with it, have made unknown.
func (p *parser) checkUnknown(f *skillfile.Field) {
	if guard := skillfile.GuardMeant(f.Key); guard != "" {
		p.report(Error, f.Line, "%+q is not a field, so it would limit nothing; did you mean %s?", f.Key, guard)
	} else if strings.ContainsFunc(f.Key, func(r rune) bool { return !unicode.IsPrint(r) }) {
		p.report(Warning, f.Line, "the key %q has invisible characters, so it is not read; type it again", f.Key)
	} else if skillfile.Nearest(f.Key, []string{"user_invocable"}) != "" {
		p.report(Warning, f.Line, "%s is not a field; did you mean user_invocable?", f.Key)
	}
}

// checkSwallowed looks for a field that, by a slip of indentation or a missing colon, became part of the one above.
func (p *parser) checkSwallowed(f *skillfile.Field) {
	_, rest, _ := strings.Cut(f.Raw, "\n")
	number := f.Line
	for line := range strings.Lines(rest) {
		number++
		indented := isSpace(line[0])
		// Such a line belongs where it is: in a mapping, or a block of text.
		if indented && (f.Kind == skillfile.Map || f.Kind == skillfile.Quoted) {
			continue
		}
		text, isItem := strings.CutPrefix(strings.TrimSpace(line), "- ")
		end := strings.IndexAny(text, ":;= ")
		if end < 0 {
			continue
		}
		const message = `%s is read as part of %s; start its line with "%[1]s: ", unindented`
		key, hasColon := text[:end], text[end] == ':'
		switch {
		case isItem && f.Kind == skillfile.List:
		case skillfile.GuardMeant(key) != "" && (hasColon || !indented || strings.Contains(text, "=")):
			p.report(Error, number, message, key, f.Key)
		case hasColon && skillfile.IsField(skillfile.Fold(key)):
			p.report(Warning, number, message, key, f.Key)
		}
	}
}

func aliasOf(path string) string {
	if skillfile.InFolder(path) {
		return filepath.Base(filepath.Dir(path))
	}
	return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
}

// trimBody drops the blank lines around a body, but not the indentation of its first line.
func trimBody(body string) string {
	body = strings.TrimRight(body, " \t\n")
	lead := body[:len(body)-len(strings.TrimLeft(body, " \t\n"))]
	return body[strings.LastIndexByte(lead, '\n')+1:]
}

// firstParagraph returns the first paragraph of prose or, failing that, the first heading.
func firstParagraph(body string) string {
	var heading string
	for block := range skillfile.Blocks(body) {
		if block.Code {
			continue
		}
		var lines []string
		for line := range strings.SplitSeq(block.Text+"\n", "\n") {
			line = strings.TrimSpace(line)
			title := strings.TrimLeft(line, "#")
			isHeading := title != line && (title == "" || title[0] == ' ')
			switch {
			case len(lines) > 0 && line != "" && (strings.Trim(line, "=") == "" || strings.Trim(line, "-") == ""):
				title = strings.Join(lines, " ")
				isHeading = true
				lines = nil
			case !isHeading && isProse(line):
				lines = append(lines, line)
			case len(lines) > 0:
				return strings.Join(lines, " ")
			}
			if isHeading && heading == "" {
				heading = strings.TrimSpace(title)
			}
		}
	}
	return heading
}

func isProse(line string) bool {
	opens := func(prefix string) bool { return strings.HasPrefix(line, prefix) }
	return strings.Trim(line, "-*_= ") != "" && !slices.ContainsFunc([]string{"```", "~~~", "<!--", "![", "[!["}, opens)
}

// hasInlineCommand reports whether the body has !`command` or a ```! block, which some hosts run as they load it.
func hasInlineCommand(body string) bool {
	if strings.Contains(body, "```!") {
		return true
	}
	if !strings.Contains(body, "!`") {
		return false
	}
	for line := range strings.Lines(body) {
		for line != "" {
			before, _, span, after := skillfile.CutSpan(line)
			if span != "" && opensCommand(before) {
				return true
			}
			line = after
		}
	}
	return false
}

// opensCommand reports whether the text before a code span makes it an inline command.
func opensCommand(before string) bool {
	before, ok := strings.CutSuffix(before, "!")
	return ok && (before == "" || isSpace(before[len(before)-1]))
}

func isSpace(c byte) bool { return c == ' ' || c == '\t' || c == '\n' }
