package policy

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/skillgate/skillgate/internal/platform/paths"
)

// exactPrefix opens a spec that is one whole line, with no wildcards.
const exactPrefix = "exact:"

// maxShells is how many shells deep, as in sh -c "sh -c …", a line is read.
const maxShells = 3

// exactly returns the spec that matches this line and no other.
func exactly(text string) string {
	text = strings.TrimSpace(text)
	if strings.Contains(text, "*") || strings.HasPrefix(text, exactPrefix) {
		return exactPrefix + text
	}
	return text
}

// spells reports whether a spec is the very line, written out.
func spells(spec, text string) bool {
	return spec == exactly(text) || spec == exactPrefix+strings.TrimSpace(text)
}

// commandGlobs turns specs into globs over commands, each split at its wildcards.
// A spec that is not one simple command gives none.
func commandGlobs(specs []string) (globs [][]string) {
	for _, spec := range specs {
		stem, colon := strings.CutSuffix(spec, ":*")
		stem, space := strings.CutSuffix(stem, " *")
		file := parseShell(stem)
		if strings.HasPrefix(spec, exactPrefix) || file == nil || len(file.Stmts) != 1 {
			continue
		}
		call, ok := file.Stmts[0].Cmd.(*syntax.CallExpr)
		if !ok || len(file.Stmts[0].Redirs) > 0 {
			continue
		}
		glob := commandOf(call.Assigns, call.Args, true).String()
		if strings.Contains(glob, unknown) {
			continue
		}
		globs = append(globs, strings.Split(glob, "*"))
		if colon || space {
			globs = append(globs, strings.Split(glob+gap+"*", "*"))
		}
		if colon { // npm run test:* also reads as the plain glob that it looks like
			globs = append(globs, strings.Split(glob+":*", "*"))
		}
	}
	return globs
}

// coverLine reports whether the specs cover every command in u's line, and the
// other patterns every file that it redirects to.
func (ps patterns) coverLine(specs []string, u Use) bool {
	if slices.ContainsFunc(specs, func(spec string) bool { return spells(spec, u.Command) }) {
		return true
	}
	l, globs := parseLine(u.Command, u.Dir), commandGlobs(specs)
	for _, c := range l.commands {
		text := c.String()
		if !slices.ContainsFunc(globs, func(glob []string) bool { return mustMatch(glob, text) }) {
			return false
		}
	}
	for _, file := range l.files {
		if l.moves && !filepath.IsAbs(file.Path) {
			file.Path = ""
		}
		readsProject := file.Tool == "Read" && file.Path != "" && paths.Inside(".", file.Dir, file.Path)
		if !readsProject && !ps.cover(file) {
			return false
		}
	}
	return !l.opaque && len(l.commands) > 0
}

// touchLine reports whether a spec may match a command in u's line, or another
// pattern a file that it redirects to.
func (ps patterns) touchLine(specs []string, u Use) bool {
	for _, spec := range specs {
		asText := strings.Split(strings.Replace(spec, ":*", " *", 1), "*")
		if spells(spec, u.Command) || match(asText, strings.TrimSpace(u.Command)) {
			return true
		}
	}
	return ps.touchScript(commandGlobs(specs), u.Command, u.Dir, maxShells)
}

func (ps patterns) touchScript(globs [][]string, script, dir string, depth int) bool {
	l := parseLine(script, dir)
	if slices.ContainsFunc(l.files, ps.touch) {
		return true
	}
	for _, c := range l.commands {
		texts, scripts := c.readings()
		for _, glob := range globs {
			if slices.ContainsFunc(texts, func(text string) bool { return mayMatch(glob, text) }) {
				return true
			}
		}
		for _, inner := range scripts {
			if depth == 0 || ps.touchScript(globs, inner, dir, depth-1) {
				return true
			}
		}
	}
	return false
}

// maxWrapped is how far into a wrapper's arguments the wrapped command is looked for.
const maxWrapped = 32

// readings returns the commands that c may amount to: itself, itself without its
// variables and its folder, and what it may run as a wrapper such as sudo. It
// also returns the scripts that it hands to a shell.
func (c command) readings() (texts, scripts []string) {
	texts = []string{c.String()}
	expected := true // the next word that is no option is a program
	for i, word := range c.words[:min(len(c.words), maxWrapped)] {
		if strings.HasPrefix(word, "-") || !expected && strings.Contains(word, unknown) {
			continue
		}
		program, args := path.Base(word), c.words[i+1:]
		texts = append(texts, strings.Join(c.words[i:], gap), strings.Join(append([]string{program}, args...), gap))
		if script, ok := scriptOf(program, args); ok {
			return texts, append(scripts, script)
		}
		if (i == 0 || isWrapper(c.words[i-1])) && isShell(program) && (len(args) == 0 || slices.Contains(args, "-s")) {
			return texts, append(scripts, unknown) // it runs whatever comes on its input
		}
		if i == 0 && !isWrapper(program) {
			break
		}
		expected = isWrapper(program) && program != "find"
	}
	return texts, scripts
}

func isWrapper(program string) bool {
	switch program {
	case "builtin", "command", "doas", "env", "exec", "find", "ionice", "nice", "nohup",
		"setsid", "stdbuf", "sudo", "time", "timeout", "watch", "xargs":
		return true
	}
	return false
}

func isShell(program string) bool {
	return slices.Contains([]string{"sh", "bash", "dash", "ksh", "zsh"}, program)
}

// scriptOf returns the script that eval, trap or sh -c would run.
func scriptOf(program string, args []string) (string, bool) {
	switch {
	case program == "eval":
		return strings.Join(args, " "), true
	case program == "trap":
		return strings.Join(args, "\n"), true
	case isShell(program):
		i := slices.IndexFunc(args, func(arg string) bool {
			return strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "--") && strings.Contains(arg, "c")
		})
		if i >= 0 {
			return strings.Join(args[i+1:], "\n"), true
		}
	}
	return "", false
}

// moves reports whether c may change the shell's working folder.
func (c command) moves() bool {
	return len(c.words) > 0 &&
		slices.Contains([]string{"cd", "pushd", "popd", "builtin", "command", "eval", "source", "."}, c.words[0])
}

// namesVariable reports whether c may be an everyday builtin with -v, which takes
// a variable's name and runs any command in its subscript.
func (c command) namesVariable() bool {
	if len(c.words) < 2 {
		return false
	}
	mayBeV := func(word string) bool { return strings.HasPrefix(word, "-v") || mayMatch([]string{"-v"}, word) }
	switch c.words[0] {
	case "printf":
		return mayBeV(c.words[1])
	case "test", "[":
		return slices.Contains(c.words, "-v") || mayBeV(c.words[1])
	}
	return false
}

// mustMatch reports whether the glob matches, whatever the unknown parts turn out to be.
func mustMatch(glob []string, text string) bool {
	known, _, open := strings.Cut(text, unknown)
	endsInWildcard := len(glob) > 1 && glob[len(glob)-1] == ""
	return (!open || endsInWildcard) && match(glob, known)
}

// mayMatch reports whether the glob matches for some value of the unknown parts.
func mayMatch(glob []string, text string) bool {
	known := strings.Split(text, unknown)
	if len(known) == 1 {
		return match(glob, text)
	}
	// A word that expands to nothing takes a gap with it.
	for i := 1; i < len(known); i++ {
		known[i] = strings.TrimPrefix(known[i], gap)
	}
	if last := len(known) - 1; known[last] == "" && len(glob) == 1 {
		known[last-1] = strings.TrimSuffix(known[last-1], gap)
	}
	if len(glob) == 1 {
		return match(known, glob[0])
	}
	// With wildcards on both sides, only the two ends can disagree.
	a, b, y, z := glob[0], known[0], glob[len(glob)-1], known[len(known)-1]
	return (strings.HasPrefix(a, b) || strings.HasPrefix(b, a)) && (z == "" || strings.HasSuffix(y, z) || strings.HasSuffix(z, y))
}
