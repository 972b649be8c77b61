package skillfile

import (
	"path"
	"strings"
	"unicode"
)

// ResourceAt returns the path that starts at text[at], if it has the form in which
// a body names the skill's own files: scripts/…, references/…, assets/… or ./script.
func ResourceAt(text string, at int) string {
	if c := text[at]; c != '.' && c != 's' && c != 'r' && c != 'a' {
		return ""
	}
	if at > 0 && strings.IndexByte(" \t\n\"'`([=<;|&*", text[at-1]) < 0 && text[at-1] < 0x80 {
		return ""
	}
	rest, dotted := strings.CutPrefix(text[at:], "./")
	if strings.HasPrefix(rest, "scripts/") || strings.HasPrefix(rest, "references/") || strings.HasPrefix(rest, "assets/") {
		return PathAt(text[at:])
	}
	if dotted && IsScript(PathAt(rest)) {
		return PathAt(text[at:])
	}
	return ""
}

// PathAt returns the path that opens text, without the full stop that may end its sentence.
func PathAt(text string) string {
	const longest = 1024
	text = text[:min(len(text), longest)]
	if end := strings.IndexFunc(text, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("/._-+@", r)
	}); end >= 0 {
		text = text[:end]
	}
	return strings.TrimRight(text, ".")
}

// IsScript reports whether a slash-separated path in a skill's folder names something to run.
func IsScript(name string) bool {
	switch path.Ext(name) {
	case ".sh", ".bash", ".zsh", ".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".ps1", ".bat", ".cmd":
		return true
	}
	return strings.HasPrefix(strings.TrimPrefix(name, "./"), "scripts/")
}
