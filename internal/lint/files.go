package lint

import (
	"io"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/skillgate/skillgate/internal/shell"
	"github.com/skillgate/skillgate/internal/skillfile"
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
		for rest := line; strings.Contains(rest, "]("); {
			before, _, _, after := skillfile.CutSpan(rest)
			for _, tail := range strings.Split(before, "](")[1:] {
				target := tail[:max(strings.IndexAny(tail, ") "), 0)]
				link, err := url.Parse(target)
				if err == nil && link.Scheme+link.Host == "" && path.Ext(link.Path) != "" && !path.IsAbs(link.Path) && !strings.ContainsAny(target, "${<*~") {
					add(link.Path, offset, true)
				}
			}
			rest = after
		}
		offset += len(line)
	}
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

// checkReferences reports missing files. Those of one missing folder are one problem.
func (f *file) checkReferences() {
	dir := filepath.Dir(f.path)
	var groups [][]reference
	absent := map[string]int{} // the group of each missing folder
	for _, ref := range f.references() {
		folder, _, nested := strings.Cut(ref.name, "/")
		group, known := absent[folder]
		switch {
		case !known && exists(dir, ref.name), !ref.certain && inProject(dir, ref.name):
		case known:
			groups[group] = append(groups[group], ref)
		default:
			if nested && !exists(dir, folder) {
				absent[folder] = len(groups)
			}
			groups = append(groups, []reference{ref})
		}
	}
	for _, group := range groups[:min(len(groups), maxPerRule)] {
		var names []string
		for _, ref := range group {
			names = append(names, ref.name)
		}
		f.warnf("missing-file", f.lineAt(group[0].offset), "the skill's folder lacks %s; add what is missing, or correct the path", few(names))
	}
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

// checkScripts looks for files in scripts/ that are written to be run, and cannot be.
func (f *file) checkScripts() {
	if f.skill.Dir == "" || runtime.GOOS == "windows" {
		return
	}
	_ = filepath.WalkDir(filepath.Join(f.skill.Dir, "scripts"), func(script string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil // most skills have no scripts
		}
		if skillfile.IsIgnored(entry.Name()) && entry.IsDir() {
			return fs.SkipDir
		}
		if info, err := entry.Info(); err == nil && info.Mode().IsRegular() && info.Mode()&0o100 == 0 {
			f.checkScript(script, filepath.ToSlash(script[len(f.skill.Dir)+1:]))
		}
		return nil
	})
}

func (f *file) checkScript(script, name string) {
	line := f.lineAt(max(strings.Index(f.doc.Body, name), 0))
	if hasShebang(script) {
		f.warnf("script", line, "%s is not executable; run chmod +x on it", name).mode = script
	} else if strings.Contains(f.doc.Body, "\n./"+name) || strings.Contains(f.doc.Body, "`./"+name) || strings.HasSuffix(name, ".sh") && strings.Contains(f.doc.Body, "./"+name) {
		f.warnf("script", line, "%s is not executable; start it with a #! line, and run chmod +x on it", name)
	}
}

func hasShebang(path string) bool {
	script, err := os.Open(path)
	if err != nil {
		return false
	}
	defer script.Close()
	var start [2]byte
	_, err = io.ReadFull(script, start[:])
	return err == nil && string(start[:]) == "#!"
}
