package lint

import (
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/skillgate/skillgate/internal/format/shell"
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
	if path.Ext(name) != "" && !skillfile.IsScript(path.Base(name)) {
		return
	}
	at := f.directUse(name)
	// What is only imported, talked of or handed to an interpreter works as it is.
	if at < 0 && (path.Ext(name) != ".sh" || strings.Contains(f.doc.Body, path.Base(name))) {
		return
	}
	line := f.lineAt(max(at, 0))
	if hasShebang(script) {
		f.warnf("script", line, "%s is not executable; run chmod +x on it", name).mode = script
	} else if at >= 0 {
		f.warnf("script", line, "%s is not executable; start it with a #! line, and run chmod +x on it", name)
	}
}

// directUse returns where the body has a script run by itself, or -1.
func (f *file) directUse(name string) int {
	if !strings.Contains(f.doc.Body, name) {
		return -1
	}
	for block := range skillfile.Blocks(f.doc.Body) {
		if block.Code && block.Language != "" && shell.ForLanguage(block.Language) == nil {
			continue
		}
		for offset := 0; ; offset += len(name) {
			n := strings.Index(block.Text[offset:], name)
			if n < 0 {
				break
			}
			offset += n
			if f.mentionAt(block.Offset+offset, len(name)).runsDirectly(name, block.Code) {
				return block.Offset + offset
			}
		}
	}
	return -1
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
