package config

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/skillgate/skillgate/internal/format/plain"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/platform/paths"
	"github.com/skillgate/skillgate/internal/platform/store"
)

// Trust is the user's standing decision about a project, or about a folder in it
// that has a configuration of its own. Only a trusted configuration counts, and
// only a trusted project's skills can pre-approve tools.
type Trust struct {
	Dir        string
	File       string // the configuration in Dir, if there is one
	Unreadable error  // why File could not be read
	Trusted    bool
	// Counts is set if the configuration applies: it is trusted, or the user's
	// own commands wrote all of it, which says nothing for the project's skills.
	Counts  bool
	Changed bool // it was trusted with another configuration

	content []byte // as it was digested, so that a later edit is never what is read
	known   trustedProject
	hosts   []string // the names that a host's scope may have
}

// A trustedProject is what is remembered of a project.
type trustedProject struct {
	Digest string `json:"digest"`
	// Next is the digest of the text that a command is about to write.
	Next string `json:"next,omitempty"`
	// FileOnly is set if the user was never asked about the project's skills.
	FileOnly bool `json:"file_only,omitempty"`
	// Restrictions is the trusted configuration, cut down to what it forbade.
	Restrictions json.RawMessage `json:"restrictions,omitempty"`
	// Rules is all that the first release kept of them: the outermost scope's permissions.
	Rules json.RawMessage `json:"rules,omitempty"`
}

func (p trustedProject) restrictions() json.RawMessage {
	if p.Restrictions == nil && p.Rules != nil {
		return wire.Object{{Key: "permissions", Value: p.Rules}}.JSON()
	}
	return p.Restrictions
}

type trustedProjects map[string]trustedProject

func trustRecord() store.Record[trustedProjects] {
	return store.Record[trustedProjects]{Path: filepath.Join(StateDir(), "trust.json"), Version: 1}
}

// Trusts returns the trust in each folder, from the repository's root down to dir,
// that has a configuration or was once trusted. Without any, it is the root's.
func Trusts(dir string, hosts []string) ([]Trust, error) {
	projects, err := trustRecord().Read()
	if err != nil {
		return nil, err
	}
	dirs := ProjectDirs(dir)
	checkout := checkoutAt(dirs[len(dirs)-1])
	var trusts []Trust
	for _, dir := range slices.Backward(dirs) {
		t := projects.trustIn(dir, hosts)
		if twin, ok := checkout.inMain(dir); ok && t.known.Digest == "" {
			// What the user forbade in the main checkout holds until the worktree is trusted.
			t.known = projects[twin]
		}
		if t.File != "" || t.known.Digest != "" {
			trusts = append(trusts, t)
		}
	}
	if len(trusts) == 0 {
		trusts = append(trusts, Trust{Dir: dirs[len(dirs)-1]})
	}
	return trusts, nil
}

func (projects trustedProjects) trustIn(dir string, hosts []string) Trust {
	t := Trust{Dir: dir, hosts: hosts}
	content, err := store.ReadFile(t.path(), maxFileSize)
	if !errors.Is(err, fs.ErrNotExist) {
		t.File = t.path()
		t.content, t.Unreadable = content, err
	}
	if known, ok := projects[t.key()]; ok {
		t.known = known
		t.Counts = t.Unreadable == nil && slices.Contains([]string{known.Digest, known.Next}, t.digest())
		t.Trusted = t.Counts && !known.FileOnly
		t.Changed = !t.Counts
	}
	return t
}

func (t Trust) path() string { return filepath.Join(t.Dir, ProjectFileName) }

func (t Trust) place() place {
	return place{files: t.Dir, servers: t.Dir, projectDir: t.Dir, entry: Entry{Project: t.Dir}, inProject: true}
}

// key is the same by whichever link the project was entered.
func (t Trust) key() string { return paths.Resolve("", t.Dir) }

func (t Trust) digest() string { return fmt.Sprintf("sha256:%x", sha256.Sum256(t.content)) }

// Text returns the project's configuration as it was read.
func (t Trust) Text() string { return string(plain.Decode(t.content)) }

// Grant trusts the project with the configuration that t was read with.
func (t Trust) Grant(ctx context.Context) error {
	if t.Unreadable != nil {
		return t.Unreadable
	}
	known, err := t.remember()
	if err != nil {
		return err
	}
	return t.record(ctx, known)
}

func (t Trust) record(ctx context.Context, known trustedProject) error {
	return trustRecord().Update(ctx, func(projects *trustedProjects) error {
		if *projects == nil {
			*projects = trustedProjects{}
		}
		(*projects)[t.key()] = known
		return nil
	})
}

// RewriteProject replaces a project's configuration with the user's own edit of
// it, or with a nil after deletes it. A file that counted still counts, and so
// does the first one; an untrusted one stays untrusted.
func RewriteProject(ctx context.Context, dir string, hosts []string, before, after []byte) error {
	projects, err := trustRecord().Read()
	if err != nil {
		return err
	}
	t := projects.trustIn(dir, hosts)
	if !bytes.Equal(t.content, before) {
		return fmt.Errorf("%s changed meanwhile; try again", t.path())
	}
	t.content = after
	// A file that was deleted may have had rules, which only `skillgate trust` ends.
	isFirst := t.File == "" && !t.Changed
	if !t.Counts && !isFirst {
		return t.write()
	}

	next, err := t.remember()
	if err != nil {
		return err
	}
	next.FileOnly = !t.Trusted
	if t.Counts {
		// The record knows the new text first, so that no gateway drops the project's servers in between.
		t.known.Next = next.Digest
		if err := t.record(ctx, t.known); err != nil {
			return err
		}
	}
	if err := t.write(); err != nil {
		return err
	}
	if after == nil && next.FileOnly {
		return t.Revoke(ctx)
	}
	return t.record(ctx, next)
}

func (t Trust) write() error {
	if t.content == nil {
		return os.Remove(t.path())
	}
	return store.WriteFile(t.path(), t.content, 0o644)
}

// remember returns what to keep of a configuration, if every scope in it can be read.
func (t Trust) remember() (trustedProject, error) {
	restrictions, err := t.restrictions()
	return trustedProject{Digest: t.digest(), Restrictions: restrictions}, err
}

// completeRecord adds the restrictions of every scope to a record that lacks
// them, while the trusted text is still at hand. A failure leaves the record valid.
func (t Trust) completeRecord() {
	if t.known.Restrictions != nil {
		return
	}
	known, err := t.remember()
	if err != nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = trustRecord().Update(ctx, func(projects *trustedProjects) error {
		if (*projects)[t.key()].Digest == known.Digest {
			(*projects)[t.key()] = known
		}
		return nil
	})
}

// Revoke forgets the project.
func (t Trust) Revoke(ctx context.Context) error {
	return trustRecord().Update(ctx, func(projects *trustedProjects) error {
		delete(*projects, t.key())
		return nil
	})
}
