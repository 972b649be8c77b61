package results

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/itchyny/gojq"
)

// jq returns a filter's outputs, one a line and with strings bare. The offset
// counts in that output. A filter can read neither files nor variables.
func jq(text string, r request) (string, error) {
	query, err := gojq.Parse(r.JQ)
	if err != nil {
		return "", fmt.Errorf("jq: %w", err)
	}
	input, err := jqInput(text)
	if err != nil {
		return "", err
	}

	var out strings.Builder
	enough := func() bool { return r.Offset >= 0 && out.Len()-r.Offset > r.Limit+1 }
	for outputs := query.Run(input); !enough(); {
		value, ok := outputs.Next()
		if !ok {
			break
		}
		if err := writeValue(&out, value); err != nil {
			return "", fmt.Errorf("jq: %w", err)
		}
	}
	if out.Len() == 0 {
		return "[the filter gave nothing]", nil
	}

	whole := strings.TrimSuffix(out.String(), "\n")
	start, err := r.start(len(whole))
	if err != nil {
		return "", err
	}
	rest := tail(whole, len(whole)-start)
	page := head(rest, r.Limit)
	if len(page) < len(rest) {
		next := len(whole) - len(rest) + len(page)
		page += fmt.Sprintf("\n[there is more: narrow the filter, or repeat it with \"offset\": %d]", next)
	}
	return page, nil
}

func writeValue(out *strings.Builder, value any) error {
	switch value := value.(type) {
	case error:
		if halt, ok := errors.AsType[*gojq.HaltError](value); ok && halt.Value() == nil {
			return nil
		}
		return value
	case string:
		out.WriteString(value)
	default:
		encoded, _ := gojq.Marshal(value) // it encodes all that a filter gives
		out.Write(encoded)
	}
	return out.WriteByte('\n')
}

func jqInput(text string) (any, error) {
	form := formOf(text)
	values := []any{}
	if form == plainText {
		for line := range strings.Lines(text) {
			values = append(values, strings.TrimRight(line, "\r\n"))
		}
		return values, nil
	}

	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber() // large integers keep their digits
	for decoder.More() {
		var value any
		if err := decoder.Decode(&value); err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	if form == oneValue {
		return values[0], nil
	}
	return values, nil
}
