package gateway

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"unicode"

	"github.com/skillgate/skillgate/internal/wire"
)

// TextResult returns an MCP result that holds one text.
func TextResult(text string) json.RawMessage {
	return fmt.Appendf(nil, `{"content":[%s]}`, textContent(text))
}

// ErrorResult returns an MCP result that reports a failure.
func ErrorResult(text string) json.RawMessage {
	return fmt.Appendf(nil, `{"content":[%s],"isError":true}`, textContent(text))
}

func textContent(text string) []byte {
	return fmt.Appendf(nil, `{"type":"text","text":%s}`, wire.Quote(text))
}

// withText adds a text, if there is one, after a result's own content.
func withText(result json.RawMessage, text string) json.RawMessage {
	fields := wire.ParseObject(result)
	if text == "" || fields.Get("content") == nil {
		return result
	}
	var blocks [][]byte
	for _, block := range wire.ParseArray(fields.Get("content")) {
		blocks = append(blocks, block)
	}
	fields.Set("content", fmt.Appendf(nil, "[%s]", bytes.Join(append(blocks, textContent(text)), []byte(","))))
	return fields.JSON()
}

// ResultText returns what can be read of an MCP result, and whether it reports a failure.
func ResultText(result json.RawMessage) (text string, isError bool) {
	fields := wire.ParseObject(result)
	var parts []string
	for _, block := range wire.ParseArray(fields.Get("content")) {
		parts = append(parts, ContentText(block))
	}
	return cmp.Or(strings.Join(parts, "\n"), string(fields.Get("structuredContent"))), string(fields.Get("isError")) == "true"
}

// ContentText returns the text of one content block, or says what else it is.
func ContentText(block json.RawMessage) string {
	view := wire.View(block)
	for _, path := range []string{"text", "resource.text"} {
		if text := view.Get(path); text.Exists() {
			return strings.Clone(text.Str)
		}
	}
	what := cmp.Or(view.Get("uri").Str, view.Get("resource.uri").Str, view.Get("mimeType").Str)
	return fmt.Sprintf("[%s: %s]", view.Get("type").Str, what)
}

// oneLine keeps someone else's text from adding lines to ours.
func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
}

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
	if text = oneLine(text); wireSize(text) <= budget {
		return text
	}
	size := len(ellipsis)
	for i, r := range text {
		if size += runeSize(r); size > budget {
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
func fitList(items []string, budget int) string {
	const separator, more = ", ", "…"
	if whole := strings.Join(items, separator); wireSize(whole) <= budget {
		return whole
	}
	var fitted []string
	size := len(more)
	for _, item := range items {
		if needs := wireSize(item) + len(separator); size+needs <= budget {
			fitted, size = append(fitted, item), size+needs
		}
	}
	return strings.Join(append(fitted, more), separator)
}
