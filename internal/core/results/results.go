// Package results keeps a tool's large result out of a model's context. The
// model gets its size, its shape, its beginning and an id, and reads on with
// the tool [Name]: by offset, with grep or with jq.
package results

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/format/wire"
)

// A Shelf holds the results that were kept for one owner. Any process with the
// same folder and owner can read them, and nobody else.
type Shelf struct {
	Dir   string // shared by all owners
	Owner string
	Limit int // the most bytes of text that the model gets at once; 0 is no limit
}

// Shorten returns an MCP result with its text set aside, if that is past the
// limit. Images and every other part stay as they are. So does structuredContent
// if typed is set, which says that the client knows the tool's outputSchema.
//
// With an error comes the whole result, so that nothing is lost.
func (s Shelf) Shorten(result json.RawMessage, typed bool) (json.RawMessage, error) {
	if s.Limit <= 0 || len(result) <= s.Limit {
		return result, nil
	}
	fields := wire.ParseObject(result)
	blocks := wire.ParseArray(fields.Get("content"))
	texts := s.textsToKeep(blocks)
	structured := fields.Get("structuredContent")
	if typed || len(structured) <= s.Limit {
		structured = nil
	}
	if len(texts) == 0 && structured == nil {
		return result, nil
	}

	notice, err := s.keepParts(texts, structured)
	if err != nil {
		return result, err
	}
	if structured != nil {
		fields.Delete("structuredContent")
	}
	fields.Set("content", replaceBlocks(blocks, texts, notice))
	return fields.JSON(), nil
}

// Saving returns how many bytes fewer a model reads of a result once it is
// shortened. A host shows the content or the structured content, and not both.
func Saving(whole, short json.RawMessage) int {
	if len(whole) == len(short) {
		return 0
	}
	shown := func(result json.RawMessage) int {
		fields := wire.ParseObject(result)
		return max(len(fields.Get("content")), len(fields.Get("structuredContent")))
	}
	return shown(whole) - shown(short)
}

// A textBlock is a content block that a model reads as text.
type textBlock struct {
	index int
	text  string
	uri   string // if it is an embedded resource
}

// textsToKeep returns nothing if the texts fit. A few short ones beside a large
// one stay in the result, since they often say what to do next.
func (s Shelf) textsToKeep(blocks []json.RawMessage) []textBlock {
	var texts []textBlock
	total := 0
	for i, raw := range blocks {
		block := textBlock{index: i}
		switch view := wire.View(raw); view.Get("type").Str {
		case "text":
			block.text = view.Get("text").Str
		case "resource":
			block.text = view.Get("resource.text").Str
			block.uri = view.Get("resource.uri").Str
		case "resource_link":
			block.text = view.Raw
		}
		if block.text != "" {
			texts = append(texts, block)
			total += len(block.text)
		}
	}
	if total <= s.Limit {
		return nil
	}
	largest := slices.MaxFunc(texts, func(a, b textBlock) int { return cmp.Compare(len(a.text), len(b.text)) })
	if total-len(largest.text) <= s.Limit/10 {
		return []textBlock{largest}
	}
	return texts
}

// keepParts stores the texts as one and the structured content as another, and
// returns what the model is told in their place.
func (s Shelf) keepParts(texts []textBlock, structured json.RawMessage) (string, error) {
	data := wire.View(structured).Raw
	if len(texts) == 0 {
		id, err := s.keep(data)
		return s.notice(id, data), err
	}

	text := joinTexts(texts)
	id, err := s.keep(text)
	if err != nil {
		return "", err
	}
	notice := s.notice(id, text)
	if data == "" || data == text {
		return notice, nil
	}
	id, err = s.keep(data)
	return notice + fmt.Sprintf("\n\nIts structured form, JSON of %d bytes, has the id %q.", len(data), id), err
}

func joinTexts(texts []textBlock) string {
	var parts []string
	for _, block := range texts {
		if block.uri != "" && len(texts) > 1 {
			parts = append(parts, "# "+block.uri)
		}
		parts = append(parts, block.text)
	}
	return strings.Join(parts, "\n")
}

// replaceBlocks puts the notice where the first of the kept texts was, or else last.
func replaceBlocks(blocks []json.RawMessage, kept []textBlock, notice string) json.RawMessage {
	at := len(blocks)
	if len(kept) > 0 {
		at = kept[0].index
	}
	if len(kept) == 1 && kept[0].uri != "" {
		notice = "Resource " + kept[0].uri + "\n" + notice
	}
	for _, block := range kept {
		blocks[block.index] = nil
	}
	blocks = slices.Insert(blocks, at, fmt.Appendf(nil, `{"type":"text","text":%s}`, wire.Quote(notice)))

	var remaining [][]byte
	for _, block := range blocks {
		if block != nil {
			remaining = append(remaining, block)
		}
	}
	return fmt.Appendf(nil, "[%s]", bytes.Join(remaining, []byte(",")))
}
