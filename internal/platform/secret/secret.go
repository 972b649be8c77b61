// Package secret finds the values in a command line or an address that may be
// credentials. It errs towards finding too many.
package secret

import (
	"encoding/json"
	"net/url"
	"slices"
	"strings"
	"unicode"
)

// Named reports whether the name of a flag, variable, header or field says that
// its value is a secret.
func Named(name string) bool {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) })
	if len(words) == 0 {
		return false
	}
	last := words[len(words)-1]
	endings := []string{"key", "token", "secret", "password", "passwd", "passphrase", "credential", "credentials", "authorization", "cookie", "bearer", "signature"}
	return slices.Contains([]string{"auth", "dsn", "jwt", "keys", "pass", "pat", "pw", "pwd", "secrets", "sig"}, last) ||
		slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(last, ending) })
}

// Looks reports whether a value has the look of a generated key: one word, with
// a provider's prefix or with letters and digits too mixed for a name.
func Looks(value string) bool {
	const minLength, minMixed = 12, 4
	foreign := func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_.+/=~", r)
	}
	if len(value) < minLength || strings.ContainsFunc(value, foreign) || strings.ContainsAny(value[:1], "/.~") {
		return false
	}
	prefixes := []string{"sk-", "sk_", "rk_", "ghp_", "gho_", "ghu_", "ghs_", "github_pat_", "glpat-", "xox", "AKIA", "AIza", "eyJ", "ntn_", "secret_", "lin_api_", "sbp_", "figd_", "sntry", "hf_", "tvly-"}
	if slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(value, prefix) }) {
		return true
	}
	// Names have few places where letters and digits meet: "python3", "k8s", "v1.2".
	meetings := 0
	for i := 1; i < len(value); i++ {
		before, after := rune(value[i-1]), rune(value[i])
		if unicode.IsDigit(before) && unicode.IsLetter(after) || unicode.IsLetter(before) && unicode.IsDigit(after) {
			meetings++
		}
	}
	return meetings > minMixed
}

// InArgs returns the secrets in a program's arguments.
func InArgs(args []string) []string {
	var found []string
	for i, arg := range args {
		if i > 0 && takesSecret(args[i-1]) && !strings.HasPrefix(arg, "--") {
			found = append(found, withoutScheme(arg)...)
		}
		found = append(found, inText(arg)...)
	}
	return found
}

func takesSecret(flag string) bool {
	return strings.HasPrefix(flag, "-") && !strings.Contains(flag, "=") && (Named(flag) || strings.HasSuffix(flag, "header"))
}

// inText looks into one argument, which may be JSON, a header, a shell's script
// or a connection string.
func inText(text string) []string {
	var object map[string]any
	if json.Unmarshal([]byte(text), &object) == nil {
		return inJSON("", object)
	}
	var found []string
	if name, value, isHeader := strings.Cut(text, ":"); isHeader && Named(name) && !strings.Contains(name, " ") {
		found = withoutScheme(strings.TrimSpace(value))
	}
	words := strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`;,"'`, r) })
	if len(words) > 1 || len(words) == 1 && words[0] != text {
		return append(found, InArgs(words)...)
	}
	name, value, assigns := strings.Cut(text, "=")
	switch {
	case assigns && value != "" && !strings.ContainsAny(name, "/:") && Named(name):
		found = append(found, value)
	case assigns && strings.Trim(value, "=") != "" && !strings.ContainsAny(name, "/:"):
		found = append(found, inText(value)...)
	case Looks(text):
		found = append(found, text)
	default:
		found = append(found, InURL(text)...)
	}
	return found
}

func inJSON(name string, value any) []string {
	var found []string
	switch value := value.(type) {
	case string:
		if Named(name) {
			return withoutScheme(value)
		}
		return inText(value)
	case map[string]any:
		for name, member := range value {
			found = append(found, inJSON(name, member)...)
		}
	case []any:
		for _, item := range value {
			found = append(found, inJSON(name, item)...)
		}
	}
	return found
}

// withoutScheme returns credentials both whole and as the "x" of "Bearer x".
func withoutScheme(credentials string) []string {
	return slices.Compact([]string{credentials, credentials[strings.LastIndexByte(credentials, ' ')+1:]})
}

// InURL returns the secrets in an address: its password, and the parts of its
// path and query that are named or look like one.
func InURL(address string) []string {
	var found []string
	// By hand, since a password often holds characters that no URL may.
	_, rest, hasScheme := strings.Cut(address, "://")
	if !hasScheme {
		rest = address // user:password@tcp(host)/database
	}
	beforeQuery, query, _ := strings.Cut(rest, "?")
	if at := strings.LastIndexByte(beforeQuery, '@'); at >= 0 {
		user, password, _ := strings.Cut(beforeQuery[:at], ":")
		portAndPath := strings.HasPrefix(strings.TrimLeft(password, "0123456789"), "/")
		if password != "" && !portAndPath && !strings.Contains(user, "/") && (hasScheme || strings.Contains(rest[at:], "/")) {
			found = append(found, decodings(password)...)
		} else if Looks(user) {
			found = append(found, user)
		}
	}
	if !hasScheme {
		return found
	}
	for _, segment := range strings.Split(beforeQuery, "/")[1:] {
		if Looks(segment) {
			found = append(found, segment)
		}
	}
	for pair := range strings.SplitSeq(query, "&") {
		name, value, _ := strings.Cut(pair, "=")
		forms := decodings(value)
		if value != "" && (Named(name) || slices.ContainsFunc(forms, Looks)) {
			found = append(found, forms...)
		}
	}
	return found
}

// decodings returns a part of an address as it is written, and as it is meant.
func decodings(part string) []string {
	if meant, err := url.PathUnescape(part); err == nil && meant != part {
		return []string{part, meant}
	}
	return []string{part}
}
