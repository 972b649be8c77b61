package upstream

import (
	"bytes"
	"io"
	"strconv"
	"time"

	"github.com/skillgate/skillgate/internal/format/wire"
)

// An eventStream reads server-sent events, across reconnections.
type eventStream struct {
	lastID string        // where to resume
	retry  time.Duration // how long the server wants us to wait first
}

// read calls handle for each event with data until body ends, which is no error.
func (e *eventStream) read(body io.Reader, handle func(name string, data []byte)) error {
	var name string
	var data []byte
	id := e.lastID
	lines := wire.NewReader(body)
	for {
		line, err := lines.Line()
		if err != nil && err != io.EOF { //nolint:errorlint // readers return a bare EOF
			return err
		}
		// Some servers leave out the blank line after their last event.
		if len(line) == 0 {
			e.lastID = id
			if len(data) > 0 {
				handle(name, data)
			}
			if err != nil {
				return nil
			}
			name, data = "", nil
			continue
		}
		field, value, _ := bytes.Cut(line, []byte(":"))
		value = bytes.TrimPrefix(value, []byte(" "))
		switch string(field) {
		case "event":
			name = string(value)
		case "id":
			id = string(value)
		case "retry":
			if ms, err := strconv.ParseUint(string(value), 10, 31); err == nil {
				e.retry = time.Duration(ms) * time.Millisecond
			}
		case "data":
			if data == nil {
				data = value
				continue
			}
			data = append(data, '\n')
			data = append(data, value...)
			if len(data) > wire.MaxMessage {
				return wire.ErrTooLarge
			}
		}
	}
}

func isMessage(event string) bool { return event == "" || event == "message" }
