package tokens

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/platform/store"
)

// maxFileSize is room for over 100,000 tokens.
const maxFileSize = 16 << 20

// A File lists tokens, one a line. People may edit it, and commands keep their edits.
type File string

// DefaultFile returns the file that is used unless another is named.
func DefaultFile() File { return File(filepath.Join(config.StateDir(), "tokens")) }

// List returns the file's tokens. A file that does not exist has none.
func (f File) List() ([]Entry, error) {
	_, entries, err := f.read()
	return entries, err
}

func (f File) read() ([]string, []Entry, error) {
	data, err := store.ReadFile(string(f), maxFileSize)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, nil, err
	}
	text := lines(data)
	entries, err := parse(text)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", f, err)
	}
	return text, entries, nil
}

// edit changes the file's lines under its lock.
func (f File) edit(ctx context.Context, change func(text []string, entries []Entry) ([]string, error)) error {
	unlock, err := store.Lock(ctx, string(f))
	if err != nil {
		return err
	}
	defer unlock()
	text, entries, err := f.read()
	if err != nil {
		return err
	}
	text, err = change(text, entries)
	if err != nil {
		return err
	}
	return store.WriteFile(string(f), []byte(strings.Join(text, "")), 0o600)
}

// CheckName returns an error for a name that a file's line could not hold.
func CheckName(name string) error {
	odd := func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Mark, unicode.Digit) && !strings.ContainsRune("._@+-", r)
	}
	if name == "" || len(name) > 128 || strings.ContainsFunc(name, odd) {
		return errors.New("a name is one word of letters, digits and . _ @ + -, such as ci or me@example.com")
	}
	return nil
}

// Add makes a token for a user, stores its digest, and returns the token itself.
func (f File) Add(ctx context.Context, user string, monitor bool) (secret string, token Token, err error) {
	if err := CheckName(user); err != nil {
		return "", token, err
	}
	secret = rand.Text()
	token = Token{User: user, Digest: digestOf(secret), Monitor: monitor}
	err = f.edit(ctx, func(text []string, entries []Entry) ([]string, error) {
		if i := slices.IndexFunc(entries, func(e Entry) bool { return strings.EqualFold(e.User, user) }); i >= 0 {
			token.User = entries[i].User // one person has one spelling
		}
		line := fmt.Sprintf("%s %s%x", token.User, digestPrefix, token.Digest)
		if monitor {
			line += " " + monitorWord
		}
		return appendLine(text, line+"  # made "+time.Now().Format(time.DateOnly)), nil
	})
	return secret, token, err
}

func appendLine(text []string, line string) []string {
	ending := "\n"
	if len(text) > 0 && strings.HasSuffix(text[0], "\r\n") {
		ending = "\r\n"
	}
	if len(text) > 0 && !strings.HasSuffix(text[len(text)-1], "\n") {
		text = append(text, ending)
	}
	return append(text, line+ending)
}

// Revoke takes out every token of the user with this name, or else the token with this id.
func (f File) Revoke(ctx context.Context, nameOrID string) (revoked []Entry, err error) {
	if _, err := os.Stat(string(f)); err != nil {
		return nil, err
	}
	err = f.edit(ctx, func(text []string, entries []Entry) ([]string, error) {
		matching := func(field func(Entry) string) []Entry {
			return slices.DeleteFunc(slices.Clone(entries), func(e Entry) bool { return !strings.EqualFold(field(e), nameOrID) })
		}
		revoked = matching(func(e Entry) string { return e.User })
		if len(revoked) == 0 || nameOrID == "" {
			revoked = matching(Entry.ID)
		}
		if len(revoked) == 0 {
			// What was typed is not repeated, as it may be a token.
			return nil, fmt.Errorf("%s has no token of that name or id; `skillgate token list` shows them", f)
		}
		for _, entry := range revoked {
			text[entry.Line-1] = ""
		}
		return text, nil
	})
	return revoked, err
}

// CreateIfMissing starts the file with one unnamed token. That one is in clear,
// as the file is where its owner finds it. Replicas that start together agree on it.
func (f File) CreateIfMissing(ctx context.Context) error {
	if _, err := os.Stat(string(f)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return f.edit(ctx, func(text []string, _ []Entry) ([]string, error) {
		if len(text) > 0 {
			return text, nil
		}
		return appendLine(nil, rand.Text()), nil
	})
}
