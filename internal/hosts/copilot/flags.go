package copilot

import (
	"os"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/internal/hosts/parent"
)

// flags are the values that Copilot CLI was started with, by flag. It has no
// file for the rules that deny a tool.
type flags parent.Flags

func parseFlags(commandLine []string) flags {
	all := parent.ParseFlags(commandLine, "-p", "--prompt", "-i", "--interactive")
	// The flags that name a server take its name as it is.
	for _, flag := range []string{"--allow-tool", "--deny-tool", "--available-tools", "--excluded-tools"} {
		if lists, given := all[flag]; given {
			all[flag] = itemsOf(lists)
		}
	}
	return flags(all)
}

// itemsOf splits lists as the CLI does: at each comma before which as many parentheses
// have closed as opened. Unlike in [parent.Flags.Items], spaces, quotes and brackets mean nothing.
func itemsOf(lists []string) []string {
	var items []string
	for _, list := range lists {
		start, depth := 0, 0
		for i, r := range list {
			switch {
			case r == '(':
				depth++
			case r == ')':
				depth--
			case r == ',' && depth == 0:
				items = append(items, strings.TrimSpace(list[start:i]))
				start = i + 1
			}
		}
		items = append(items, strings.TrimSpace(list[start:]))
	}
	return items
}

func (f flags) has(name string) bool {
	_, given := f[name]
	return given
}

// listing returns the ruling of a flag that has one of these values.
func (f flags) listing(verdict policy.Verdict, flag string, values ...string) policy.Ruling {
	for _, value := range values {
		if slices.Contains(f[flag], value) {
			return flagRuling(verdict, flag+" "+value)
		}
	}
	return policy.Ruling{}
}

func flagRuling(verdict policy.Verdict, rule string) policy.Ruling {
	return policy.Ruling{Verdict: verdict, Rule: rule, File: title + "'s command line"}
}

// allowsAll returns the flag or the variable by which every tool runs unasked, or "".
func (f flags) allowsAll() string {
	for _, flag := range []string{"--allow-all-tools", "--allow-all", "--yolo"} {
		if f.has(flag) {
			return flag
		}
	}
	const variable = "COPILOT_ALLOW_ALL"
	if slices.Contains([]string{"true", "1", "yes", "on", "y"}, strings.ToLower(strings.TrimSpace(os.Getenv(variable)))) {
		return variable
	}
	return ""
}
