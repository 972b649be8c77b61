package install

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/skillgate/skillgate/internal/format/skillfile"
	"github.com/skillgate/skillgate/internal/platform/store"
)

// A lock file has the first version for as long as it can, so that teammates need not upgrade together.
const (
	firstVersion  = 1
	pluginVersion = 2
)

const maxLockSize = 256 << 20

type lockFile struct {
	Version int            `json:"version"`
	Skills  map[string]pin `json:"skills"` // by the name of the folder
}

// A version is a source as it was at one time.
type version struct {
	Source
	Commit string `json:"commit,omitempty"`
}

// A pin says where one skill or plugin came from, and exactly what was installed.
type pin struct {
	version
	Plugin     *pluginPin        `json:"plugin,omitempty"`
	Files      map[string]string `json:"files"` // their digests
	Executable []string          `json:"executable,omitempty"`
}

type pluginPin struct {
	Name        string   `json:"name"`
	Marketplace *version `json:"marketplace,omitempty"`
	// Servers are the entries as they were added to the configuration, to tell the user's edits by.
	Servers map[string]json.RawMessage `json:"servers,omitempty"`
}

func (p pin) servers() map[string]json.RawMessage {
	if p.Plugin == nil {
		return nil
	}
	return p.Plugin.Servers
}

// identity is the same for every version of one skill or plugin.
func (p pin) identity() string {
	if p.Plugin == nil {
		return path.Join(p.repository(), p.Path)
	}
	top := cmp.Or(p.Plugin.Marketplace, &p.version)
	return top.repository() + " " + p.Plugin.Name
}

// withSources returns the pin with each of its sources changed.
func (p pin) withSources(change func(Source) Source) pin {
	p.Source = change(p.Source)
	if p.Plugin != nil && p.Plugin.Marketplace != nil {
		listed := *p.Plugin
		listed.Marketplace = &version{change(listed.Marketplace.Source), listed.Marketplace.Commit}
		p.Plugin = &listed
	}
	return p
}

// LockPath returns the lock file of a skills folder. It is beside the folder, so that the folder can stay out of version control.
func LockPath(target string) string { return target + ".lock.json" }

// readLock returns the pins of a skills folder. A lock file comes with a project, so none of it is taken on trust.
func readLock(target string) (map[string]pin, error) {
	path := LockPath(target)
	data, err := store.ReadFile(path, maxLockSize)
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
	case lock.Version > pluginVersion:
		return nil, fmt.Errorf("%s has format %d, which needs a newer skillgate", path, lock.Version)
	case fault != nil:
		return nil, fmt.Errorf("%s:%d: %s; repair it, or restore it from version control", path, fault.Line, fault.Message)
	case lock.Version < firstVersion || lock.Skills == nil:
		return nil, fmt.Errorf(`%s is not a lock file: it lacks "version" or "skills"`, path)
	}
	for name, p := range lock.Skills {
		if err := p.validate(name); err != nil {
			return nil, fmt.Errorf("%s: skill %q: %w", path, name, err)
		}
		lock.Skills[name] = p.withSources(func(s Source) Source {
			if s.Folder != "" && !filepath.IsAbs(s.Folder) {
				s.Folder = filepath.Join(filepath.Dir(path), s.Folder)
			}
			return s
		})
	}
	return lock.Skills, nil
}

func (p pin) validate(name string) error {
	switch {
	case name == "" || name != folderName(name):
		return errors.New("that cannot be the name of its folder")
	case len(p.Files) == 0:
		return errors.New("it lists no files")
	case p.Plugin != nil && p.Plugin.Marketplace != nil:
		return errors.Join(p.version.validate(), p.Plugin.Marketplace.validate())
	}
	return p.version.validate()
}

func (v version) validate() error {
	if !isHex(v.Commit) && (v.URL != "" || v.Commit != "") {
		return errors.New("it is not pinned to a commit")
	}
	return v.Source.validate()
}

func writeLock(target string, pins map[string]pin) error {
	path := LockPath(target)
	lock := lockFile{firstVersion, make(map[string]pin, len(pins))}
	for name, p := range pins {
		if p.Plugin != nil {
			lock.Version = pluginVersion
		}
		lock.Skills[name] = p.withSources(func(s Source) Source {
			// A folder in the project is found wherever the project is cloned.
			if rel, err := filepath.Rel(filepath.Dir(path), s.Folder); err == nil && !strings.HasPrefix(filepath.ToSlash(rel), "../../") {
				s.Folder = filepath.ToSlash(rel)
			}
			return s.public()
		})
	}
	data, err := json.MarshalIndent(lock, "", "  ")
	if err != nil {
		return err
	}
	data = append(data, '\n')
	// Git may have given the file other line ends, and would take ours for an edit.
	if old, _ := os.ReadFile(path); bytes.Contains(old, []byte("\r\n")) {
		data = bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n"))
	}
	return store.WriteFile(path, data, 0o644)
}
