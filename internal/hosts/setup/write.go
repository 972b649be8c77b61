package setup

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/format/edit"
)

// A write is a step with the content that it gives the file.
type write struct {
	step
	before  []byte // the content that it was planned on
	content []byte // nil removes the file
	private bool   // it gains a secret, so others may no longer read it
	// redo returns the content anew, for a file that is no longer as it was planned on.
	redo func(current []byte) ([]byte, error)
}

func (p *Planner) writeOf(hostName string, f *File) write {
	s := step{Host: hostName, Path: f.Path, FollowsRules: true, Changes: f.Changes(), Whole: f.whole}
	if p.Sharing {
		s.Shared = p.Root
	}
	for path := f.Path; !f.Exists() && !Exists(path); path = filepath.Dir(path) {
		s.Created = path
	}
	content := f.content()
	s.Result = digest(content)
	return write{step: s, before: f.before, content: content, redo: s.redo}
}

func (s step) redo(current []byte) ([]byte, error) {
	if s.Whole != nil {
		return s.Whole.New, nil
	}
	doc, err := edit.Parse(config.Tilde(s.Path), current)
	if err != nil {
		return nil, err
	}
	if path := doc.Redo(s.Changes); path != nil {
		return nil, fmt.Errorf("%s: %q was changed while setup ran", config.Tilde(s.Path), path[len(path)-1])
	}
	return doc.Bytes(), doc.Err()
}

func (m *machine) writeAll(ctx context.Context, writes []write) error {
	for _, w := range writes {
		var err error
		if w.Shared != "" && w.Path == filepath.Join(w.Shared, config.ProjectFileName) {
			// What the user has just reviewed needs no second review to count.
			err = config.RewriteProject(ctx, w.Shared, m.hostNames(), w.before, w.content)
		} else {
			err = w.do()
		}
		if err != nil {
			return fmt.Errorf("%w; nothing is lost: run setup again, or with --undo", err)
		}
	}
	return nil
}

var errOvertaken = errors.New("another program keeps writing to it")

// do writes the file. A running host may write it too at any moment, and takes no
// lock of ours, so the edits are made again on whatever the host has written.
func (w write) do() error {
	const (
		attempts = 100
		pause    = 5 * time.Millisecond
	)
	var err error
	for range attempts {
		if err = w.attempt(); !errors.Is(err, errOvertaken) {
			break
		}
		time.Sleep(pause)
	}
	return err
}

func (w write) attempt() error {
	target := realPath(w.Path)
	seen, _ := os.Stat(target) // nil for a new file
	current, err := readFile(target)
	if err != nil {
		return err
	}
	content := w.content
	if !bytes.Equal(current, w.before) {
		content, err = w.redo(current)
	}
	switch {
	case !isUnchanged(target, seen, current): // it may have been read half written
		return fmt.Errorf("%s: %w", config.Tilde(w.Path), errOvertaken)
	case err != nil:
		return err
	case content == nil:
		return w.remove()
	}

	prepared, err := prepare(target, content, w.mode(seen))
	if err != nil {
		return err
	}
	defer os.Remove(prepared)
	if !isUnchanged(target, seen, current) {
		return fmt.Errorf("%s: %w", config.Tilde(w.Path), errOvertaken)
	}
	return os.Rename(prepared, target)
}

func (w write) mode(existing fs.FileInfo) fs.FileMode {
	switch {
	case existing != nil && !w.private:
		return existing.Mode().Perm()
	case w.Shared != "":
		return 0o644
	}
	return 0o600
}

// isUnchanged compares the content, which a coarse clock cannot hide, and then
// the file's state, which leaves the least time before the file is replaced.
func isUnchanged(path string, seen fs.FileInfo, content []byte) bool {
	current, _ := readFile(path)
	if !bytes.Equal(current, content) {
		return false
	}
	now, _ := os.Stat(path)
	if now == nil || seen == nil {
		return now == seen
	}
	return os.SameFile(now, seen) && now.Size() == seen.Size() && now.ModTime().Equal(seen.ModTime())
}

// prepare puts content on the disk beside target, which takes too long to come after the last look at target.
func prepare(target string, content []byte, mode fs.FileMode) (path string, err error) {
	// Whoever may read the file may enter its folder.
	if err := os.MkdirAll(filepath.Dir(target), 0o700|mode&0o044|mode&0o044>>2); err != nil {
		return "", err
	}
	f, err := os.CreateTemp(filepath.Dir(target), ".tmp-"+filepath.Base(target))
	if err != nil {
		return "", err
	}
	_, err = f.Write(content)
	if err = errors.Join(err, f.Chmod(mode), f.Sync(), f.Close()); err != nil {
		return "", errors.Join(err, os.Remove(f.Name()))
	}
	return f.Name(), nil
}

func (w write) remove() error {
	if err := os.Remove(w.Path); err != nil && Exists(w.Path) {
		return err
	}
	// The folders that setup made go too, unless something else is in them by now.
	for dir := filepath.Dir(w.Path); w.Created != "" && len(dir) >= len(w.Created); dir = filepath.Dir(dir) {
		_ = os.Remove(dir)
	}
	return nil
}
