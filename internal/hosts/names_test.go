package hosts

import (
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// A new host must be one folder and one line, so no other code may know of one.
func TestNoHostIsNamedOutsideTheHostsFolders(t *testing.T) {
	// What only looks like a host: variables and files of the skill and plugin
	// formats, a provider's models and address, and a place in a list or a line.
	innocent := regexp.MustCompile(`CLAUDE_[A-Z_]*|\.claude-plugin|ModelClaude\w+|claude-(haiku|sonnet|opus)|platform\.claude\.com|\w*[a-z]Cursor\w*|\bcursors?\b`)
	var names []string
	exempt := []string{"internal/hosts/hosts.go", "internal/testenv", "e2e", "bench", "tools"}
	for _, h := range All() {
		names = append(names, h.Name, strings.ToLower(h.Title))
		exempt = append(exempt, "internal/hosts/"+strings.ReplaceAll(h.Name, "-", ""))
	}
	named := regexp.MustCompile(`(?i)\b(` + strings.Join(names, "|") + ")")

	root, checked := os.DirFS("../.."), 0
	err := fs.WalkDir(root, ".", func(path string, entry fs.DirEntry, err error) error {
		isExempt := slices.Contains(exempt, path) || path != "." && strings.HasPrefix(entry.Name(), ".")
		switch {
		case err != nil:
			return err
		case isExempt && entry.IsDir():
			return fs.SkipDir
		case isExempt || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go"):
			return nil
		}
		text, err := fs.ReadFile(root, path)
		for i, line := range strings.Split(string(text), "\n") {
			lower := strings.ToLower(line)
			if !slices.ContainsFunc(names, func(name string) bool { return strings.Contains(lower, name) }) {
				continue // the expressions are slow
			}
			if name := named.FindString(innocent.ReplaceAllString(line, "")); name != "" {
				t.Errorf("%s:%d names %s", path, i+1, name)
			}
		}
		checked++
		return err
	})
	if err != nil || checked < 100 {
		t.Fatalf("checked %d files: %v", checked, err)
	}
}

func TestAClientIsKnownByItsOwnNameFirst(t *testing.T) {
	for _, tt := range [][3]string{
		{"claude-code", "", "claude"}, {"gemini-cli-mcp-client", "codex", "gemini"}, {"Visual Studio Code", "", "vscode"},
		{"stranger", "crush", "crush"}, {"stranger", "", ""},
	} {
		if got := OfClient(tt[0], tt[1]).Name; got != tt[2] {
			t.Errorf("%q: got %q", tt, got)
		}
	}
}
