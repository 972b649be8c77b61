package tools

import (
	"errors"
	"fmt"
	"os"
	"strings"
)

const (
	// MaxResult is the most bytes of one result that the model is shown.
	MaxResult = 30_000
	// maxOutput is the most that a tool gathers from a command, a search or a page.
	maxOutput = 16 << 20
)

// Fit cuts the middle out of a text over the limit, and saves the whole where Read can reach it.
func (b *Box) Fit(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	rest := "could not be saved: "
	if path, err := b.save(text); err != nil {
		rest += err.Error()
	} else {
		rest = "is in " + path + " for Read and Grep"
	}
	head, tail := text[:limit*2/3], text[len(text)-limit/4:]
	return strings.ToValidUTF8(fmt.Sprintf("%s\n\n[Cut here, in line %d. The whole text, %d bytes, %s]\n\n%s",
		head, strings.Count(head, "\n")+1, len(text), rest, tail), "")
}

func (b *Box) save(text string) (path string, err error) {
	file, err := os.CreateTemp(b.Saved, "result-*.txt")
	if err != nil {
		return "", err
	}
	_, err = file.WriteString(text)
	return file.Name(), errors.Join(err, file.Close())
}

// An output gathers text up to maxOutput and drops the rest.
type output struct {
	text    strings.Builder
	dropped bool
}

func (o *output) Write(p []byte) (int, error) {
	room := maxOutput - o.text.Len()
	o.text.Write(p[:min(len(p), room)])
	o.dropped = o.dropped || len(p) > room
	return len(p), nil
}

func (o *output) String() string {
	if o.dropped {
		return fmt.Sprintf("%s\n[Output past %d MiB was dropped.]", o.text.String(), maxOutput>>20)
	}
	return o.text.String()
}
