package config

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/internal/format/edit"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/platform/store"
)

// An Editor changes a configuration file, and keeps its comments and layout.
// Its methods take the scope to work on, which is nil for the outermost.
type Editor struct {
	doc     *edit.Doc
	path    string
	text    []byte        // as it was read
	secrets storedSecrets // to be saved with it
}

// OpenFile reads a configuration file as it is typed. A missing one is empty.
// Only [Config.Edit] saves changes.
func OpenFile(path string) (*Editor, error) {
	text, err := store.ReadFile(path, maxFileSize)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	doc, err := edit.Parse(path, text)
	if err == nil {
		doc.RemoveLineComments() // left behind, one would seem to describe a neighbour
	}
	return &Editor{doc: doc, path: path, text: text, secrets: storedSecrets{}}, err
}

// ProjectFile returns the project's nearest configuration, or where its first one goes.
func (c *Config) ProjectFile() string {
	if c.Trust.File == "" && !c.Trust.Trusted {
		return filepath.Join(c.Project, ProjectFileName)
	}
	return c.Trust.path()
}

// Edit changes the user's file or a project's. See [RewriteProject] for what
// becomes of the project's trust.
func (c *Config) Edit(ctx context.Context, path string, change func(*Editor) error) error {
	// Setup writes the same files, under the same lock.
	unlock, err := store.Lock(ctx, filepath.Join(StateDir(), "setup"))
	if err != nil {
		return err
	}
	defer unlock()

	e, err := OpenFile(path)
	if err != nil {
		return err
	}
	if err := errors.Join(change(e), e.doc.Err()); err != nil {
		return err
	}
	if info, err := os.Stat(path); err == nil && info.Mode().Perm()&0o200 == 0 {
		return fmt.Errorf("%s: the file is read-only", path)
	}
	if err := e.secrets.save(ctx); err != nil || bytes.Equal(e.doc.Bytes(), e.text) {
		return err
	}
	if filepath.Base(path) == ProjectFileName {
		return RewriteProject(ctx, filepath.Dir(path), c.hosts, e.text, e.doc.Bytes())
	}
	return store.WriteFile(path, e.doc.Bytes(), 0o600)
}

// at returns the path of a setting, spelt as the file has it.
func (e *Editor) at(scope edit.Path, settings ...string) edit.Path {
	var path edit.Path
	for pair := range slices.Chunk(scope, 2) {
		path = e.setting(path, pair[0]).To(pair[1])
	}
	for _, name := range settings {
		path = e.setting(path, name)
	}
	return path
}

func (e *Editor) setting(object edit.Path, name string) edit.Path {
	for _, typed := range slices.Backward(e.doc.Keys(object...)) {
		if sameKey(typed, name) {
			return object.To(typed)
		}
	}
	return object.To(name)
}

// Server returns a server's entry, or nil if the scope has none of that name.
func (e *Editor) Server(scope edit.Path, name string) json.RawMessage {
	return e.doc.Get(e.at(scope, "mcpServers").To(name)...)
}

// SetServer adds or replaces a server's entry.
func (e *Editor) SetServer(scope edit.Path, name string, entry json.RawMessage) {
	e.doc.Set(e.at(scope, "mcpServers").To(name), entry)
}

// SetPrivateServer is like SetServer, for an entry that may hold the user's secrets.
// In a file that may be shared it puts variables in their place, whose names it
// returns, and stores the values in [SecretsFile].
func (e *Editor) SetPrivateServer(scope edit.Path, name string, entry json.RawMessage) (variables []string) {
	h := hider{server: name, variables: map[string]string{}}
	if mayBeShared(e.path) {
		entry = h.entry(entry)
	}
	e.secrets[secretsKey(e.path, scope, name)] = h.variables
	e.SetServer(scope, name, entry)
	return slices.Sorted(maps.Keys(h.variables))
}

// RemoveServer deletes a server's entry.
func (e *Editor) RemoveServer(scope edit.Path, name string) {
	e.secrets[secretsKey(e.path, scope, name)] = nil
	e.doc.Remove(e.at(scope, "mcpServers").To(name))
}

// SwitchServer turns a server on or off.
func (e *Editor) SwitchServer(scope edit.Path, name string, on bool) {
	entry := e.at(scope, "mcpServers").To(name)
	e.doc.Remove(e.setting(entry, "enabled"))
	if !on {
		e.doc.Set(e.setting(entry, "disabled"), true)
		return
	}
	e.doc.Remove(e.setting(entry, "disabled"))
	if string(e.doc.Get(entry...)) == "{}" {
		e.doc.Remove(entry) // it only turned off a wider scope's server
	}
}

// SetRule puts a pattern into one list of permissions, and takes it out of the scope's others.
func (e *Editor) SetRule(scope edit.Path, verdict policy.Verdict, pattern string) {
	for _, other := range []policy.Verdict{policy.Allow, policy.Ask, policy.Deny} {
		if other != verdict {
			e.doc.Drop(e.at(scope, "permissions", string(other)), wire.Quote(pattern))
		}
	}
	e.doc.Add(e.at(scope, "permissions", string(verdict)), []string{pattern})
}

// RemoveRule takes a pattern out of a list of permissions.
func (e *Editor) RemoveRule(scope edit.Path, verdict policy.Verdict, pattern string) error {
	list := e.at(scope, "permissions", string(verdict))
	if !slices.Contains(edit.Value[[]string](e.doc, list...), pattern) {
		return fmt.Errorf("%s: %q is under a key that appears twice; remove it by hand", e.path, pattern)
	}
	e.doc.Drop(list, wire.Quote(pattern))
	return nil
}
