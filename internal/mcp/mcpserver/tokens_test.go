package mcpserver

import (
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const (
	firstToken  = "0123456789abcdef"
	sharedToken = "fedcba9876543210"
	cleanTokens = "one " + firstToken + "\n" + sharedToken + "\n"
)

func TestTokenFilesAsPeopleSaveThem(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(cleanTokens)
	want := []Token{{"one", firstToken}, {"", sharedToken}}
	for _, file := range []string{
		cleanTokens,
		utf16,
		"\ufeff" + strings.ReplaceAll(cleanTokens, "\n", "\r\n"),
		strings.ReplaceAll(cleanTokens, "\n", "\r"),
		"# the team\n\n  one\t" + firstToken + "  # until March\n\n" + sharedToken,
	} {
		if got, err := parseTokens([]byte(file)); err != nil || !slices.Equal(got, want) {
			t.Errorf("%q: got %q, %v", file, got, err)
		}
	}
}

func TestBadTokenFiles(t *testing.T) {
	for file, want := range map[string]string{
		"# nobody\n":                      "no token",
		cleanTokens + "two":               "line 3: a token needs at least 16",
		cleanTokens + "two " + firstToken: "line 3: an earlier line has the same token",
		"two words " + firstToken:         "line 1: write",
		"one:" + firstToken:               "line 1: put a space",
		"one," + firstToken:               "line 1: put a space",
		"one=" + firstToken:               "line 1: put a space",
	} {
		if _, err := parseTokens([]byte(file)); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), firstToken) {
			t.Errorf("%q: got %v, want %q", file, err, want)
		}
	}
}

func FuzzParseTokens(f *testing.F) {
	f.Add(cleanTokens)
	f.Fuzz(func(t *testing.T, file string) {
		tokens, err := parseTokens([]byte(file))
		if err == nil && (len(tokens) == 0 || slices.ContainsFunc(tokens, func(t Token) bool { return len(t.Secret) < minTokenLength })) {
			t.Errorf("accepted %q", tokens)
		}
	})
}
