package skill

import (
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/format/skillfile"
)

// everydayPrograms mark code of no stated language as a command when they open it.
const everydayPrograms = `awk bash cargo cat cd cp curl docker echo find gh git go grep head jq kubectl ls make mkdir mv
	node npm npx pip pnpm pytest python python3 rg rm sed sh sudo tail uv wc wget yarn`

// isCommand reports whether code of no stated language is plainly for a shell.
func (r *renderer) isCommand(code string) bool {
	first := programOf(code)
	isScript := strings.HasPrefix(first, "./") && skillfile.IsScript(first) && !strings.Contains(first, "$")
	return first == "$" || isScript || r.findScript(code) >= 0 ||
		strings.Contains(code, "$") && slices.Contains(strings.Fields(everydayPrograms), first)
}

// programOf returns the first word of code that is not in a comment.
func programOf(code string) string {
	for line := range strings.Lines(code) {
		line = strings.TrimSpace(line)
		if line != "" && line[0] != '#' {
			first, _, _ := strings.Cut(line, " ")
			return first
		}
	}
	return ""
}

// commandLength measures a command that stands in a sentence: from the first
// word of text to the last flag or placeholder that follows closely.
func commandLength(text string) int {
	const maxPlainWords = 3
	length, offset, plain := 0, 0, 0
	for word := range strings.SplitAfterSeq(text, " ") {
		offset += len(word)
		if length == 0 || strings.HasPrefix(word, "-") || strings.Contains(word, "$") {
			length, plain = offset, 0
		} else if plain == maxPlainWords || skillfile.PathAt(word)+" " != word {
			break
		} else {
			plain++
		}
		if strings.HasSuffix(word, ". ") {
			break
		}
	}
	return len(strings.TrimRight(text[:length], " .,:;)\n"))
}

// fileAt returns the relative path that starts at text[at], if it names a file of the skill.
func (r *renderer) fileAt(text string, at int) string {
	if r.Dir == "" {
		return ""
	}
	name := skillfile.ResourceAt(text, at)
	has, known := r.files[name]
	if name != "" && !known {
		has = r.hasFile(name)
		r.files[name] = has
	}
	if !has {
		return ""
	}
	return name
}

// findScript returns where text first names one of the skill's scripts, or -1.
func (r *renderer) findScript(text string) int {
	if !strings.Contains(text, "/") {
		return -1
	}
	for i := range len(text) {
		if name := r.fileAt(text, i); name != "" && skillfile.IsScript(name) && !strings.HasSuffix(text[:i], "](") && !strings.HasSuffix(text[:i], "[") {
			return i
		}
		if size := folderVariableAt(text[i:]); size > 0 && skillfile.IsScript("."+skillfile.PathAt(text[i+size:])) {
			return i
		}
	}
	return -1
}
