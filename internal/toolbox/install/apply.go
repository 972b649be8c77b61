package install

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/format/skillfile"
	"github.com/skillgate/skillgate/internal/platform/parallel"
	"github.com/skillgate/skillgate/internal/platform/store"
)

// Apply makes the plan's changes. Every new version is written aside first and
// then takes the old one's place whole, so stopping at any moment leaves each skill as one or the other.
func (p *Plan) Apply(ctx context.Context) error {
	stage := staging{p.target}
	unlock, err := stage.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()

	// Another skillgate may have changed the lock file while the user was reading.
	pins, err := readLock(p.target)
	if err != nil {
		return err
	}
	if err := p.prepare(ctx, stage); err != nil {
		return errors.Join(err, stage.clear())
	}
	if err := p.applyServers(ctx); err != nil {
		return errors.Join(err, stage.clear())
	}
	for _, c := range p.Changes {
		err = stage.commit(c)
		if err != nil {
			break
		}
		if c.Action == Removed {
			delete(pins, c.Name)
			continue
		}
		pins[c.Name] = c.pin
		writeReceipt(c.new, c.pin.Executable)
		noteInstalledIn(filepath.Join(p.target, c.Name), c.new)
	}
	return errors.Join(err, writeLock(p.target, pins), stage.clear())
}

func (p *Plan) prepare(ctx context.Context, stage staging) error {
	for _, area := range []string{incoming, displaced} {
		if err := os.MkdirAll(stage.path(area, ""), 0o777); err != nil {
			return err
		}
	}
	faults := parallel.Map(p.Changes, func(c Change) error {
		if ctx.Err() != nil {
			return nil
		}
		if err := c.new.writeTo(stage.path(incoming, c.Name)); err != nil {
			return err
		}
		now, err := installed(filepath.Join(p.target, c.Name))
		if err == nil && !maps.Equal(now.digests(), c.old.digests()) {
			return errChangedMeanwhile(c.Name)
		}
		return err
	})
	return cmp.Or(context.Cause(ctx), errors.Join(faults...))
}

func errChangedMeanwhile(what string) error {
	return fmt.Errorf("%s changed in the meantime, so nothing was done; run the command again", what)
}

// staging is the folder in a target where skills wait on their way in and out.
type staging struct{ target string }

// Its areas.
const (
	incoming  = "new" // new versions and discarded ones, which can be deleted at any time
	displaced = "old" // skills moved aside for one that may not have arrived
)

func (s staging) path(area, name string) string {
	return filepath.Join(s.target, skillfile.Staging, area, name)
}

// lock makes the staging folder this process's own, and clears what an interrupted one left there.
func (s staging) lock(ctx context.Context) (unlock func(), err error) {
	unlock, err = store.Lock(ctx, filepath.Join(config.StateDir(), "installs", fmt.Sprintf("%x", sha256.Sum256([]byte(s.target)))))
	if err != nil {
		return nil, err
	}
	if err := s.clear(); err != nil {
		unlock()
		return nil, err
	}
	return unlock, nil
}

func (s staging) commit(c Change) error {
	live := filepath.Join(s.target, c.Name)
	staged := s.path(incoming, c.Name)
	switch {
	case c.Action == Removed && !exists(live):
		return nil
	case c.Action == Removed:
		return os.Rename(live, staged)
	case !exists(live):
		return os.Rename(staged, live)
	case exchange(staged, live) == nil:
		return nil
	}
	// This file system cannot exchange folders. If the second step never comes, clear undoes the first.
	if err := os.Rename(live, s.path(displaced, c.Name)); err != nil {
		return err
	}
	return os.Rename(staged, live)
}

// clear puts back any skill whose replacement did not arrive, and deletes the rest.
func (s staging) clear() error {
	root, err := os.OpenRoot(s.target) // so that a link in the staging folder leads nowhere else
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer root.Close()
	area := skillfile.Staging + "/" + displaced
	entries, _ := fs.ReadDir(root.FS(), area) // usually there is none
	for _, entry := range entries {
		if !exists(filepath.Join(s.target, entry.Name())) {
			if err := root.Rename(area+"/"+entry.Name(), entry.Name()); err != nil {
				return err
			}
		}
	}
	return root.RemoveAll(skillfile.Staging)
}
