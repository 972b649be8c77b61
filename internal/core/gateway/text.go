package gateway

import (
	"strings"
	"unicode"

	"github.com/skillgate/skillgate/internal/format/plain"
)

// wireSize returns the bytes that text takes inside a JSON string, however
// eagerly it is escaped. Budgets are counted in these.
func wireSize(text string) int {
	size := 0
	for _, r := range text {
		size += runeSize(r)
	}
	return size
}

func runeSize(r rune) int {
	switch {
	case r == '"' || r == '\\' || r == '\n':
		return len(`\n`)
	case r < ' ' || r == '<' || r == '>' || r == '&' || r == '\u2028' || r == '\u2029' || r == unicode.ReplacementChar:
		return len(`\u003c`)
	}
	return len(string(r))
}

// clip returns text on one line and within a budget, cut at a word if one ends near.
func clip(text string, budget int) string {
	const ellipsis, longestWord = "…", 16
	if len(text) > 16*budget {
		text = strings.ToValidUTF8(text[:max(0, 16*budget)], "")
	}
	text = plain.OneLine(text)
	if wireSize(text) <= budget {
		return text
	}
	size := len(ellipsis)
	for i, r := range text {
		size += runeSize(r)
		if size > budget {
			if space := strings.LastIndexByte(text[:i+1], ' '); space > 0 && i-space < longestWord {
				i = space
			}
			text = text[:i]
			break
		}
	}
	if text == "" {
		return ""
	}
	return strings.TrimRight(text, " ,;:") + ellipsis
}

// fitList joins as many items as fit a budget, and marks that there are more.
func fitList(items []string, budget int) string { return fitJoined(items, ", ", budget) }

func fitJoined(items []string, separator string, budget int) string {
	const more = "…"
	if whole := strings.Join(items, separator); wireSize(whole) <= budget {
		return whole
	}
	var fitted []string
	size := len(more)
	for _, item := range items {
		if needs := wireSize(item) + len(separator); size+needs <= budget {
			fitted = append(fitted, item)
			size += needs
		}
	}
	return strings.Join(append(fitted, more), separator)
}
