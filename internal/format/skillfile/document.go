// Package skillfile finds skill files and reads their syntax: the header, the
// body and the code in it. What the fields mean is for package skill.
//
// Headers are YAML as people type it, which is often not quite YAML. The
// outline and plain values are read here, forgivingly and fast; whatever needs
// more of YAML than that goes to the YAML library.
package skillfile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/format/plain"
)

// MaxSize is the largest skill file, in bytes.
const MaxSize = 1 << 20

const maxHeaderLines = 2000

// A Document is a skill file split into its parts. Lines count from 1.
type Document struct {
	Text       string // the whole file, as UTF-8 with \n line ends
	HeaderLine int    // the line of the opening ---, or 0 without a header
	Fields     []Field
	Body       string
	BodyLine   int

	header  string
	unusual bool // the header may not be valid YAML
}

// An Error is a fault at a line of a skill file.
type Error struct {
	Line    int
	Message string
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Message) }

// Parse splits a skill file. Even with an error, the document says whether the file has a header.
func Parse(data []byte) (*Document, *Error) {
	d := &Document{BodyLine: 1}
	if len(data) > MaxSize {
		return d, &Error{1, "the file is larger than 1 MiB; move long material into references/"}
	}
	d.Text = decode(data)
	if strings.Contains(d.Text, "\x00") {
		return d, &Error{1, "the file holds NUL bytes, so it is not text; save it as UTF-8"}
	}

	content := strings.TrimLeft(d.Text, " \t\n")
	first, rest, _ := strings.Cut(content, "\n")
	if !isRule(first) {
		d.Body = d.Text
		return d, nil
	}
	d.HeaderLine = 1 + strings.Count(d.Text[:len(d.Text)-len(content)], "\n")
	size, number := 0, d.HeaderLine
	for line := range strings.Lines(rest) {
		number++
		if isRule(line) {
			if number-d.HeaderLine > maxHeaderLines {
				return d, &Error{d.HeaderLine, fmt.Sprintf("the frontmatter is longer than %d lines; move data into a file of its own", maxHeaderLines)}
			}
			d.header, d.Body, d.BodyLine = rest[:size], rest[size+len(line):], number+1
			return d, d.readHeader()
		}
		size += len(line)
	}
	return d, &Error{d.HeaderLine, "the frontmatter never closes; end it with a line of three dashes"}
}

func decode(data []byte) string {
	buffer := emptyBuffer(len(data))
	defer buffers.Put(buffer)
	text := string(plain.AppendDecoded(buffer.AvailableBuffer(), data))
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
}

func isRule(line string) bool { return strings.TrimRight(line, " \t\n") == "---" }

// Field returns the last field whose key folds to the given one, or nil.
func (d *Document) Field(folded string) *Field {
	for i := len(d.Fields) - 1; i >= 0; i-- {
		if Fold(d.Fields[i].Key) == folded {
			return &d.Fields[i]
		}
	}
	return nil
}

// Keys are the fields that a header may have, as Fold spells them. Those on the last line are a host's to act on.
var Keys = []string{
	"name", "description", "license", "compatibility", "metadata", "allowed-tools",
	"when_to_use", "triggers", "paths", "priority", "allowed_tools", "disallowed_tools",
	"user_invocable", "argument_hint", "arguments", "disable_model_invocation", "model",
	"context", "agent", "background", "effort", "hooks", "shell",
}

// IsField reports whether a folded key is one of Keys.
func IsField(key string) bool { return slices.Contains(Keys, key) }

// Fold returns the form in which keys are compared: lower case, with _ between words.
func Fold(key string) string {
	switch key = strings.ToLower(key); key {
	case "allowed-tools":
		return key // the one key whose two spellings differ in meaning
	case "allowedtools", "disallowedtools":
		return strings.TrimSuffix(key, "tools") + "_tools" // ignoring these would lift a restriction
	}
	return strings.ReplaceAll(strings.ReplaceAll(key, "-", "_"), " ", "_")
}
