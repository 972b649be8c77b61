package setup

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/format/edit"
	"github.com/skillgate/skillgate/internal/platform/store"
)

// A step is what setup did to one file for one host.
type step struct {
	// Host is empty for the frame of Skillgate's own configuration, which goes with the last host.
	Host string `json:"host"`
	Path string `json:"path"`
	// Created is the outermost part of Path that did not exist: the file, or a folder above it.
	Created string        `json:"created,omitempty"`
	Changes []edit.Change `json:"changes,omitempty"`
	Whole   *replacement  `json:"whole,omitempty"`
}

type replacement struct {
	Old []byte `json:"old"`
	New []byte `json:"new"`
}

// A write is a step with the content that it gives the file.
type write struct {
	step
	content []byte // nil removes the file
	private bool   // it gains a secret, so others may no longer read it
}

func writeOf(hostName string, f *file) write {
	w := write{step: step{Host: hostName, Path: f.path, Changes: f.Changes()}, content: f.content()}
	if f.whole != nil {
		w.Whole = &replacement{f.before, f.whole}
	}
	for path := f.path; !f.exists() && !exists(path); path = filepath.Dir(path) {
		w.Created = path
	}
	return w
}

func (w write) do() error {
	if w.private && exists(w.Path) {
		if err := os.Chmod(w.Path, 0o600); err != nil {
			return err
		}
	}
	if w.content != nil {
		return store.WriteFile(w.Path, w.content, 0o600)
	}
	if err := os.Remove(w.Path); err != nil && exists(w.Path) {
		return err
	}
	// The folders that setup made go too, unless something else is in them by now.
	for dir := filepath.Dir(w.Path); w.Created != "" && len(dir) >= len(w.Created); dir = filepath.Dir(dir) {
		_ = os.Remove(dir)
	}
	return nil
}

// A journal is the record of every step that has not been undone, oldest first.
// Undoing a step that was never written, or is undone already, does nothing. So
// steps are recorded before they are written and forgotten after they are
// undone, and the process may die at any point.
type journal struct{ store.Record[[]step] }

func openJournal() *journal {
	return &journal{store.Record[[]step]{Path: filepath.Join(config.StateDir(), "setup.json"), Version: 1}}
}

// withJournal keeps other runs of setup out while do runs.
func withJournal(ctx context.Context, do func(*journal) error) error {
	unlock, err := store.Lock(ctx, filepath.Join(config.StateDir(), "setup"))
	if err != nil {
		return err
	}
	defer unlock()
	return do(openJournal())
}

func (j *journal) install(ctx context.Context, writes []write) error {
	err := j.Update(ctx, func(steps *[]step) error {
		for _, w := range writes {
			*steps = append(*steps, w.step)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return doAll(writes)
}

func doAll(writes []write) error {
	for _, w := range writes {
		if err := w.do(); err != nil {
			return fmt.Errorf("%w; nothing is lost: run setup again, or with --undo", err)
		}
	}
	return nil
}
