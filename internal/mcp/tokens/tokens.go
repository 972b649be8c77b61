// Package tokens keeps the bearer tokens of a gateway that is shared over HTTP:
// the file that lists them, and the set that a running server admits.
package tokens

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/format/plain"
)

const (
	// minLength also keeps a name whose token was forgotten from becoming one.
	minLength = 16
	// digestPrefix marks a token that the file holds only as its digest.
	digestPrefix = "sha256:"
	// monitorWord ends the line of a token that is for /metrics.
	monitorWord = "metrics"
)

// A Digest is the SHA-256 of a token. Tokens are random, so it needs no salt.
type Digest [sha256.Size]byte

func digestOf(secret string) Digest { return sha256.Sum256([]byte(secret)) }

// A Token is what is known of one token, without its secret.
type Token struct {
	User    string // "" for one that several people may share
	Digest  Digest
	Monitor bool // it reads everybody's metrics, and opens nothing else
}

// ID names the token in lists and logs.
func (t Token) ID() string { return hex.EncodeToString(t.Digest[:4]) }

// An Entry is a token in a file.
type Entry struct {
	Token
	Line    int
	InClear bool   // the file has the token itself
	Comment string // what follows the # on its line
}

// lines splits a file as any editor may have saved it. Each keeps its LF or CRLF.
func lines(data []byte) []string {
	endings := strings.NewReplacer("\r\n", "\r\n", "\r", "\n")
	return slices.Collect(strings.Lines(endings.Replace(string(plain.Decode(data)))))
}

// parse reads lines of "[NAME] TOKEN [metrics]". Its errors never quote a token.
func parse(lines []string) ([]Entry, error) {
	var entries []Entry
	lineOf := map[Digest]int{}
	for i, line := range lines {
		words := strings.Fields(line)
		var comment string
		if at := slices.IndexFunc(words, func(word string) bool { return word[0] == '#' }); at >= 0 {
			comment = strings.TrimLeft(strings.Join(words[at:], " "), "# ")
			words = words[:at]
		}
		if len(words) == 0 {
			continue
		}
		entry, err := parseEntry(words)
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", i+1, err)
		}
		if earlier := lineOf[entry.Digest]; earlier != 0 {
			return nil, fmt.Errorf("line %d: line %d has the same token", i+1, earlier)
		}
		entry.Line = i + 1
		entry.Comment = comment
		lineOf[entry.Digest] = entry.Line
		entries = append(entries, entry)
	}
	return entries, nil
}

func parseEntry(words []string) (Entry, error) {
	var entry Entry
	if len(words) == 3 && strings.EqualFold(words[2], monitorWord) {
		entry.Monitor = true
		words = words[:2]
	}
	if len(words) > 2 {
		return entry, errors.New(`write "TOKEN" or "NAME TOKEN", without other spaces`)
	}
	if len(words) == 2 {
		entry.User = words[0]
	}
	secret := words[len(words)-1]

	if digits, isDigest := strings.CutPrefix(strings.ToLower(secret), digestPrefix); isDigest {
		digest, err := hex.DecodeString(digits)
		if err != nil || len(digest) != sha256.Size {
			return entry, fmt.Errorf("a digest has %d hex digits after %q", 2*sha256.Size, digestPrefix)
		}
		entry.Digest = Digest(digest)
		return entry, nil
	}
	if strings.ContainsAny(strings.TrimRight(secret, "="), `:,;="'`) { // none of which a bearer token may hold
		return entry, errors.New("put a space, and nothing else, between the name and the token")
	}
	if len(secret) < minLength {
		return entry, fmt.Errorf("a token needs at least %d characters", minLength)
	}
	entry.Digest = digestOf(secret)
	entry.InClear = true
	return entry, nil
}
