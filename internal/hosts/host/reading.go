package host

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/skillgate/skillgate/internal/core/policy"
)

const readingCommands = "cat, head, tail, nl, grep or rg"

// readsOf returns a shell line as uses of Read, Grep and Glob, if it is certain
// to do nothing else.
func readsOf(shell policy.Use) (uses []policy.Use, ok bool) {
	line, err := syntax.NewParser().Parse(strings.NewReader(shell.Command), "")
	if err != nil {
		return nil, false
	}
	for node := range syntax.Preorder(line) {
		switch node := node.(type) {
		case *syntax.File, *syntax.Stmt, *syntax.BinaryCmd, *syntax.Word, *syntax.Lit, *syntax.SglQuoted, *syntax.DblQuoted:
		case *syntax.CallExpr:
			reads := readsOfCommand(literals(node.Args), shell.Dir)
			if reads == nil {
				return nil, false
			}
			uses = append(uses, reads...)
		default: // a redirection, a variable, a substitution, a loop
			return nil, false
		}
	}
	return uses, len(uses) > 0
}

// literals returns the words without their quotes, or nil if the shell would expand one.
func literals(words []*syntax.Word) []string {
	texts := make([]string, len(words))
	for i, word := range words {
		for _, part := range word.Parts {
			if bare, ok := part.(*syntax.Lit); ok && strings.ContainsAny(bare.Value, `*?[{~\`) {
				return nil
			}
		}
		text, err := expand.Literal(nil, word)
		if err != nil {
			return nil
		}
		texts[i] = text
	}
	return texts
}

func readsOfCommand(words []string, dir string) []policy.Use {
	if len(words) == 0 || slices.ContainsFunc(words, runsProgram) {
		return nil
	}
	use := policy.Use{Dir: dir}
	operands := slices.DeleteFunc(slices.Clone(words[1:]), func(word string) bool { return strings.HasPrefix(word, "-") })
	switch words[0] {
	case "cat", "head", "tail", "nl":
		use.Tool = "Read"
	case "grep", "rg":
		use.Tool = "Grep"
		if slices.Contains(words, "--files") {
			use.Tool = "Glob"
		}
		// Which operand is the pattern is not certain, so the folder counts as searched too.
		operands = append(operands, ".")
	default:
		return nil
	}
	return each(use, operands, func(u *policy.Use, path string) { u.Path = path })
}

// runsProgram reports whether an argument is one of ripgrep's that name a program to run.
func runsProgram(argument string) bool {
	flag, _, _ := strings.Cut(argument, "=")
	return flag == "--pre" || flag == "--hostname-bin"
}
