package skillfile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"syscall"

	"github.com/tailscale/hujson"

	"github.com/skillgate/skillgate/internal/platform/store"
)

// maxJSONSize is far above a marketplace of ten thousand plugins.
const maxJSONSize = 32 << 20

// ReadJSON is like [DecodeJSON], for a file. Its error names the file.
func ReadJSON(path string, v any) error {
	data, err := store.ReadFile(path, maxJSONSize)
	if errors.Is(err, syscall.ENOTDIR) {
		return fs.ErrNotExist
	} else if err != nil {
		return err
	}
	// Some are read on every prompt, and nearly all are plain JSON, which is several times quicker.
	if json.Unmarshal(data, v) == nil {
		return nil
	}
	if _, fault := DecodeJSON(data, v); fault != nil {
		return fmt.Errorf("%s:%d: %s", path, fault.Line, fault.Message)
	}
	return nil
}

// DecodeJSON reads one of the JSON files that go with skills, as people save them:
// comments and trailing commas are fine. For a list, it returns the line of each item.
func DecodeJSON(data []byte, v any) (lines []int, fault *Error) {
	data = []byte(decode(data) + "\n") // the line end closes a comment on the last line
	if len(bytes.TrimSpace(data)) == 0 {
		return nil, &Error{1, "the file is empty"}
	}
	root, err := hujson.Parse(data)
	if err != nil {
		fault = &Error{1, fmt.Sprintf("this is not JSON: %v", errors.Unwrap(err))}
		_, _ = fmt.Sscanf(err.Error(), "hujson: line %d", &fault.Line)
		return nil, fault
	}
	line, counted := 1, 0
	lineAt := func(offset int) int {
		line += bytes.Count(data[counted:offset], []byte("\n"))
		counted = offset
		return line
	}

	root.Standardize() // which leaves every byte in its place
	err = json.Unmarshal(root.Pack(), v)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return nil, &Error{lineAt(min(int(mismatch.Offset), len(data))), fmt.Sprintf("%s cannot be a JSON %s", cmp.Or(mismatch.Field, "this"), mismatch.Value)}
	} else if err != nil {
		return nil, &Error{1, err.Error()}
	}
	if list, ok := root.Value.(*hujson.Array); ok {
		for _, item := range list.Elements {
			lines = append(lines, lineAt(item.StartOffset))
		}
	}
	return lines, nil
}
