// Package skillfile finds skill files and reads their syntax: the header, the
// body and the code in it. What the fields mean is for package skill.
//
// Headers are YAML as people type it, which is often not quite YAML. The
// outline and plain values are read here, forgivingly and fast; whatever needs
// more of YAML than that goes to the YAML library.
package skillfile

import (
	"fmt"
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
	Above      string // a title or remark that stands above the header
	Head       string // all of Text that comes before Body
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

	return d, d.split()
}

func decode(data []byte) string {
	buffer := emptyBuffer(len(data))
	defer buffers.Put(buffer)
	text := string(plain.AppendDecoded(buffer.AvailableBuffer(), data))
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
}

// Field returns the last field whose key folds to the given one, or nil.
func (d *Document) Field(folded string) *Field {
	for i := len(d.Fields) - 1; i >= 0; i-- {
		if Fold(d.Fields[i].Key) == folded {
			return &d.Fields[i]
		}
	}
	return nil
}
