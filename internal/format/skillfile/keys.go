package skillfile

import (
	"slices"
	"strings"
	"unicode"
)

// Keys are the fields that a header may have, as Fold spells them. Those on the last line are a host's to act on.
var Keys = []string{
	"name", "description", "license", "compatibility", "metadata", "allowed-tools",
	"when_to_use", "triggers", "paths", "priority", "allowed_tools", "disallowed_tools",
	"user_invocable", "argument_hint", "arguments", "disable_model_invocation", "model",
	"context", "agent", "background", "effort", "hooks", "shell",
}

// IsField reports whether a folded key is one of Keys.
func IsField(key string) bool { return slices.Contains(Keys, key) }

// Fold returns the form in which keys are compared: lower case, with _ between words.
func Fold(key string) string {
	key = strings.ToLower(key)
	switch key {
	case "allowed-tools":
		return key // the one key whose two spellings differ in meaning
	case "allowedtools", "disallowedtools":
		return strings.TrimSuffix(key, "tools") + "_tools" // ignoring these would lift a restriction
	}
	return strings.ReplaceAll(strings.ReplaceAll(key, "-", "_"), " ", "_")
}

// guards are the fields that limit a skill. One that is misread lifts a limit, so none is ever guessed at.
var guards = []string{"allowed_tools", "disallowed_tools", "disable_model_invocation"}

// IsGuard reports whether a folded key is that of a field which limits a skill.
func IsGuard(key string) bool { return slices.Contains(guards, key) }

// GuardMeant returns the guard that a key is, or is a slip or another wording for. For any other key it returns "".
func GuardMeant(key string) string {
	if len(key) < len("no_tools") || len(key) > 100 || Fold(key) == "allowed-tools" {
		return ""
	}
	letters := lettersOf(key)
	spelt := []string{"allowedtools", "disallowedtools", "disablemodelinvocation"}
	if i := slices.Index(spelt, nearest(letters, spelt, 2)); i >= 0 {
		return guards[i]
	}
	has := func(parts ...string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(letters, part) })
	}
	switch {
	case has("tool") && has("disallow", "notallow", "deny", "denied", "block", "forbid", "disabled", "exclude", "banned", "blacklist"):
		return "disallowed_tools"
	case has("tool") && has("allow", "permit", "restrict", "whitelist"):
		return "allowed_tools"
	case has("invoc", "invok") && has("model", "disable", "auto"):
		return "disable_model_invocation"
	}
	return ""
}

// lettersOf returns the visible letters of a key, in lower case.
func lettersOf(key string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsLetter(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, key)
}

// Nearest returns the word that typed is a slip for, or "".
func Nearest(typed string, words []string) string {
	return nearest(strings.ToLower(typed), words, 1+len(typed)/8)
}

func nearest(typed string, words []string, slips int) (best string) {
	letters := []rune(typed)
	for _, word := range words {
		if max(len(word)-len(letters), len(letters)-len(word)) > slips {
			continue
		}
		if d := distance(letters, []rune(strings.ToLower(word))); d <= slips {
			best = word
			slips = d - 1
		}
	}
	return best
}

// distance counts the insertions, deletions, changes and swaps between two words.
func distance(a, b []rune) int {
	before, above, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		before, above, row = above, row, before
		row[0] = i + 1
		for j := range b {
			row[j+1] = 1 + min(row[j], above[j], above[j+1])
			if a[i] == b[j] {
				row[j+1] = above[j]
			} else if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], before[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
