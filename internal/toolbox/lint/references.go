package lint

import (
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/skillgate/skillgate/internal/format/shell"
	"github.com/skillgate/skillgate/internal/format/skillfile"
)

// A reference is a place where the body names a file relative to the skill's folder.
type reference struct {
	name   string
	offset int
	// certain is false for a bare path, which may as well be the project's.
	certain bool
}

// references returns the first mention of each file.
func (f *file) references() (found []reference) {
	seen := map[string]bool{}
	add := func(name string, offset int, certain bool) {
		if name = path.Clean(name); !seen[name] {
			seen[name] = true
			found = append(found, reference{name, offset, certain})
		}
	}
	if !strings.Contains(f.doc.Body, "/") && !strings.Contains(f.doc.Body, "](") {
		return nil
	}
	for block := range skillfile.Blocks(f.doc.Body) {
		if !block.Code {
			linksIn(block, add)
		}
		if !block.Code || block.Language == "" || shell.ForLanguage(block.Language) != nil {
			pathsIn(block, add)
		}
	}
	return found
}

// linksIn finds the targets of [links](to/files).
func linksIn(block skillfile.Block, add func(name string, offset int, certain bool)) {
	offset := block.Offset
	for line := range strings.Lines(block.Text) {
		for rest, hasLink := line, strings.Contains(line, "]("); hasLink && rest != ""; {
			before, _, _, after := skillfile.CutSpan(rest)
			for _, tail, ok := strings.Cut(before, "]("); ok; _, tail, ok = strings.Cut(tail, "](") {
				if name := linkedFile(tail[:max(strings.IndexAny(tail, ") ]"), 0)]); name != "" {
					add(name, offset, true)
				}
			}
			rest = after
		}
		offset += len(line)
	}
}

// linkedFile returns the relative file that a link leads to, or "" for an address or a pattern.
func linkedFile(target string) string {
	link, err := url.Parse(target)
	if err != nil || link.Scheme+link.Host != "" || path.Ext(link.Path) == "" || path.IsAbs(link.Path) || strings.ContainsAny(target, "${<*~") {
		return ""
	}
	return link.Path
}

// pathsIn finds scripts/… and the like, and paths after a variable for the skill's folder.
func pathsIn(block skillfile.Block, add func(name string, offset int, certain bool)) {
	text := block.Text
	for i := 0; ; {
		slash := strings.IndexByte(text[i:], '/')
		if slash < 0 {
			return
		}
		slash += i
		start := slash
		for start > 0 && (text[start-1] == '.' || 'a' <= text[start-1] && text[start-1] <= 'z') {
			start--
		}
		name, certain := skillfile.ResourceAt(text, start), false
		if strings.HasSuffix(text[:slash], "{baseDir}") || strings.HasSuffix(text[:slash], "${CLAUDE_SKILL_DIR}") {
			start = slash + 1
			name, certain = skillfile.PathAt(text[start:]), true
		}
		i = max(slash+1, start+len(name))
		isPattern := i < len(text) && strings.IndexByte("*<{[$", text[i]) >= 0
		// A bare ./script in a command is as likely to be in a folder that the reader has changed to.
		if path.Ext(name) != "" && !isPattern && (certain || isResource(name)) {
			add(name, block.Offset+start, certain)
		}
	}
}

func isResource(name string) bool {
	folder, _, _ := strings.Cut(path.Clean(name), "/")
	return folder == "scripts" || folder == "references" || folder == "assets"
}

// checkReferences reports missing files. Those of one missing folder are one problem, and so are those outside the skill.
func (f *file) checkReferences() {
	dir := filepath.Dir(f.path)
	var groups [][]reference
	groupOf := map[string]int{}
	inRepository := sync.OnceValue(f.worksInRepository)
	for _, ref := range f.references() {
		folder, _, _ := strings.Cut(ref.name, "/")
		hasFolder := f.hasSibling(folder)
		if (hasFolder || folder == "..") && exists(dir, ref.name) {
			continue
		}
		// A skill without a scripts/ of its own that names a path deep in one means some repository's.
		if !ref.certain && (!hasFolder && (strings.Count(ref.name, "/") > 1 || inRepository()) || inProject(dir, ref.name)) {
			continue
		}
		if i, ok := groupOf[folder]; ok && !hasFolder {
			groups[i] = append(groups[i], ref)
		} else if len(groups) < maxPerRule {
			groupOf[folder], groups = len(groups), append(groups, []reference{ref})
		}
	}
	for _, group := range groups {
		var names []string
		for _, ref := range group {
			names = append(names, ref.name)
		}
		f.warnf("missing-file", f.lineAt(group[0].offset), "cannot find %s from the skill's folder; add what is missing, or correct the path", few(names))
	}
}

// worksInRepository reports whether the instructions take the model into some repository, whose scripts/ they may then mean.
func (f *file) worksInRepository() bool {
	return slices.ContainsFunc([]string{"git clone", "\ncd ", " repo ", " repo.", " repository", " checkout"},
		func(cue string) bool { return strings.Contains(f.doc.Body, cue) })
}

// maxPerRule keeps one damaged file from burying the rest of a report.
const maxPerRule = 20

func exists(dir, name string) bool {
	_, err := os.Stat(filepath.Join(dir, name))
	return err == nil
}

// inProject reports whether a file is in the project that holds the skill, which is where commands run.
func inProject(dir, name string) bool {
	for at := dir; at != filepath.Dir(at); at = filepath.Dir(at) {
		if filepath.Base(at) == "skills" && strings.HasPrefix(filepath.Base(filepath.Dir(at)), ".") {
			return exists(filepath.Dir(filepath.Dir(at)), name)
		}
	}
	return false
}
