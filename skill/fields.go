package skill

import (
	"strconv"
	"strings"

	"github.com/skillgate/skillgate/internal/format/skillfile"
)

// commas separate items, in Latin and in Chinese text.
const commas = ",，、;；\n"

func (p *parser) readField(key string, f *skillfile.Field) {
	switch key {
	case "name":
		p.Name = strings.ReplaceAll(typed(f), "\n", " ")
	case "description":
		p.Description = typed(f)
	case "when_to_use":
		p.WhenToUse = text(f, "; ")
	case "argument_hint":
		p.ArgumentHint = typed(f)
	case "model":
		p.Model = firstWord(f)
	case "license":
		p.License = text(f, ", ")
	case "compatibility":
		p.Compatibility = text(f, ", ")
	case "triggers":
		p.Triggers = p.list(f, commas)
	case "paths":
		p.Paths = p.list(f, commas)
	case "arguments":
		p.Arguments = p.list(f, commas+" ")
	case "allowed_tools":
		p.AllowedTools = p.restriction(f)
	case "allowed-tools":
		p.Preapproved = p.tools(f, Warning)
	case "disallowed_tools":
		p.Disallowed = p.tools(f, Error)
	case "user_invocable":
		p.UserInvocable = p.boolean(f, true, true)
	case "disable_model_invocation":
		p.ModelInvocable = !p.boolean(f, false, true)
	case "priority":
		p.Priority = p.integer(f)
	case "metadata":
		if len(f.Fields) > 0 {
			p.Metadata, _ = f.Any().(map[string]any)
		}
		for _, nested := range f.Fields {
			if skillfile.IsGuard(skillfile.Fold(nested.Key)) {
				p.report(Warning, f.Line, "%s limits nothing under metadata; unindent it, if it should", nested.Key)
			}
		}
	case "context":
		if firstWord(f) == "fork" {
			p.NeedsHost = append(p.NeedsHost, "context: fork")
		}
	case "hooks":
		if len(f.Fields)+len(f.Items) > 0 {
			p.NeedsHost = append(p.NeedsHost, "hooks")
		}
	}
}

// typed reads text in which [square brackets] are not a list.
func typed(f *skillfile.Field) string {
	if !f.IsText() && strings.HasPrefix(f.AsTyped(), "[") {
		return f.AsTyped()
	}
	return text(f, " ")
}

// text reads a field as text, joining the items of a list.
func text(f *skillfile.Field, separator string) string {
	switch {
	case isNull(f):
		return ""
	case f.IsText():
		return strings.TrimSpace(f.Text)
	case f.Kind == skillfile.List:
		return strings.Join(phrases(f.Items), separator)
	}
	return f.AsTyped()
}

// phrases returns list items as text. To YAML, the item "error: timeout" is a map.
func phrases(items []skillfile.Value) (all []string) {
	for _, item := range items {
		phrase := strings.TrimSpace(item.Text)
		if len(item.Fields) == 1 && item.Fields[0].IsText() {
			phrase = strings.TrimSpace(item.Fields[0].Key + ": " + item.Fields[0].Text)
		}
		if phrase != "" {
			all = append(all, phrase)
		}
	}
	return all
}

func isNull(f *skillfile.Field) bool {
	return f.Kind == skillfile.Plain && (f.Text == "" || f.Text == "~" || f.Text == "null")
}

// firstWord reads a value that cannot hold a space, so that even "#note" after it is a comment.
func firstWord(f *skillfile.Field) string {
	word, _, _ := strings.Cut(text(f, " "), " #")
	return strings.TrimSpace(word)
}

func (p *parser) list(f *skillfile.Field, separators string) []string {
	switch f.Kind {
	case skillfile.List:
		return phrases(f.Items)
	case skillfile.Map:
		p.report(Warning, f.Line, "%s is ignored because it is a mapping; write it as a list", f.Key)
		return nil
	}
	items, balanced := skillfile.Split(text(f, ""), separators)
	if !balanced {
		items = strings.FieldsFunc(f.Text, func(r rune) bool { return strings.ContainsRune(separators, r) })
	}
	for i := range items {
		items[i], _ = skillfile.Unquote(strings.TrimSpace(items[i]))
	}
	return items
}

func (p *parser) restriction(f *skillfile.Field) []string {
	if isNull(f) {
		p.report(Warning, f.Line, "%s is empty, so the skill may use no tool; list its tools, or delete the line", f.Key)
	}
	return append([]string{}, p.tools(f, Error)...)
}

func (p *parser) tools(f *skillfile.Field, severity Severity) []string {
	tools, ok := toolsIn(f)
	if !ok {
		p.report(severity, f.Line, "%s cannot be read as a list of tools; write it like [Read, Bash(git log:*)], with every bracket closed", f.Key)
		return nil
	}
	return tools
}

func toolsIn(f *skillfile.Field) (tools []string, ok bool) {
	if f.IsText() {
		return splitTools(firstWord(f), commas+" \t\u00A0\u3000")
	}
	for _, item := range f.Items {
		written := item.Text
		if pair := phrases([]skillfile.Value{item}); item.Kind == skillfile.Map && len(pair) == 1 && strings.Contains(item.Fields[0].Key, "(") {
			written = pair[0] // Bash(git commit -m fix: *)
		} else if !item.IsText() {
			return nil, false
		}
		written, _, _ = strings.Cut(written, " #")
		more, ok := splitTools(written, commas)
		if !ok {
			return nil, false
		}
		tools = append(tools, more...)
	}
	return tools, f.Kind == skillfile.List
}

func splitTools(text, separators string) ([]string, bool) {
	tools, ok := skillfile.Split(text, separators)
	for i := range tools {
		tools[i], _ = skillfile.Unquote(tools[i])
		name, _, hasPattern := strings.Cut(tools[i], "(")
		// A stray bracket, quote or colon means that the list was not understood.
		ok = ok && name != "" && name != "-" && !strings.ContainsAny(name, `[]{})"'`) && !strings.HasSuffix(name, ":") &&
			(!hasPattern || strings.HasSuffix(tools[i], ")"))
	}
	return tools, ok
}

// boolean reads a switch. One that cannot be read takes the cautious value.
func (p *parser) boolean(f *skillfile.Field, unset, cautious bool) bool {
	switch strings.ToLower(firstWord(f)) {
	case "":
		return unset
	case "true", "yes", "on", "1":
		return true
	case "false", "no", "off", "0":
		return false
	}
	p.report(Warning, f.Line, "%s is neither true nor false, and is taken as %t; write one of them", f.Key, cautious)
	return cautious
}

func (p *parser) integer(f *skillfile.Field) int {
	n, err := strconv.Atoi(firstWord(f))
	if err != nil && !isNull(f) {
		p.report(Warning, f.Line, "%s is ignored because it is not a whole number; write one, such as 10", f.Key)
		return 0
	}
	return n
}
