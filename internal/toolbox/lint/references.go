package lint

import (
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/skillgate/skillgate/internal/format/shell"
	"github.com/skillgate/skillgate/internal/format/skillfile"
	"github.com/skillgate/skillgate/internal/platform/paths"
)

// A reference is a place where the body names a file relative to the skill's folder.
type reference struct {
	name   string
	offset int
	form   form
}

// A form is the way in which a file is named.
type form uint8

const (
	certain   form = iota // a link, or a path from the skill's folder
	inCommand             // a bare path, which may as well be the project's
	inProse               // the same, and it may be mere talk
)

// references returns every mention of a file.
func (f *file) references() (found []reference) {
	add := func(name string, offset int, form form) {
		found = append(found, reference{path.Clean(name), offset, form})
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
func linksIn(block skillfile.Block, add func(name string, offset int, form form)) {
	offset := block.Offset
	for line := range strings.Lines(block.Text) {
		for rest, hasLink := line, strings.Contains(line, "]("); hasLink && rest != ""; {
			before, _, _, after := skillfile.CutSpan(rest)
			for _, tail, ok := strings.Cut(before, "]("); ok; _, tail, ok = strings.Cut(tail, "](") {
				if name := linkedFile(tail[:max(strings.IndexAny(tail, ") ]"), 0)]); name != "" {
					add(name, offset, certain)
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
func pathsIn(block skillfile.Block, add func(name string, offset int, form form)) {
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
		name := skillfile.ResourceAt(text, start)
		form := inProse
		if block.Code {
			form = inCommand
		}
		if strings.HasSuffix(text[:slash], "{baseDir}") || strings.HasSuffix(text[:slash], "${CLAUDE_SKILL_DIR}") {
			start = slash + 1
			name = skillfile.PathAt(text[start:])
			form = certain
		}
		i = max(slash+1, start+len(name))
		isPattern := i < len(text) && strings.IndexByte("*<{[$", text[i]) >= 0
		// A bare ./script in a command is as likely to be in a folder that the reader has changed to.
		if path.Ext(name) != "" && !isPattern && (form == certain || isResource(name)) {
			add(name, block.Offset+start, form)
		}
	}
}

func isResource(name string) bool {
	folder, _, _ := strings.Cut(path.Clean(name), "/")
	return folder == "scripts" || folder == "references" || folder == "assets"
}

// checkReferences reports missing files. Those of one missing folder are one problem, and so are those outside the skill.
func (f *file) checkReferences() {
	var groups [][]reference
	groupOf := map[string]int{}
	settled := map[string]bool{}
	inRepository := sync.OnceValue(f.worksInRepository)
	for _, ref := range f.references() {
		if settled[ref.name] {
			continue
		}
		folder, _, _ := strings.Cut(ref.name, "/")
		hasFolder := f.hasSibling(folder)
		if (hasFolder || folder == "..") && exists(filepath.Dir(f.path), ref.name) {
			settled[ref.name] = true
			continue
		}
		// A skill without a scripts/ of its own that names a path deep in one means some repository's.
		if ref.form != certain && !hasFolder && (strings.Count(ref.name, "/") > 1 || inRepository()) || !f.needs(ref) {
			continue
		}
		settled[ref.name] = true
		if f.existsNearby(ref) {
			continue
		}
		if i, ok := groupOf[folder]; ok && !hasFolder {
			groups[i] = append(groups[i], ref)
		} else if len(groups) < maxPerRule {
			groupOf[folder] = len(groups)
			groups = append(groups, []reference{ref})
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

// maxPerRule keeps one damaged file from crowding out the rest of a report.
const maxPerRule = 20

func exists(dir, name string) bool {
	_, err := os.Stat(filepath.Join(dir, name))
	return err == nil
}

// existsNearby reports whether a file is where its reader would look next: beside the file that the
// skill's is a link to or, for a bare path, in its plugin or project, or in a skill named close by.
func (f *file) existsNearby(ref reference) bool {
	isLink := func(e fs.DirEntry) bool { return e.Name() == filepath.Base(f.path) && e.Type()&fs.ModeSymlink != 0 }
	if slices.ContainsFunc(f.siblings, isLink) && exists(filepath.Dir(paths.Resolve("", f.path)), ref.name) {
		return true
	}
	if ref.form == certain {
		return false
	}
	const levels, reach = 5, 120
	collection := filepath.Dir(filepath.Dir(f.path))
	folder, _, _ := strings.Cut(ref.name, "/")
	dir := collection
	for range levels {
		if f.folders.has(dir, folder) && exists(dir, ref.name) {
			return true
		}
		dir = filepath.Dir(dir)
	}
	around := f.doc.Body[max(0, ref.offset-reach):min(len(f.doc.Body), ref.offset+reach)]
	for word := range strings.FieldsFuncSeq(around, func(r rune) bool { return r != '-' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		if f.folders.has(collection, word) && exists(filepath.Join(collection, word), ref.name) {
			return true
		}
	}
	return false
}

// A folderCache lists each folder once in a run, since the skills of a collection have the same ones above them.
type folderCache struct{ listings sync.Map }

func (c *folderCache) has(dir, name string) bool {
	listing, ok := c.listings.Load(dir)
	if !ok {
		entries, _ := os.ReadDir(dir) // what cannot be listed has nothing
		listing, _ = c.listings.LoadOrStore(dir, entries)
	}
	entries, _ := listing.([]fs.DirEntry)
	return hasEntry(entries, name)
}

func hasEntry(sorted []fs.DirEntry, name string) bool {
	_, ok := slices.BinarySearchFunc(sorted, name, func(e fs.DirEntry, name string) int { return strings.Compare(e.Name(), name) })
	return ok
}
