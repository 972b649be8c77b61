package config

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/skillgate/skillgate/internal/format/edit"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/platform/paths"
	"github.com/skillgate/skillgate/internal/platform/secret"
	"github.com/skillgate/skillgate/internal/platform/store"
)

// storedSecrets holds the values that were kept out of a shared file: for each
// entry, by [secretsKey], the variables that stand there in their place.
type storedSecrets map[string]map[string]string

// SecretsFile holds the secrets that commands kept out of shared files.
func SecretsFile() string { return filepath.Join(StateDir(), "secrets.json") }

func secretsRecord() store.Record[storedSecrets] {
	return store.Record[storedSecrets]{Path: SecretsFile(), Version: 1}
}

func secretsKey(file string, scope edit.Path, server string) string {
	return strings.Join(slices.Concat([]string{paths.Resolve("", file)}, scope, []string{server}), " > ")
}

// secretsOf returns the variables that are stored for one entry.
func (c *Config) secretsOf(key string) (map[string]string, error) {
	if c.secrets == nil {
		c.stamp(SecretsFile())
		stored, err := secretsRecord().Read()
		if err != nil {
			return nil, err
		}
		c.secrets = storedSecrets{}
		maps.Copy(c.secrets, stored)
	}
	return c.secrets[key], nil
}

// save replaces the secrets of these entries. One without any is deleted.
func (changed storedSecrets) save(ctx context.Context) error {
	stored, err := secretsRecord().Read()
	differs := false
	for key, variables := range changed {
		differs = differs || !maps.Equal(stored[key], variables)
	}
	if err != nil || !differs {
		return err
	}
	return secretsRecord().Update(ctx, func(stored *storedSecrets) error {
		all := storedSecrets{}
		maps.Copy(all, *stored)
		maps.Copy(all, changed)
		maps.DeleteFunc(all, func(_ string, variables map[string]string) bool { return len(variables) == 0 })
		*stored = all
		return nil
	})
}

// mayBeShared reports whether a file is a project's, or lies in a repository, as dotfiles often do.
func mayBeShared(file string) bool {
	dirs := ProjectDirs(filepath.Dir(paths.Resolve("", file)))
	_, err := os.Lstat(filepath.Join(dirs[len(dirs)-1], ".git"))
	return err == nil || filepath.Base(file) == ProjectFileName
}

// A hider puts variables in place of the secrets in one entry.
type hider struct {
	server    string
	variables map[string]string
}

func (h hider) entry(entry json.RawMessage) json.RawMessage {
	members := wire.ParseObject(entry)
	for i, m := range members {
		switch m.Key {
		case "env", "headers", "oauth":
			members[i].Value = h.table(m.Key, m.Value)
		case "command", "args", "url":
			var words []string
			mapTexts(m.Value, func(word string) string {
				words = append(words, word)
				return word
			})
			secrets := secretsIn(words...)
			members[i].Value = mapTexts(m.Value, func(word string) string { return h.text(word, "", secrets) })
		}
	}
	return members.JSON()
}

func (h hider) table(kind string, table json.RawMessage) json.RawMessage {
	members := wire.ParseObject(table)
	for i, m := range members {
		if wire.View(m.Value).IsObject() {
			members[i].Value = h.table(kind, m.Value)
			continue
		}
		value := wire.View(m.Value).String()
		secrets := secretsIn(value)
		switch {
		case m.Key == "clientId":
			secrets = nil // it looks like one, and is public
		case mayBeSecret(m.Key, value):
			secrets = []string{withoutScheme(value)}
		}
		name := ""
		if kind == "env" && slices.Contains(secrets, value) {
			name = m.Key
		}
		if hidden := h.text(value, name, secrets); hidden != value {
			members[i].Value = wire.Quote(hidden)
		}
	}
	return members.JSON()
}

// mayBeSecret judges a variable or a header. A wrong yes costs a teammate one
// variable to set, and a wrong no publishes a password, so it leans to yes.
func mayBeSecret(name, value string) bool {
	const shortestPassword = 6
	isPlace := strings.Contains(value, "://") || strings.IndexAny(value, "/.~") == 0 || filepath.IsAbs(value)
	switch {
	case strings.EqualFold(value, "true"), strings.EqualFold(value, "false"):
		return false
	case secret.Named(name):
		return true
	case isPlace, strings.Trim(value, "0123456789") == "":
		return false
	case slices.ContainsFunc(strings.FieldsFunc(name, isSeparator), secret.Named):
		return true
	}
	return slices.ContainsFunc(strings.FieldsFunc(value, isSeparator), func(word string) bool {
		mixed := strings.ContainsFunc(word, unicode.IsLetter) && strings.ContainsAny(word, "0123456789!#%&*+?^")
		return mixed && len(word) >= shortestPassword
	})
}

func isSeparator(r rune) bool { return strings.ContainsRune("-_.,/:= ", r) }

// secretsIn returns the secrets in some arguments, the longest first.
func secretsIn(args ...string) []string {
	found := secret.InArgs(args)
	for _, arg := range args {
		if flag, value, _ := strings.Cut(arg, "="); strings.HasPrefix(flag, "-") && secret.Named(flag) {
			found = append(found, value) // it may have spaces
		}
	}
	for i := range found {
		found[i] = withoutScheme(found[i])
	}
	slices.SortStableFunc(found, func(a, b string) int { return len(b) - len(a) })
	return found
}

// withoutScheme returns the "x" of "Bearer x", which is what a teammate has to set.
func withoutScheme(value string) string {
	scheme, credentials, _ := strings.Cut(value, " ")
	if slices.Contains([]string{"bearer", "basic", "token"}, strings.ToLower(scheme)) && credentials != "" {
		return credentials
	}
	return value
}

// text replaces the secrets in a text. Its variable gets the name, if one is given.
func (h hider) text(text, name string, secrets []string) string {
	if len(secrets) == 0 {
		return text
	}
	value, shorter := secrets[0], secrets[1:]
	if value == "" || strings.Contains(value, "${") || !strings.Contains(text, value) {
		return h.text(text, name, shorter)
	}
	reference := "${" + h.variableFor(value, name) + "}"
	// In an address only the password goes, since its other parts are often the same word.
	if strings.Contains(text, ":"+value+"@") {
		value, reference = ":"+value+"@", ":"+reference+"@"
	}
	parts := strings.Split(text, value)
	for i := range parts {
		parts[i] = h.text(parts[i], name, shorter)
	}
	return strings.Join(parts, reference)
}

func (h hider) variableFor(value, name string) string {
	if name == "" {
		name = variableName(h.server) + "_SECRET"
	}
	candidate := name
	for n := 2; h.variables[candidate] != "" && h.variables[candidate] != value; n++ {
		candidate = fmt.Sprintf("%s_%d", name, n)
	}
	h.variables[candidate] = value
	return candidate
}
