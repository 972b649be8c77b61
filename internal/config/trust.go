package config

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/internal/format/plain"
	"github.com/skillgate/skillgate/internal/platform/paths"
	"github.com/skillgate/skillgate/internal/platform/store"
)

// Trust is the user's standing decision about a project. Only a trusted
// project's configuration counts, and only its skills can pre-approve tools.
type Trust struct {
	Dir     string // the folder of File, or else the repository root
	File    string // the project's configuration, if it has one
	Trusted bool
	Changed bool // it was trusted with another configuration

	content   []byte // as it was digested, so that a later edit is never what is read
	lastRules policy.Rules
}

// A trustedProject is what is remembered of a project.
type trustedProject struct {
	Digest string       `json:"digest"`
	Rules  policy.Rules `json:"rules"`
}

func trustRecord() store.Record[map[string]trustedProject] {
	return store.Record[map[string]trustedProject]{Path: filepath.Join(StateDir(), "trust.json"), Version: 1}
}

// TrustOf returns the trust in the project that holds dir, an absolute path.
func TrustOf(dir string) (Trust, error) {
	var t Trust
	for _, t.Dir = range ProjectDirs(dir) {
		path := filepath.Join(t.Dir, ProjectFileName)
		content, err := store.ReadFile(path, maxFileSize)
		if err == nil {
			t.File, t.content = path, content
			break
		} else if !errors.Is(err, fs.ErrNotExist) {
			return t, err
		}
	}

	projects, err := trustRecord().Read()
	if known, ok := projects[t.key()]; ok {
		t.Trusted = known.Digest == t.digest()
		t.Changed, t.lastRules = !t.Trusted, known.Rules
	}
	return t, err
}

// key is the same by whichever link the project was entered.
func (t Trust) key() string { return paths.Resolve("", t.Dir) }

func (t Trust) digest() string { return fmt.Sprintf("sha256:%x", sha256.Sum256(t.content)) }

// Text returns the project's configuration as it was read.
func (t Trust) Text() string { return string(plain.Decode(t.content)) }

// Grant trusts the project with the configuration that t was read with.
func (t Trust) Grant(ctx context.Context) error {
	c := &Config{Dir: t.Dir, Servers: map[string]Server{}}
	if err := c.merge(t.File, t.content, place{files: t.Dir, servers: t.Dir}); err != nil {
		return err
	}
	c.Permissions.Allow = nil
	return trustRecord().Update(ctx, func(projects *map[string]trustedProject) error {
		if *projects == nil {
			*projects = map[string]trustedProject{}
		}
		(*projects)[t.key()] = trustedProject{t.digest(), c.Permissions}
		return nil
	})
}

// Revoke forgets the project.
func (t Trust) Revoke(ctx context.Context) error {
	return trustRecord().Update(ctx, func(projects *map[string]trustedProject) error {
		delete(*projects, t.key())
		return nil
	})
}
