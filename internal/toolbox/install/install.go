// Package install adds, updates and removes the skills in a folder, and keeps its lock file.
//
// Each job has two steps. [Plan.Add], [Plan.Restore], [Plan.Update] and
// [Plan.Remove] work out changes for the user to look at, and [Plan.Apply]
// makes them. Nothing from a source is ever run.
package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A Plan is a set of changes to one skills folder. Close it when done.
type Plan struct {
	Changes []Change
	Notes   []string // what was left out, and why
	Failed  []error  // skills that could not be planned for; the rest go ahead

	target    string
	force     bool
	pins      map[string]pin
	scratch   string
	checkouts map[[2]string]fetched
}

type fetched struct {
	checkout
	err error
}

// NewPlan starts a plan for the skills folder at the absolute path target. Only with force does it discard local edits.
func NewPlan(ctx context.Context, target string, force bool) (*Plan, error) {
	unlock, err := staging{target}.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	pins, err := readLock(target)
	if err != nil {
		return nil, err
	}
	scratch, err := os.MkdirTemp("", "skillgate-")
	return &Plan{target: target, force: force, pins: pins, scratch: scratch, checkouts: map[[2]string]fetched{}}, err
}

// Close deletes what was downloaded.
func (p *Plan) Close() error { return os.RemoveAll(p.scratch) }

// Add plans to install the skills in a source: all of them, or those named.
func (p *Plan) Add(ctx context.Context, source Source, only []string) error {
	from, err := p.open(ctx, source, source.Ref)
	if err != nil {
		return err
	}
	skills, err := p.offered(from, source, only)
	if err != nil {
		return err
	}
	taken := map[string]bool{}
	for _, s := range skills {
		name := cmp.Or(folderName(s.Name), folderName(s.Alias), "skill")
		source.Path = from.relative(cmp.Or(s.Dir, s.Path))
		old, pinned := p.pins[name]
		switch {
		case taken[name]:
			p.fail(s.Name, fmt.Errorf("another skill in the source also needs the folder %s", name))
		case exists(filepath.Join(p.target, name+".md")):
			p.fail(name, fmt.Errorf("your %s.md has the same name; rename or remove it first", name))
		case pinned && !p.force && !old.sameOrigin(source):
			p.fail(name, fmt.Errorf("it is already installed from %s; pass --force to replace it", old.Source))
		default:
			p.fail(name, p.take(ctx, name, source, from))
		}
		taken[name] = true
	}
	return nil
}

func (s Source) sameOrigin(other Source) bool {
	repository := func(s Source) string { return strings.TrimSuffix(s.public().URL, ".git") + s.Folder }
	return filepath.Join(repository(s), s.Path) == filepath.Join(repository(other), other.Path)
}

// Restore plans to make the folder hold what the lock file pins.
func (p *Plan) Restore(ctx context.Context) error {
	if len(p.pins) == 0 {
		return fmt.Errorf("there is nothing to restore, as %s lists no skills; name a source to add", LockPath(p.target))
	}
	for _, name := range slices.Sorted(maps.Keys(p.pins)) {
		p.fail(name, p.restore(ctx, name))
	}
	return ctx.Err()
}

func (p *Plan) restore(ctx context.Context, name string) error {
	pinned := p.pins[name]
	c, err := p.change(name)
	if err != nil || c.old != nil && len(c.Discards) == 0 {
		return err
	}
	if c.old != nil && !p.force {
		return c.refusal()
	}
	from, err := p.open(ctx, pinned.Source, pinned.Commit)
	if err != nil {
		return err
	}
	if err := p.read(&c, pinned.Source, from); err != nil {
		return err
	}
	if changed := differences(pinned.Files, c.pin.Files); len(changed) > 0 {
		return fmt.Errorf("%s does not hold what the lock file pins (%s); run skillgate update to see and accept the difference", pinned.Source, listed(changed))
	}
	return p.propose(c)
}

// Update plans to bring the named skills, or all, up to date with the branch, tag or folder that they came from.
func (p *Plan) Update(ctx context.Context, names []string) error {
	if len(p.pins) == 0 {
		p.Notes = append(p.Notes, LockPath(p.target)+" lists no skills.")
	}
	if len(names) == 0 {
		names = slices.Sorted(maps.Keys(p.pins))
	}
	for _, name := range folderNames(names) {
		pinned, ok := p.pins[name]
		if !ok {
			return p.unknown(name)
		}
		from, err := p.open(ctx, pinned.Source, pinned.Ref)
		if err == nil {
			err = p.take(ctx, name, pinned.Source, from)
		}
		p.fail(name, err)
	}
	return ctx.Err()
}

// Remove plans to delete the named skills.
func (p *Plan) Remove(names []string) error {
	for _, typed := range names {
		name := p.entryOf(typed)
		if name == "" {
			return p.unknown(typed)
		}
		c, err := p.change(name)
		if err == nil {
			c.Action = Removed
			err = p.propose(c)
		}
		p.fail(name, err)
	}
	return nil
}

// entryOf returns the folder or file in the target that a name stands for, or "".
func (p *Plan) entryOf(name string) string {
	if !filepath.IsLocal(name) || name == "." {
		return ""
	}
	for _, entry := range []string{name, name + ".md"} {
		if name == filepath.Base(name) && exists(filepath.Join(p.target, entry)) {
			return entry
		}
	}
	if _, pinned := p.pins[folderName(name)]; pinned {
		return folderName(name)
	}
	return ""
}

func folderNames(names []string) []string {
	folders := make([]string, len(names))
	for i, name := range names {
		folders[i] = cmp.Or(folderName(name), name)
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}

func (p *Plan) unknown(name string) error {
	return fmt.Errorf("%s is not installed in %s, which has %s", name, p.target, cmp.Or(listed(slices.Sorted(maps.Keys(p.pins))), "no installed skills"))
}

func (p *Plan) fail(name string, err error) {
	if err != nil {
		p.Failed = append(p.Failed, fmt.Errorf("%s: %w", name, err))
	}
}

// open returns a source's files at a revision, fetching each at most once. A folder without one is read in place.
func (p *Plan) open(ctx context.Context, s Source, revision string) (checkout, error) {
	key := [2]string{s.URL + s.Folder, revision}
	f, ok := p.checkouts[key]
	if !ok {
		if s.URL == "" && revision == "" {
			f.dir, f.err = filepath.EvalSymlinks(s.Folder)
		} else {
			f.checkout, f.err = fetch(ctx, filepath.Join(p.scratch, fmt.Sprint(len(p.checkouts))), key[0], revision)
		}
		if f.err != nil && !errors.Is(f.err, context.Canceled) {
			f.err = fmt.Errorf("cannot get %s: %w", Source{URL: key[0], Ref: revision}, f.err)
		}
		p.checkouts[key] = f
	}
	return f.checkout, f.err
}

// listed joins the first few names.
func listed(names []string) string {
	const most = 8
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
