package lint

import (
	"bytes"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/format/plain"
	"github.com/skillgate/skillgate/internal/format/skillfile"
	"github.com/skillgate/skillgate/internal/platform/store"
	"github.com/skillgate/skillgate/skill"
)

// An edit returns a skill file's bytes with one repair made.
type edit func(data []byte) []byte

// repair makes the safe repairs one at a time, since each can move lines or uncover the next.
func (f *file) repair(original []byte) *file {
	const most = 50
	data, current := original, f
	var fixed []Problem
	for again := true; again && len(fixed) < most; {
		again = false
		for _, p := range current.problems {
			if edited := current.edited(data, p); edited != nil {
				data = edited
				current = inspect(f.place, edited)
				fixed = append(fixed, p)
				again = true
				break
			}
		}
	}
	if len(fixed) > 0 {
		if err := store.WriteFile(f.path, data, 0o644); err != nil {
			f.errorf("fix", 1, "the repairs could not be saved (%v); make the file writable", err)
			return f
		}
	}
	current.problems = slices.DeleteFunc(current.problems, func(p Problem) bool {
		done := p.mode != "" && makeExecutable(p.mode) == nil
		if done {
			fixed = append(fixed, p)
		}
		return done
	})
	current.fixed = fixed
	return current
}

// edited returns the file with a problem repaired, or nil if that is not safe.
// A repair is safe if the file still gives the same skill, but for stray characters.
func (f *file) edited(data []byte, p Problem) []byte {
	// Text that could not be decoded would be lost in saving it.
	if p.edit == nil || strings.Contains(f.doc.Text, "\uFFFD") {
		return nil
	}
	edited := p.edit(data)
	before, _ := skill.Parse(f.path, deleteStrays(data))
	after, _ := skill.Parse(f.path, deleteStrays(edited))
	if bytes.Equal(edited, data) || after == nil || !reflect.DeepEqual(before, after) {
		return nil
	}
	return edited
}

func makeExecutable(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	return os.Chmod(path, info.Mode()|info.Mode()&0o444>>2) // for whoever may read it
}

func startAtHeader(data []byte) []byte {
	return bytes.TrimLeft(plain.Decode(data), " \t\r\n")
}

func deleteStrays(data []byte) []byte {
	data = plain.Decode(data)
	for _, r := range strays {
		data = bytes.ReplaceAll(data, []byte(string(r)), nil)
	}
	return data
}

// replaceLines gives an edit that puts change's result in place of count lines, and keeps the file's line ends.
func replaceLines(first, count int, change func(old string) string) edit {
	return func(data []byte) []byte {
		lines := strings.SplitAfter(string(data), "\n")
		if first+count > len(lines) {
			return data
		}
		old := strings.Join(lines[first-1:first-1+count], "")
		text := change(strings.TrimRight(old, "\r\n")) + "\n"
		if strings.HasSuffix(old, "\r\n") {
			text = strings.ReplaceAll(text, "\n", "\r\n")
		}
		return []byte(strings.Join(slices.Replace(lines, first-1, first-1+count, text), ""))
	}
}

func replaceInLine(line int, old, replacement string) edit {
	return replaceLines(line, 1, func(text string) string { return strings.Replace(text, old, replacement, 1) })
}

func insertAfter(line int, text string) edit {
	return replaceLines(line, 1, func(old string) string { return old + "\n" + text })
}

// quote gives the edit that writes a field as valid YAML, or nil if that would lose a comment.
func (f *file) quote(field *skillfile.Field) edit {
	var comment string
	source, value := field.Source(), field.Any()
	if key := skillfile.Fold(field.Key); !field.IsText() && (key == "argument_hint" || key == "description") {
		value = field.AsTyped()
	}
	if rest, ok := strings.CutPrefix(strings.TrimSpace(source), field.AsTyped()); ok {
		comment = rest
	} else if strings.Count(source, "#") != strings.Count(field.AsTyped(), "#") {
		return nil
	}
	return replaceLines(field.Line, 1+strings.Count(source, "\n"), func(old string) string {
		return old[:len(old)-len(strings.TrimLeft(old, " "))] + skillfile.Scalar(field.Key) + ": " + skillfile.Inline(value) + comment
	})
}
