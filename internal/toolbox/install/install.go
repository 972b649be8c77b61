// Package install adds, updates and removes the skills and plugins in a folder, and keeps its lock file.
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
	"strconv"
	"strings"
	"sync"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/format/plain"
	"github.com/skillgate/skillgate/internal/format/skillfile"
)

// Options say where a plan works.
type Options struct {
	Target string // the skills folder, absolute
	Force  bool   // discard local edits
	// Config loads the configuration. It is called only for a plugin with servers.
	Config func() (*config.Config, error)
	// ConfigFile takes plugins' servers, in place of the project's or the user's file.
	ConfigFile string
}

// A Plan is a set of changes to one skills folder. Close it when done.
type Plan struct {
	Changes []Change
	Notes   []string // what was left out, and why
	Failed  []error  // what could not be planned for; the rest goes ahead

	target     string
	force      bool
	pins       map[string]pin
	folderOf   map[string]string // by the identity of what is in it
	proposed   map[string]pin    // by the names of the changes
	serverFile func() (*serverFile, error)
	scratch    string
	checkouts  map[revision]fetched
	offers     map[string]*offer // by their folders
}

// A revision is a repository or folder, and a commit, branch or tag of it.
type revision struct{ location, name string }

type fetched struct {
	checkout
	err error
}

// NewPlan starts a plan.
func NewPlan(ctx context.Context, o Options) (*Plan, error) {
	unlock, err := staging{o.Target}.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	pins, err := readLock(o.Target)
	if err != nil {
		return nil, err
	}
	folderOf := map[string]string{}
	for name, pinned := range pins {
		folderOf[pinned.identity()] = name
	}
	scratch, err := os.MkdirTemp("", "skillgate-")
	return &Plan{
		target: o.Target, force: o.Force, pins: pins, folderOf: folderOf, scratch: scratch,
		proposed: map[string]pin{}, offers: map[string]*offer{}, checkouts: map[revision]fetched{},
		serverFile: sync.OnceValues(func() (*serverFile, error) { return openServerFile(o) }),
	}, err
}

// Close deletes what was downloaded.
func (p *Plan) Close() error { return os.RemoveAll(p.scratch) }

// Restore plans to make the folder hold what the lock file pins.
func (p *Plan) Restore(ctx context.Context) error {
	if len(p.pins) == 0 {
		return fmt.Errorf("there is nothing to restore, as %s lists no skills; name a source to add", LockPath(p.target))
	}
	for _, name := range slices.Sorted(maps.Keys(p.pins)) {
		p.fail(name, p.restore(ctx, name))
	}
	p.noteUnpinned()
	p.dropSatisfiedNeeds()
	return ctx.Err()
}

func (p *Plan) restore(ctx context.Context, name string) error {
	pinned := p.pins[name]
	c, err := p.change(name)
	switch {
	case err != nil:
		return err
	case len(c.Discards) > 0 && !p.force:
		return c.refusal()
	case c.asPinned && !c.modesDiffer(pinned.Executable) && p.hasServers(pinned):
		return nil
	}
	o, err := p.reopen(ctx, pinned, false)
	if err != nil {
		return err
	}
	if err := p.read(&c, o, true); err != nil {
		return err
	}
	if changed := c.new.unlike(pinned.Files); len(changed) > 0 {
		return fmt.Errorf("%s does not hold what the lock file pins (%s); run skillgate update to see and accept the difference", pinned.Source, listed(changed))
	}
	// Restoring follows the lock file, and does not rewrite it.
	c.pin.Files = pinned.Files
	c.pin.Executable = pinned.Executable
	return p.propose(c)
}

// noteUnpinned names what was installed once, and has since left the lock file.
func (p *Plan) noteUnpinned() {
	entries, _ := os.ReadDir(p.target) // it may not be there yet
	for _, entry := range entries {
		name := entry.Name()
		if _, pinned := p.pins[name]; pinned {
			continue
		}
		if c, err := p.change(name); err == nil && c.old != nil && len(c.Discards) == 0 {
			p.notef("%s is no longer in the lock file; skillgate remove %[1]s deletes it", name)
		}
	}
}

// Update plans to bring the named skills and plugins, or all, up to date with the branch, tag or folder that they came from.
func (p *Plan) Update(ctx context.Context, names []string) error {
	if len(p.pins) == 0 {
		p.notef("%s lists no skills.", LockPath(p.target))
	}
	if len(names) == 0 {
		names = slices.Sorted(maps.Keys(p.pins))
	}
	for _, name := range folderNames(names) {
		pinned, ok := p.pins[name]
		if !ok {
			return p.unknown(name)
		}
		p.fail(name, p.update(ctx, name, pinned))
	}
	p.dropSatisfiedNeeds()
	return ctx.Err()
}

func (p *Plan) update(ctx context.Context, name string, pinned pin) error {
	o, err := p.reopen(ctx, pinned, true)
	if err != nil {
		return err
	}
	if o.plugin == nil && !o.holdsSkill() {
		o.Path, err = p.follow(ctx, name, o)
		if err != nil {
			return err
		}
	}
	return p.take(ctx, name, o, false)
}

// Remove plans to delete the named skills and plugins.
func (p *Plan) Remove(names []string) error {
	for _, typed := range names {
		name := p.entryOf(typed)
		if name == "" {
			return p.unknown(typed)
		}
		p.fail(name, p.remove(name))
	}
	return nil
}

func (p *Plan) remove(name string) error {
	if p.planned(name) {
		return nil
	}
	c, err := p.change(name)
	if err != nil {
		return err
	}
	c.Action = Removed
	if err := p.planServers(&c, nil, false); err != nil {
		return err
	}
	return p.propose(c)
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

func (p *Plan) planned(name string) bool {
	_, ok := p.proposed[name]
	return ok
}

func (p *Plan) unknown(name string) error {
	_, short, _ := strings.Cut(name, ":")
	for folder, pinned := range p.pins {
		if _, has := pinned.Files["skills/"+cmp.Or(short, name)+"/"+skillfile.Name]; has && pinned.Plugin != nil {
			return fmt.Errorf("%s is part of the plugin %s; name the plugin, or put the skill in disabledSkills", name, folder)
		}
	}
	return fmt.Errorf("%s is not installed in %s, which has %s", name, p.target, cmp.Or(listed(slices.Sorted(maps.Keys(p.pins))), "no installed skills"))
}

func (p *Plan) fail(name string, err error) {
	if err != nil {
		p.Failed = append(p.Failed, fmt.Errorf("%s: %w", name, err))
	}
}

func (p *Plan) notef(format string, args ...any) {
	p.Notes = append(p.Notes, fmt.Sprintf(format, args...))
}

// open returns a source's files at a revision, fetching each at most once. A folder without one is read in place.
func (p *Plan) open(ctx context.Context, s Source, name string) (checkout, error) {
	key := revision{s.URL + s.Folder, name}
	f, ok := p.checkouts[key]
	if ok {
		return f.checkout, f.err
	}
	if s.URL == "" && name == "" {
		f.dir, f.err = filepath.EvalSymlinks(s.Folder)
	} else {
		f.checkout, f.err = fetch(ctx, filepath.Join(p.scratch, strconv.Itoa(len(p.checkouts))), key.location, name)
	}
	if f.err != nil && !errors.Is(f.err, context.Canceled) {
		f.err = fmt.Errorf("cannot get %s: %w", Source{URL: key.location, Ref: name}, f.err)
	}
	p.checkouts[key] = f
	return f.checkout, f.err
}

// listed joins the first few names.
func listed(names []string) string { return plain.Few(names, 8) }
