package tools

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/skillgate/skillgate/internal/policy"
)

const (
	// maxResult is the most bytes of one result that the model is shown.
	maxResult = 30_000
	// maxOutput is the most that a tool gathers from a command, a search or a page.
	maxOutput = 16 << 20
)

// Fit cuts the middle out of a long result, and saves the whole where Read can reach it.
func (b *Box) Fit(text string) string {
	if len(text) <= maxResult {
		return text
	}
	rest := "could not be saved: "
	if path, err := b.save(text); err != nil {
		rest += err.Error()
	} else {
		rest = "is in " + path + " for Read and Grep"
	}
	head, tail := text[:maxResult*2/3], text[len(text)-maxResult/4:]
	return strings.ToValidUTF8(fmt.Sprintf("%s\n\n[Cut here, in line %d. The whole result, %d bytes, %s]\n\n%s",
		head, strings.Count(head, "\n")+1, len(text), rest, tail), "")
}

func (b *Box) save(text string) (path string, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.saved == "" {
		if b.saved, err = os.MkdirTemp("", "skillgate-"); err != nil {
			return "", err
		}
	}
	file, err := os.CreateTemp(b.saved, "result-*.txt")
	if err != nil {
		return "", err
	}
	_, err = file.WriteString(text)
	return file.Name(), errors.Join(err, file.Close())
}

// holds reports whether path is a result that Fit saved.
func (b *Box) holds(path string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.saved != "" && policy.Inside(b.saved, b.Dir, path)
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
