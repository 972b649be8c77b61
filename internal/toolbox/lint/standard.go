package lint

import (
	"bytes"
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/skillgate/skillgate/internal/format/skillfile"
)

// The limits of the Agent Skills standard, in characters.
const (
	maxName          = 64
	maxDescription   = 1024
	maxCompatibility = 500
)

// standardKeys must be spelt just so: other readers know no variants.
var standardKeys = []string{"name", "description", "license", "compatibility", "metadata", "allowed-tools"}

// checkHeader reports whether there is a header to check further.
func (f *file) checkHeader(data []byte) bool {
	if base := filepath.Base(f.path); base == "skill.md" {
		f.warnf("file-name", 1, "not every host finds skill.md; rename it to SKILL.md")
	} else if f.skill.Dir != "" && base != skillfile.Name {
		f.errorf("file-name", 1, "other hosts do not find %s; rename it to SKILL.md", base)
	}
	switch {
	case f.doc.HeaderLine == 0:
		f.errorf("frontmatter", 1, "there is no frontmatter; open the file with name and description between two lines of ---")
		return false
	case !strings.HasPrefix(strings.TrimLeft(f.doc.Text, " \t\n"), "---") || strings.HasPrefix(f.doc.Text, "----"):
		f.errorf("frontmatter", 1, "other hosts need a line of --- as the file's first; move what is above the fields below them, and take them out of any code fence")
	case !bytes.HasPrefix(data, []byte("---")):
		f.errorf("frontmatter", 1, "other hosts need --- as the file's first bytes; save it as UTF-8 with no byte order mark or blank line before").edit = startAtHeader
	}
	return true
}

func (f *file) checkYAML() {
	if fault := f.doc.Strict(); fault != nil {
		const message = "other hosts cannot read this, as it is not valid YAML (%s); %s"
		if field := f.fieldAt(fault.Line); field != nil && (field.IsText() || !strings.Contains(field.Source(), "\n")) && !strings.Contains(fault.Message, "already defined") {
			f.errorf("yaml", field.Line, message, fault.Message, "put the value of "+field.Key+" in double quotes").edit = f.quote(field)
		} else {
			f.errorf("yaml", fault.Line, message, fault.Message, "give each key once, indent with spaces, and quote values that hold punctuation")
		}
		return
	}
	for i := range f.doc.Fields {
		field := &f.doc.Fields[i]
		if key := skillfile.Fold(field.Key); (key == "description" || key == "when_to_use") && field.Kind == skillfile.Plain && strings.Contains(" "+field.Text, " #") {
			f.warnf("yaml", field.Line, "other hosts take the # in %s for a comment, and drop the rest; put the value in double quotes", field.Key).edit = f.quote(field)
		}
	}
}

func (f *file) fieldAt(line int) *skillfile.Field {
	for i, field := range slices.Backward(f.doc.Fields) {
		if field.Line <= line {
			return &f.doc.Fields[i]
		}
	}
	return nil
}

func (f *file) checkKeys() {
	var unknown []string
	var line int
	for _, field := range f.doc.Fields {
		key := skillfile.Fold(field.Key)
		switch {
		case slices.Contains(standardKeys, key) && field.Key != key:
			p := f.errorf("field", field.Line, "other hosts do not know %s; write %s", field.Key, key)
			if !slices.ContainsFunc(f.doc.Fields, func(other skillfile.Field) bool { return other.Key == key }) {
				p.edit = replaceInLine(field.Line, field.Key, key)
			}
		case skillfile.IsField(key):
		case key == "tools":
			f.errorf("field", field.Line, "%s is not a field, and limits nothing; write allowed_tools to restrict tools, or allowed-tools to pre-approve them", field.Key)
		case skillfile.Nearest(key, skillfile.Keys) != "":
			f.errorf("field", field.Line, "%s is not a field; did you mean %s?", field.Key, skillfile.Nearest(key, skillfile.Keys))
		default:
			unknown = append(unknown, field.Key)
			line = cmp.Or(line, field.Line)
		}
	}
	if len(unknown) > 0 {
		f.errorf("field", line, "the standard has no field %s; move your own fields under metadata", few(unknown))
	}
}

// ValidName reports whether a name has the standard's form: [a-z0-9]+(-[a-z0-9]+)*, in at most 64 characters.
func ValidName(name string) bool {
	for word := range strings.SplitSeq(name, "-") {
		if word == "" || strings.Trim(word, "abcdefghijklmnopqrstuvwxyz0123456789") != "" {
			return false
		}
	}
	return len(name) <= maxName
}

// SuggestName returns the valid name that is closest to name.
func SuggestName(name string) string {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })
	name = strings.Join(words, "-")
	return cmp.Or(strings.TrimSuffix(name[:min(len(name), maxName)], "-"), "my-skill")
}

func (f *file) checkName() {
	name, folder := f.skill.Name, f.skill.Alias
	field := f.doc.Field("name")
	switch {
	case field == nil || field.IsText() && field.Text == "":
		p := f.errorf("name", f.lineOf("name"), `the name is missing; add "name: %s"`, SuggestName(folder))
		if field == nil && ValidName(folder) {
			p.edit = insertAfter(f.doc.HeaderLine, "name: "+skillfile.Scalar(folder))
		}
	case utf8.RuneCountInString(name) > maxName:
		f.errorf("name", field.Line, "the name has %d characters; shorten it to %d", utf8.RuneCountInString(name), maxName)
	case !ValidName(name):
		f.errorf("name", field.Line, "%q is not lower-case letters and digits joined by single hyphens; use %s, for the folder too", name, SuggestName(name))
	case f.skill.Dir != "" && name != folder:
		f.errorf("name", field.Line, "the name %q differs from the folder's, %q; rename one of them", name, folder)
	}
}

func (f *file) checkDescription() {
	const advised = 200
	field := f.doc.Field("description")
	length := utf8.RuneCountInString(f.skill.Description)
	switch {
	case field == nil || field.IsText() && strings.TrimSpace(field.Text) == "":
		f.errorf("description", f.lineOf("description"), "the description is missing; say in a sentence what the skill does")
	case length > maxDescription:
		f.errorf("description", field.Line, "the description has %d characters, and the standard allows %d; move detail to the body", length, maxDescription)
	case length >= advised:
		f.warnf("description-length", field.Line, "the description has %d characters; keep it under %d, and move the rest to when_to_use or the body", length, advised)
	}
}

func (f *file) checkOptional() {
	if field := f.doc.Field("compatibility"); field != nil {
		if length := utf8.RuneCountInString(field.Text); length > maxCompatibility {
			f.errorf("compatibility", field.Line, "compatibility has %d characters; shorten it to %d", length, maxCompatibility)
		} else if !field.IsText() || field.Kind == skillfile.Plain && !skillfile.IsString(field.Text) {
			f.errorf("compatibility", field.Line, "compatibility is not text; write it as one string, in quotes")
		}
	}
	if field := f.doc.Field("metadata"); field != nil && field.Kind != skillfile.Map && field.AsTyped() != "" {
		f.warnf("metadata", field.Line, `metadata is ignored, as it is not a mapping; write indented "key: value" lines under it`)
	}
}
