package policy

import (
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// InSkill returns a skill's patterns, and beside each one that speaks of the
// skill's own files another with the full path, as its rendered text has it.
func InSkill(texts []string, dir string) []string {
	dir = filepath.ToSlash(dir)
	quoted, err := syntax.Quote(dir, syntax.LangBash)
	if dir == "" || err != nil || strings.Contains(dir, "*") {
		return texts
	}
	all := slices.Clone(texts)
	for _, text := range texts {
		p := parse(text)
		words := strings.Split(p.spec, " ")
		folder := escapeGlob(dir)
		if kindOf(p.tool) == shellTool {
			folder = quoted
		}
		for i, word := range words {
			if rest, ok := ownFile(word); ok {
				words[i] = folder + "/" + rest
			}
		}
		if spec := strings.Join(words, " "); p.err == nil && spec != p.spec {
			all = append(all, p.tool+"("+spec+")")
		}
	}
	return all
}

// ownFile returns the path inside the skill's folder that a word names, if any.
func ownFile(word string) (string, bool) {
	word = strings.TrimPrefix(strings.ReplaceAll(word, `"`, ""), "./")
	switch first, rest, ok := strings.Cut(word, "/"); first {
	case "${CLAUDE_SKILL_DIR}", "{baseDir}":
		return rest, ok
	case "scripts", "references", "assets":
		return word, ok
	}
	return "", false
}
