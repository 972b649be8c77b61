package wire

import (
	"bytes"
	"encoding/json"
	"reflect"
	"slices"
	"unsafe"

	"github.com/tidwall/gjson"
)

// An Object is a JSON object whose members keep their order and their bytes.
type Object []Member

// A Member is one key of an [Object] and its value.
type Member struct {
	Key   string
	Value json.RawMessage
}

// View gives read access to JSON without copying it. The result, and any
// string taken from it, is valid for as long as data stays unchanged.
func View(data []byte) gjson.Result {
	return gjson.Parse(unsafe.String(unsafe.SliceData(data), len(data)))
}

// ParseObject splits valid JSON into its members, which are slices of data.
// Anything but an object has none.
func ParseObject(data []byte) Object {
	view := View(data)
	if !view.IsObject() {
		return nil
	}
	o := make(Object, 0, 4)
	view.ForEach(func(key, value gjson.Result) bool {
		o = append(o, Member{key.Str, slice(data, value)})
		return true
	})
	return o
}

// ParseArray splits valid JSON into its elements, which are slices of data.
// Anything but an array has none.
func ParseArray(data []byte) []json.RawMessage {
	var elements []json.RawMessage
	if view := View(data); view.IsArray() {
		view.ForEach(func(_, value gjson.Result) bool {
			elements = append(elements, slice(data, value))
			return true
		})
	}
	return elements
}

func slice(data []byte, part gjson.Result) json.RawMessage {
	end := min(part.Index+len(part.Raw), len(data))
	return data[min(part.Index, end):end:end]
}

// Get returns the value of key, or nil. Of repeated keys the last counts, as
// it does for most JSON parsers.
func (o Object) Get(key string) json.RawMessage {
	for _, member := range slices.Backward(o) {
		if member.Key == key {
			return member.Value
		}
	}
	return nil
}

// Set gives key this value, in its place if it has one.
func (o *Object) Set(key string, value json.RawMessage) {
	found := false
	for i, member := range *o {
		if member.Key == key {
			(*o)[i].Value, found = value, true
		}
	}
	if !found {
		*o = append(*o, Member{key, value})
	}
}

// Delete removes these keys.
func (o *Object) Delete(keys ...string) {
	*o = slices.DeleteFunc(*o, func(m Member) bool { return slices.Contains(keys, m.Key) })
}

// JSON encodes the object.
func (o Object) JSON() json.RawMessage {
	size := 2
	for _, member := range o {
		size += len(member.Key) + len(member.Value) + len(`"":,`)
	}
	buf := append(make([]byte, 0, size), '{')
	for i, member := range o {
		if i > 0 {
			buf = append(buf, ',')
		}
		buf = append(append(gjson.AppendJSONString(buf, member.Key), ':'), member.Value...)
	}
	return append(buf, '}')
}

// NestsDeeper reports whether JSON nests objects and arrays past limit.
func NestsDeeper(data []byte, limit int) bool {
	depth := 0
	for i := 0; i < len(data) && depth <= limit; i++ {
		switch data[i] {
		case '"':
			i = closingQuote(data, i)
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		}
	}
	return depth > limit
}

func closingQuote(data []byte, opening int) int {
	for at := opening; ; {
		next := bytes.IndexByte(data[at+1:], '"')
		if next < 0 {
			return len(data)
		}
		at += 1 + next
		backslashes := 0
		for data[at-1-backslashes] == '\\' {
			backslashes++
		}
		if backslashes%2 == 0 {
			return at
		}
	}
}

// Take removes one member from an object. An object without it keeps its bytes.
func Take(object json.RawMessage, key string) (value, rest json.RawMessage) {
	if !bytes.Contains(object, []byte(key)) {
		return nil, object
	}
	members := ParseObject(object)
	value = members.Get(key)
	if value == nil {
		return nil, object
	}
	members.Delete(key)
	return value, members.JSON()
}

// Quote encodes s as a JSON string.
func Quote(s string) json.RawMessage { return gjson.AppendJSONString(nil, s) }

// Text decodes a JSON string. Anything else gives "".
func Text(raw json.RawMessage) string { return gjson.ParseBytes(raw).Str }

// Equal reports whether two JSON values, either of which may be absent, say the same.
func Equal(a, b json.RawMessage) bool {
	var x, y any
	return bytes.Equal(a, b) || json.Unmarshal(a, &x) == nil && json.Unmarshal(b, &y) == nil && reflect.DeepEqual(x, y)
}

// IsNull reports whether a value is absent or null.
func IsNull(raw json.RawMessage) bool { return len(raw) == 0 || string(raw) == "null" }
