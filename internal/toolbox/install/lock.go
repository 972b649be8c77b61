package install

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/skillgate/skillgate/internal/format/skillfile"
	"github.com/skillgate/skillgate/internal/platform/store"
)

const lockVersion = 1

type lockFile struct {
	Version int            `json:"version"`
	Skills  map[string]pin `json:"skills"` // by the name of the folder
}

// A pin says where one skill came from, and exactly what was installed.
type pin struct {
	Source
	Commit string            `json:"commit,omitempty"`
	Files  map[string]string `json:"files"` // their digests
}

// LockPath returns the lock file of a skills folder. It is beside the folder, so that the folder can stay out of version control.
func LockPath(target string) string { return target + ".lock.json" }

// readLock returns the pins of a skills folder. A lock file comes with a project, so none of it is taken on trust.
func readLock(target string) (map[string]pin, error) {
	path := LockPath(target)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) && exists(path) {
		return nil, fmt.Errorf("%s is a link that leads nowhere; delete it", path)
	} else if errors.Is(err, fs.ErrNotExist) {
		return map[string]pin{}, nil
	} else if err != nil {
		return nil, err
	}
	lock := lockFile{Skills: map[string]pin{}}
	_, fault := skillfile.DecodeJSON(data, &lock)
	switch {
	case lock.Version > lockVersion:
		return nil, fmt.Errorf("%s has format %d, which needs a newer skillgate", path, lock.Version)
	case fault != nil:
		return nil, fmt.Errorf("%s:%d: %s; repair it, or restore it from version control", path, fault.Line, fault.Message)
	case lock.Version < 1 || lock.Skills == nil:
		return nil, fmt.Errorf(`%s is not a lock file: it lacks "version" or "skills"`, path)
	}
	for name, p := range lock.Skills {
		if err := p.validate(name); err != nil {
			return nil, fmt.Errorf("%s: skill %q: %w", path, name, err)
		}
		if p.Folder != "" && !filepath.IsAbs(p.Folder) {
			p.Folder = filepath.Join(filepath.Dir(path), p.Folder)
			lock.Skills[name] = p
		}
	}
	return lock.Skills, nil
}

func (p pin) validate(name string) error {
	switch {
	case name == "" || name != folderName(name):
		return errors.New("that cannot be the name of its folder")
	case !isHex(p.Commit) && (p.URL != "" || p.Commit != ""):
		return errors.New("it is not pinned to a commit")
	case len(p.Files) == 0:
		return errors.New("it lists no files")
	}
	return p.Source.validate()
}

func writeLock(target string, pins map[string]pin) error {
	path := LockPath(target)
	lock := lockFile{lockVersion, make(map[string]pin, len(pins))}
	for name, p := range pins {
		p.Source = p.public()
		// A folder in the project is found wherever the project is cloned.
		if rel, err := filepath.Rel(filepath.Dir(path), p.Folder); err == nil && !strings.HasPrefix(filepath.ToSlash(rel), "../../") {
			p.Folder = filepath.ToSlash(rel)
		}
		lock.Skills[name] = p
	}
	data, err := json.MarshalIndent(lock, "", "  ")
	if err != nil {
		return err
	}
	return store.WriteFile(path, append(data, '\n'), 0o644)
}
