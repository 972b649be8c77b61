package lint

import (
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/format/skillfile"
)

// checkScripts looks for files in scripts/ that are written to be run, and cannot be.
func (f *file) checkScripts() {
	if f.skill.Dir == "" || !f.hasSibling("scripts") || runtime.GOOS == "windows" {
		return
	}
	_ = filepath.WalkDir(filepath.Join(f.skill.Dir, "scripts"), func(script string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil // what cannot be read cannot be judged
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
	at, dotted := f.directUse(name)
	// What is only imported, or handed to an interpreter, works as it is.
	if at < 0 && (path.Ext(name) != ".sh" || strings.Contains(f.doc.Body, name)) {
		return
	}
	if line := f.lineAt(max(at, 0)); hasShebang(script) {
		f.warnf("script", line, "%s is not executable; run chmod +x on it", name).mode = script
	} else if dotted || path.Ext(name) == ".sh" {
		f.warnf("script", line, "%s is not executable; start it with a #! line, and run chmod +x on it", name)
	}
}

var interpreters = []string{"sh", "bash", "zsh", "source", ".", "python", "python3", "uv run", "node", "bun", "deno", "tsx", "ruby", "perl"}

// directUse returns where the body names a script to be run by itself, or -1, and whether it does so as ./name.
// If the body ever hands the script to an interpreter, other bare mentions of it are only talk.
func (f *file) directUse(name string) (at int, dotted bool) {
	at, offset, interpreted := -1, 0, false
	for {
		n := strings.Index(f.doc.Body[offset:], name)
		if n < 0 {
			break
		}
		before := f.doc.Body[:offset+n]
		offset += n + len(name)
		command := strings.TrimRight(before[:strings.LastIndexAny(before, " \n`")+1], " ")
		switch {
		case slices.ContainsFunc(interpreters, func(program string) bool { return endsInWord(command, program) }):
			interpreted = true
		case strings.HasSuffix(before, "./"):
			return len(before), true
		case at < 0:
			at = len(before)
		}
	}
	if interpreted {
		return -1, false
	}
	return at, false
}

func endsInWord(text, word string) bool {
	before, ok := strings.CutSuffix(text, word)
	return ok && (before == "" || strings.ContainsAny(before[len(before)-1:], " \n`/("))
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
