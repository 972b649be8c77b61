package skillfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/tailscale/hujson"
)

// DecodeJSON reads one of the JSON files that go with skills, as people save
// them: comments and trailing commas are fine.
func DecodeJSON(data []byte, v any) *Error {
	// The line end closes a comment on the last line.
	data, err := hujson.Standardize([]byte(strings.TrimRight(decode(data), "\n") + "\n"))
	if err != nil {
		fault := &Error{Line: 1}
		_, _ = fmt.Sscanf(err.Error(), "hujson: line %d", &fault.Line)
		fault.Message = fmt.Sprintf("this is not JSON: %v", errors.Unwrap(err))
		return fault
	}
	err = json.Unmarshal(data, v)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		line := 1 + strings.Count(string(data[:mismatch.Offset]), "\n")
		if mismatch.Field == "" {
			return &Error{line, "a JSON " + mismatch.Value + " does not belong here"}
		}
		return &Error{line, fmt.Sprintf("%s cannot be a JSON %s", mismatch.Field, mismatch.Value)}
	} else if err != nil {
		return &Error{1, err.Error()}
	}
	return nil
}
