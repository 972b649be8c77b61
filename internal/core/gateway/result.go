package gateway

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/skillgate/skillgate/internal/format/wire"
)

// TextResult returns an MCP result that holds one text.
func TextResult(text string) json.RawMessage {
	return fmt.Appendf(nil, `{"content":[%s]}`, wire.TextContent(text))
}

// ErrorResult returns an MCP result that reports a failure.
func ErrorResult(text string) json.RawMessage {
	return fmt.Appendf(nil, `{"content":[%s],"isError":true}`, wire.TextContent(text))
}

// ResultText returns what can be read of an MCP result, and whether it reports a failure.
func ResultText(result json.RawMessage) (text string, failed bool) {
	fields := wire.ParseObject(result)
	var parts []string
	for _, block := range wire.ParseArray(fields.Get("content")) {
		parts = append(parts, contentText(block))
	}
	return cmp.Or(strings.Join(parts, "\n"), string(fields.Get("structuredContent"))), isError(result)
}

func isError(result json.RawMessage) bool { return wire.View(result).Get("isError").Raw == "true" }

// contentText returns the text of one content block, or says what else it is.
func contentText(block json.RawMessage) string {
	view := wire.View(block)
	for _, path := range []string{"text", "resource.text"} {
		if text := view.Get(path); text.Exists() {
			return strings.Clone(text.Str)
		}
	}
	what := cmp.Or(view.Get("uri").Str, view.Get("resource.uri").Str, view.Get("mimeType").Str)
	return fmt.Sprintf("[%s: %s]", view.Get("type").Str, what)
}
