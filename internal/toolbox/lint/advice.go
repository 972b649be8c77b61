package lint

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/skillgate/skillgate/skill"
)

// whenCues show that a description also says when to use the skill, as the standard advises.
var whenCues = []string{
	"when", "use this", "use for", "use it", "used for", "use to", "use as", "use if", "use after", "use before", "use only", "trigger",
	"时", "适用", "用于", "saat ", "ketika", "gunakan",
}

var vagueCues = []string{"as needed", "when needed", "if needed", "when necessary", "as appropriate", "when appropriate", "when relevant", "when useful", "do your best", "be helpful", "best practices", "the right thing"}

func (f *file) checkWhenToUse() {
	s := f.skill
	switch {
	case !s.ModelInvocable:
	case s.WhenToUse == "":
		if len(s.Triggers)+len(s.Paths) == 0 && cueIn(s.Description, whenCues) == "" {
			f.warnf("when-to-use", f.lineOf("description"), "nothing says when to use the skill; add when_to_use, in the words that a user would type")
		}
	case strings.EqualFold(s.WhenToUse, s.Description):
		f.warnf("when-to-use", f.lineOf("when_to_use"), "when_to_use repeats the description; name the requests that call for the skill")
	case hasFewerWords(s.WhenToUse, 3) || hasFewerWords(s.WhenToUse, 6) && cueIn(s.WhenToUse, vagueCues) != "":
		f.warnf("when-to-use", f.lineOf("when_to_use"), "when_to_use is too vague to route on; name the requests that call for the skill")
	}
}

func (f *file) checkInstructions() {
	var prose strings.Builder
	for line := range strings.Lines(f.skill.Body) {
		if !strings.HasPrefix(line, "#") {
			prose.WriteString(line)
		}
		if prose.Len() > 400 {
			return
		}
	}
	text := prose.String()
	line := f.lineAt(len(f.doc.Body) - len(strings.TrimLeft(f.doc.Body, "\n")))
	const remedy = "give the steps to take, with the commands, checks or examples for each"
	switch {
	case f.skill.Body == "":
		f.warnf("instructions", f.doc.BodyLine-1, "there are no instructions; %s", remedy)
	case strings.ContainsAny(text, "`$"):
	case hasFewerWords(text, 5) || strings.HasPrefix(strings.TrimSpace(text), "TODO"):
		f.warnf("instructions", line, "the instructions say next to nothing; %s", remedy)
	case hasFewerWords(text, 30) && cueIn(text, vagueCues) != "":
		f.warnf("instructions", line, "%q does not tell the model what to do; %s", cueIn(text, vagueCues), remedy)
	}
}

func cueIn(text string, cues []string) string {
	text = strings.ToLower(text)
	if i := slices.IndexFunc(cues, func(cue string) bool { return strings.Contains(text, cue) }); i >= 0 {
		return cues[i]
	}
	return ""
}

// hasFewerWords counts two characters as a word in scripts without spaces.
func hasFewerWords(text string, n int) bool {
	halves := 2 * len(strings.Fields(text))
	for _, r := range text {
		if isUnspaced(r) {
			halves++
		}
	}
	return halves < 2*n
}

func isUnspaced(r rune) bool {
	return r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
}

func (f *file) checkArguments() {
	s := f.skill
	if s.ArgumentHint == "" && len(s.Arguments) == 0 {
		return
	}
	// Rendering knows every form of placeholder, and appends the arguments only if it met none.
	const probe = "\x00"
	bare := skill.Skill{Body: s.Body, Arguments: s.Arguments}
	if strings.Contains(bare.Render(skill.Values{Arguments: probe}), "\n\nARGUMENTS: "+probe) {
		field := cmp.Or(f.doc.Field("argument_hint"), f.doc.Field("arguments"))
		f.warnf("arguments", field.Line, "%s promises arguments that the instructions never use; write $ARGUMENTS where they belong", field.Key)
	}
}
