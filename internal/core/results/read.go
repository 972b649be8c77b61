package results

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/skillgate/skillgate/internal/format/wire"
)

// Name is the name of the tool that reads a kept result.
const Name = "skillgate__result"

// Definition is that tool, as MCP lists it.
const Definition = `{"name":"` + Name + `",` +
	`"description":"Read a large tool result that was kept aside, by its id. Give grep, jq or offset.",` +
	`"inputSchema":{"type":"object","properties":{` +
	`"id":{"type":"string"},` +
	`"grep":{"type":"string","description":"Regular expression; gives the matching lines and their count. All lower case matches any case"},` +
	`"context":{"type":"integer","description":"Lines to show around each match"},` +
	`"jq":{"type":"string","description":"jq filter. Text that is not JSON is a list of lines"},` +
	`"offset":{"type":"integer","description":"Byte to start at; negative counts from the end"},` +
	`"limit":{"type":"integer","description":"Most bytes to return"}},` +
	`"required":["id"]},` +
	`"annotations":{"readOnlyHint":true,"openWorldHint":false}}`

// The bytes of an answer, unless the model asks for more or fewer.
const (
	pageBytes    = 10_000
	matchesBytes = 4000
	leastBytes   = 100
)

// A request is one call of the tool.
type request struct {
	Grep, JQ               string
	Offset, Limit, Context int
}

// Read answers a call of the tool. Its error is worded for the model.
func (s Shelf) Read(ctx context.Context, arguments json.RawMessage) (string, error) {
	view := wire.View(arguments)
	// Models also send numbers as strings, which Int reads.
	r := request{
		Grep: view.Get("grep").String(), JQ: view.Get("jq").String(),
		Offset: int(view.Get("offset").Int()), Limit: int(view.Get("limit").Int()), Context: int(view.Get("context").Int()),
	}
	if r.Grep != "" && r.JQ != "" {
		return "", errors.New(`give "grep" or "jq", not both; in jq, select(test("…")) searches`)
	}
	usual := pageBytes
	if r.Grep != "" {
		usual = matchesBytes
	}
	r.Limit = max(leastBytes, min(cmp.Or(r.Limit, usual), cmp.Or(s.Limit, pageBytes)))

	file, err := s.open(strings.TrimSpace(view.Get("id").Str))
	if err != nil {
		return "", err
	}
	defer file.Close()
	if r.Grep != "" || r.JQ != "" {
		return filterApart(ctx, file, r)
	}
	return readPage(file, r)
}

func readPage(file *os.File, r request) (string, error) {
	info, err := file.Stat()
	if err != nil {
		return "", err
	}
	size := int(info.Size())
	start, err := r.start(size)
	if err != nil {
		return "", err
	}
	data := make([]byte, min(r.Limit+2*utf8.UTFMax, size-start))
	if _, err := file.ReadAt(data, int64(start)); err != nil && !errors.Is(err, io.EOF) {
		return "", err
	}
	text := tail(string(data), len(data))
	start += len(data) - len(text)
	text = head(text, r.Limit)

	end := start + len(text)
	if end == size {
		return fmt.Sprintf("%s\n[bytes %d to the end, at %d]", text, start, size), nil
	}
	return fmt.Sprintf("%s\n[bytes %d to %d of %d; go on with \"offset\": %d]", text, start, end, size, end), nil
}

// start returns where the request begins in a text of this size.
func (r request) start(size int) (int, error) {
	if r.Offset < 0 {
		return max(0, size+r.Offset), nil
	}
	if r.Offset > size {
		return 0, fmt.Errorf("the offset is past the end, which is at %d", size)
	}
	return r.Offset, nil
}
