package llm

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/skillgate/skillgate/internal/format/wire"
)

// extras puts together, from the chunks of a stream, the fields that a server
// adds to Chat Completions. They hold the model's reasoning or a signature of
// it, and each server has names of its own: reasoning_content, reasoning_details,
// extra_content and more. So all are kept, and sent back as they came.
type extras map[string]any

// growingText is a string that arrives in pieces.
type growingText []byte

func (t growingText) MarshalText() ([]byte, error) { return t, nil }

// add takes in the members of one chunk's object, except the standard ones.
func (e extras) add(object gjson.Result, standard ...string) {
	object.ForEach(func(key, piece gjson.Result) bool {
		if piece.Type != gjson.Null && !slices.Contains(standard, key.Str) {
			e[key.Str] = merge(e[key.Str], key.Str, piece)
		}
		return true
	})
}

func (e extras) fields() wire.Object {
	if len(e) == 0 {
		return nil
	}
	return wire.ParseObject(wire.Encode(e))
}

// merge returns a value with its next piece added.
func merge(value any, key string, piece gjson.Result) any {
	switch {
	case piece.IsObject():
		object, begun := value.(extras)
		if !begun {
			object = extras{}
		}
		object.add(piece)
		return object
	case piece.IsArray():
		items, _ := value.([]any)
		return mergeItems(items, piece.Array())
	case piece.Type == gjson.String && !comesWhole(key):
		text, _ := value.(growingText)
		return append(text, piece.Str...)
	case piece.Raw == `""` && value != nil:
		return value
	}
	return json.RawMessage(piece.Raw)
}

func mergeItems(items []any, pieces []gjson.Result) []any {
	if items == nil {
		items = []any{}
	}
	for _, piece := range pieces {
		if last := len(items) - 1; last >= 0 && continues(items[last], piece) {
			items[last] = merge(items[last], "", piece)
		} else {
			items = append(items, merge(nil, "", piece))
		}
	}
	return items
}

// comesWhole reports whether a string under this key is a label or a seal,
// which a server may repeat in every chunk but never splits.
func comesWhole(key string) bool {
	isIn := func(word string) bool { return strings.Contains(strings.ToLower(key), word) }
	return slices.Contains([]string{"type", "id", "format", "data"}, key) ||
		slices.ContainsFunc([]string{"signature", "encrypted", "opaque"}, isIn)
}

// continues reports whether a piece belongs to the block before it. A signature
// covers a whole block, so one that goes back in pieces is refused.
func continues(previous any, piece gjson.Result) bool {
	block, isObject := previous.(extras)
	if !isObject || !piece.IsObject() {
		return false
	}
	known := func(key string) string {
		raw, _ := block[key].(json.RawMessage)
		return wire.View(raw).String()
	}
	for _, key := range []string{"type", "index", "id", "signature", "data"} {
		before, now := known(key), piece.Get(key).String()
		if before != "" && now != "" && before != now {
			return false
		}
	}
	sealed := known("signature") != "" || known("data") != ""
	return !sealed || piece.Get("index").Exists()
}
