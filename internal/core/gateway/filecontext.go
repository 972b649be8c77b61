package gateway

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/internal/core/route"
	"github.com/skillgate/skillgate/internal/platform/paths"
)

// The size of $FILE_CONTEXT.
const (
	maxContextBytes = 32 << 10
	maxContextFiles = 50
)

// Touch notes that the run has read or written a file, and brings the active
// skills' $FILE_CONTEXT up to date.
func (r *Run) Touch(path string) {
	r.touching.Lock()
	defer r.touching.Unlock()

	r.mu.Lock()
	if !slices.Contains(r.state.Files, path) {
		r.state.Files = append(r.state.Files, path)
	}
	shown := slices.ContainsFunc(r.state.Skills, func(s ActiveSkill) bool { return s.refill != nil })
	r.mu.Unlock()
	if !shown {
		return
	}

	files := r.fileContext(r.judge(Caller{}))
	r.mu.Lock()
	defer r.mu.Unlock()
	for i, s := range r.state.Skills {
		if s.refill != nil {
			r.state.Skills[i].Text = s.refill(files)
		}
	}
}

// fileContext shows the files that the prompt names, that came with it or that
// the run has touched. One that the model could not read unasked is only named.
func (r *Run) fileContext(j judge) string {
	state, dir := r.State(), j.dir
	var out strings.Builder
	var seen []string
	for _, name := range slices.Concat(route.FilesIn(state.Message), state.Files) {
		path := name
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, name)
		}
		given := slices.Contains(state.Files, name)
		info, err := os.Stat(path)
		exists := err == nil && info.Mode().IsRegular()
		if slices.Contains(seen, path) || len(seen) == maxContextFiles || !exists && !given {
			continue
		}
		seen = append(seen, path)

		fallback := policy.Ask
		if given || paths.Inside(j.project(), dir, path) {
			fallback = policy.Allow
		}
		ruling, _ := j.rule(policy.Use{Tool: "Read", Path: path}, fallback)
		readable := ruling.Verdict == policy.Allow
		if room := maxContextBytes - out.Len(); exists && readable && room > 0 {
			fmt.Fprintf(&out, "<file path=%q>\n%s\n</file>\n", name, textStart(path, room))
		} else {
			fmt.Fprintf(&out, "<file path=%q/>\n", name)
		}
	}
	return strings.TrimSuffix(out.String(), "\n")
}

// textStart returns the first bytes of a text file, and says so if it goes on.
func textStart(path string, limit int) string {
	file, err := os.Open(path)
	if err != nil {
		return "[cannot be read]"
	}
	defer file.Close()

	data, _ := io.ReadAll(io.LimitReader(file, int64(limit)+1))
	switch {
	case bytes.IndexByte(data, 0) >= 0:
		return "[not text]"
	case len(data) > limit:
		return strings.ToValidUTF8(string(data[:limit]), "") + "\n[cut here; read the file for the rest]"
	}
	return strings.TrimSuffix(string(data), "\n")
}
