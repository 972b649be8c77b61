package host

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"

	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/internal/format/plain"
	"github.com/skillgate/skillgate/internal/platform/paths"
	"github.com/skillgate/skillgate/internal/platform/stamp"
	"github.com/skillgate/skillgate/internal/platform/store"
)

// Ignores are the lines of files like .gitignore, which name what a host's
// model may not read. The last that matches decides.
type Ignores []ignore

type ignore struct {
	pattern gitignore.Pattern
	ruling  policy.Ruling
}

// Ignores reads such files, the weakest first.
func (r *Reader) Ignores(files ...string) Ignores {
	var all Ignores
	for _, path := range files {
		r.stamps = append(r.stamps, stamp.Take(path))
		data, _ := store.ReadFile(path, maxSettings) // most are absent
		for i, line := range strings.Split(string(plain.Decode(data)), "\n") {
			line = strings.TrimSpace(line)
			if line != "" && !strings.HasPrefix(line, "#") {
				all = append(all, ignore{gitignore.ParsePattern(line, nil), policy.Ruling{Verdict: policy.Deny, Rule: line, File: path, Line: i + 1}})
			}
		}
	}
	return all
}

// Judge denies a use of Read on a file that is ignored, and has no say in any other.
func (all Ignores) Judge(use policy.Use) policy.Ruling {
	if use.Tool != "Read" || len(all) == 0 {
		return policy.Ruling{}
	}
	file := paths.Resolve(use.Dir, use.Path)
	for _, line := range slices.Backward(all) {
		rel, inside := paths.Under(paths.Resolve("", filepath.Dir(line.ruling.File)), file)
		if !inside {
			continue
		}
		switch line.pattern.Match(strings.Split(rel, "/"), false) {
		case gitignore.Exclude:
			return line.ruling
		case gitignore.Include:
			return policy.Ruling{}
		}
	}
	return policy.Ruling{}
}
