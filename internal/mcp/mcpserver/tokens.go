package mcpserver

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

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/format/plain"
	"github.com/skillgate/skillgate/internal/platform/store"
)

// TokenVariable holds the token of a server on HTTP, if no file is named.
const TokenVariable = "SKILLGATE_TOKEN"

// minTokenLength also keeps a name whose token was forgotten from becoming one.
const minTokenLength = 16

// A Token admits its holder to a server on HTTP.
type Token struct {
	User   string // "" for one that several people may share
	Secret string
}

// LoadTokens returns the tokens in the named file, or else the one in
// [TokenVariable], or else those in the user's own file, which it makes if
// needed. It also says where they came from.
func LoadTokens(ctx context.Context, file string) (tokens []Token, source string, err error) {
	if file == "" {
		if secret := strings.TrimSpace(os.Getenv(TokenVariable)); secret != "" {
			return []Token{{Secret: secret}}, "$" + TokenVariable, nil
		}
		file = filepath.Join(config.StateDir(), "tokens")
		if err := ensureToken(ctx, file); err != nil {
			return nil, "", err
		}
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, "", err
	}
	if tokens, err = parseTokens(data); err != nil {
		return nil, "", fmt.Errorf("%s: %w", file, err)
	}
	return tokens, file, nil
}

// ensureToken works under a lock, so that replicas which start together agree.
func ensureToken(ctx context.Context, file string) error {
	unlock, err := store.Lock(ctx, file)
	if err != nil {
		return err
	}
	defer unlock()
	if _, err := os.Stat(file); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return store.WriteFile(file, []byte(rand.Text()+"\n"), 0o600)
}

// parseTokens reads lines of "TOKEN" or "NAME TOKEN". Its errors never quote one.
func parseTokens(data []byte) ([]Token, error) {
	text := string(plain.Decode(data))
	var tokens []Token
	for i, line := range strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n") {
		words := strings.Fields(line)
		if comment := slices.IndexFunc(words, func(word string) bool { return word[0] == '#' }); comment >= 0 {
			words = words[:comment]
		}
		var token Token
		switch len(words) {
		case 0:
			continue
		case 1:
			token = Token{Secret: words[0]}
		case 2:
			token = Token{User: words[0], Secret: words[1]}
		default:
			return nil, fmt.Errorf(`line %d: write "TOKEN" or "NAME TOKEN", without other spaces`, i+1)
		}
		if strings.ContainsAny(strings.TrimRight(token.Secret, "="), `:,;="'`) { // none of which a bearer token may hold
			return nil, fmt.Errorf("line %d: put a space, and nothing else, between the name and the token", i+1)
		}
		if len(token.Secret) < minTokenLength {
			return nil, fmt.Errorf("line %d: a token needs at least %d characters", i+1, minTokenLength)
		}
		if slices.ContainsFunc(tokens, func(earlier Token) bool { return earlier.Secret == token.Secret }) {
			return nil, fmt.Errorf("line %d: an earlier line has the same token", i+1)
		}
		tokens = append(tokens, token)
	}
	if len(tokens) == 0 {
		return nil, errors.New("it holds no token")
	}
	return tokens, nil
}
