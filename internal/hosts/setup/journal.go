package setup

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/format/edit"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/platform/store"
)

// A step is what setup did to one file for one host.
type step struct {
	// Host is empty for the frame of Skillgate's own configuration, which goes with the last host.
	Host string `json:"host"`
	Path string `json:"path"`
	// Shared is the project, if the step was made for its whole team.
	Shared string `json:"shared,omitempty"`
	// Joined is set if the step only completes a team's setup, so that the user has none of their own.
	Joined bool `json:"joined,omitempty"`
	// FollowsRules is unset in the steps of the first release, which copied the host's rules.
	FollowsRules bool `json:"follows_rules,omitempty"`
	// Upgraded is set once a run has taken all of those copies back. Until then, each run tries.
	Upgraded bool `json:"upgraded,omitempty"`
	// Created is the outermost part of Path that did not exist: the file, or a folder above it.
	Created string        `json:"created,omitempty"`
	Changes []edit.Change `json:"changes,omitempty"`
	// Result is the digest of the text that the changes led to.
	Result string       `json:"result,omitempty"`
	Whole  *replacement `json:"whole,omitempty"`
}

// A replacement is the content of a whole file before and after. Where there is no file, it is nil.
type replacement struct {
	Old []byte `json:"old"`
	New []byte `json:"new"`
}

func digest(content []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(content)) }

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

func (j *journal) record(ctx context.Context, writes []write) error {
	return j.Update(ctx, func(steps *[]step) error {
		for _, w := range writes {
			*steps = append(*steps, w.step)
		}
		return nil
	})
}

// noteUpgrades records that the hosts which these writes were for are up to date.
func (j *journal) noteUpgrades(ctx context.Context, writes []write) error {
	return j.Update(ctx, func(steps *[]step) error {
		for i, s := range *steps {
			if s.isOutdated() && slices.ContainsFunc(writes, func(w write) bool { return w.Host == s.Host && w.Shared == "" }) {
				(*steps)[i].Upgraded = true
			}
		}
		return nil
	})
}

// changesTo returns what earlier runs did to a file, oldest first.
func (p *Planner) changesTo(f *File) []edit.Change {
	var changes []edit.Change
	for _, s := range p.steps {
		if s.Path == f.Path {
			changes = append(changes, s.Changes...)
		}
	}
	return changes
}

// Wrote reports whether an earlier run put a value at a path in f.
func (p *Planner) Wrote(f *File, path edit.Path) bool {
	return slices.ContainsFunc(p.changesTo(f), func(c edit.Change) bool { return c.New != nil && slices.Equal(c.Path, path) })
}

// Added returns the keys or the items that earlier runs put into the object or the list at a path in f.
func (p *Planner) Added(f *File, path edit.Path) map[string]bool {
	added := map[string]bool{}
	for _, c := range p.changesTo(f) {
		if slices.Equal(c.Path, path) {
			for _, name := range namesIn(c.New) {
				added[name] = true
			}
		}
	}
	return added
}

func namesIn(objectOrList json.RawMessage) []string {
	var names []string
	for _, member := range wire.ParseObject(objectOrList) {
		names = append(names, member.Key)
	}
	for _, item := range wire.ParseArray(objectOrList) {
		names = append(names, wire.Text(item))
	}
	return names
}

// Inherited reports whether the gateway is in the host with no record of its
// setup. Nothing tells then which settings are the user's wish, and which are setup's doing.
func (p *Planner) Inherited() bool { return p.inherited }
