package wire

import (
	"bytes"
	"encoding/json"
	"fmt"
)

// TextContent returns a content block that holds a text.
func TextContent(text string) []byte {
	return fmt.Appendf(nil, `{"type":"text","text":%s}`, Quote(text))
}

// WithText adds a text, if there is one, after a result's own content.
func WithText(result json.RawMessage, text string) json.RawMessage {
	fields := ParseObject(result)
	if text == "" || fields.Get("content") == nil {
		return result
	}
	var blocks [][]byte
	for _, block := range ParseArray(fields.Get("content")) {
		blocks = append(blocks, block)
	}
	fields.Set("content", fmt.Appendf(nil, "[%s]", bytes.Join(append(blocks, TextContent(text)), []byte(","))))
	return fields.JSON()
}
