package wire

import (
	"bytes"
	"encoding/json"
)

// Marshal is like [json.Marshal], but leaves "<", ">" and "&" as they are.
func Marshal(value any) (json.RawMessage, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSuffix(out.Bytes(), []byte("\n")), err
}

// Encode is like [Marshal], for a value that is known to encode.
func Encode(value any) json.RawMessage {
	data, err := Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}
