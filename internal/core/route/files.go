package route

import (
	"path"
	"slices"
	"strings"
)

func endsPath(r rune) bool {
	return !classOf(r).spaced() && !strings.ContainsRune(`._-/\~*+`, r)
}

// maxFiles is as many of a prompt's files as are looked at.
const maxFiles = 64

// FilesIn returns the file names that a prompt mentions, each once, in order.
func FilesIn(prompt string) []string {
	var files []string
	for chunk := range strings.FieldsSeq(prompt) {
		if !strings.Contains(chunk, ".") || strings.Contains(chunk, "://") {
			continue
		}
		for _, name := range pathsIn(chunk) {
			abbreviation := len(name) == 3 && (strings.EqualFold(name, "e.g") || strings.EqualFold(name, "i.e"))
			if isExtension(path.Ext(name)) && !abbreviation && !slices.Contains(files, name) {
				files = append(files, name)
				if len(files) == maxFiles {
					return files
				}
			}
		}
	}
	return files
}

// pathsIn cuts the quotes, brackets and line numbers from around paths.
func pathsIn(chunk string) []string {
	paths := strings.FieldsFunc(chunk, endsPath)
	for i, name := range paths {
		if at := strings.Index(chunk, ":"+name); i > 0 && len(paths[i-1]) == 1 && at > 0 && name[0] == '\\' {
			name = chunk[at-1:at+1] + name // C:\src\main.rs
		}
		paths[i] = strings.TrimRight(name, ".*")
	}
	return paths
}
