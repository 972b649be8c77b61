package mcpserver

import (
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const (
	annsToken   = "0123456789abcdef"
	sharedToken = "fedcba9876543210"
	cleanTokens = "ann " + annsToken + "\n" + sharedToken + "\n"
)

func TestTokenFilesAsPeopleSaveThem(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(cleanTokens)
	want := []Token{{"ann", annsToken}, {"", sharedToken}}
	for _, file := range []string{
		cleanTokens,
		utf16,
		"\ufeff" + strings.ReplaceAll(cleanTokens, "\n", "\r\n"),
		strings.ReplaceAll(cleanTokens, "\n", "\r"),
		"# the team\n\n  ann\t" + annsToken + "  # until March\n\n" + sharedToken,
	} {
		if got, err := parseTokens([]byte(file)); err != nil || !slices.Equal(got, want) {
			t.Errorf("%q: got %q, %v", file, got, err)
		}
	}
}

func TestBadTokenFiles(t *testing.T) {
	for file, want := range map[string]string{
		"# nobody\n":                     "no token",
		cleanTokens + "bob":              "line 3: a token needs at least 16",
		cleanTokens + "bob " + annsToken: "line 3: an earlier line has the same token",
		"Ann Lee " + annsToken:           "line 1: write",
		"ann:" + annsToken:               "line 1: put a space",
		"ann," + annsToken:               "line 1: put a space",
		"ann=" + annsToken:               "line 1: put a space",
	} {
		if _, err := parseTokens([]byte(file)); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), annsToken) {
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
