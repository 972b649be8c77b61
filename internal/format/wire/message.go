// Package wire reads and writes MCP's JSON-RPC messages without decoding their
// payloads, so that key order, unknown fields and large integers survive.
package wire

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/tidwall/gjson"
)

// A Message is a request, a notification or a response.
type Message struct {
	ID     json.RawMessage // nil in a notification
	Method string          // "" in a response
	Params json.RawMessage
	Result json.RawMessage
	Error  *Error
}

// An Error is the error of a response.
type Error = jsonrpc.Error

// Errorf returns an Error with a formatted message.
func Errorf(code int64, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// AsError returns the Error in err's chain, or else err as an internal error.
func AsError(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	return &Error{Code: CodeInternal, Message: err.Error()}
}

// The error codes of JSON-RPC and MCP.
const (
	CodeParse              = -32700
	CodeInvalidRequest     = -32600
	CodeMethodNotFound     = -32601
	CodeInvalidParams      = -32602
	CodeInternal           = -32603
	CodeUnsupportedVersion = -32022
)

// maxDepth bounds a message's nesting, and so the stack that checking it takes.
const maxDepth = 5000

// The errors of [Parse].
var (
	ErrSyntax  = errors.New("not valid JSON")
	ErrTooDeep = fmt.Errorf("nested deeper than the limit of %d levels", maxDepth)
	ErrNotRPC  = errors.New("not a JSON-RPC message")
)

// Parse reads one message, whose raw parts are slices of data. With an error
// it returns what it could make out, so that the right request can be failed.
func Parse(data []byte) (Message, error) {
	var m Message
	var versioned bool
	for _, member := range ParseObject(data) {
		switch member.Key {
		case "jsonrpc":
			versioned = true
		case "id":
			m.ID = member.Value
		case "method":
			m.Method = Text(member.Value)
		case "params":
			m.Params = member.Value
		case "result":
			m.Result = member.Value
		case "error":
			m.Error = parseError(member.Value)
		}
	}
	switch {
	case NestsDeeper(data, maxDepth):
		return m, ErrTooDeep
	case !gjson.ValidBytes(data):
		return m, ErrSyntax
	case !versioned, m.Method == "" && m.Result == nil && m.Error == nil:
		return m, ErrNotRPC
	}
	return m, nil
}

func parseError(raw json.RawMessage) *Error {
	if IsNull(raw) {
		return nil
	}
	fields := ParseObject(raw)
	code, err := strconv.ParseInt(string(fields.Get("code")), 10, 64)
	if err != nil {
		return &Error{Code: CodeInternal, Message: string(raw)}
	}
	return &Error{Code: code, Message: Text(fields.Get("message")), Data: fields.Get("data")}
}

// Append appends the message to buf as one line, newline included.
func (m Message) Append(buf []byte) []byte {
	const envelope = 64
	if buf == nil {
		buf = make([]byte, 0, envelope+len(m.ID)+len(m.Method)+len(m.Params)+len(m.Result))
	}
	start := len(buf)
	buf = append(buf, `{"jsonrpc":"2.0"`...)
	if m.ID != nil {
		buf = append(append(buf, `,"id":`...), m.ID...)
	}
	switch {
	case m.Method != "":
		buf = gjson.AppendJSONString(append(buf, `,"method":`...), m.Method)
		if m.Params != nil {
			buf = append(append(buf, `,"params":`...), m.Params...)
		}
	case m.Error != nil:
		buf = append(append(buf, `,"error":`...), encodeError(m.Error)...)
	case m.Result == nil:
		buf = append(buf, `,"result":{}`...)
	default:
		buf = append(append(buf, `,"result":`...), m.Result...)
	}
	flatten(buf[start:])
	return append(buf, '}', '\n')
}

func encodeError(e *Error) json.RawMessage {
	fields := Object{{"code", strconv.AppendInt(nil, e.Code, 10)}, {"message", Quote(e.Message)}}
	if e.Data != nil {
		fields.Set("data", e.Data)
	}
	return fields.JSON()
}

// flatten turns line breaks into spaces. In valid JSON they occur only between
// tokens, so the value stays the same.
func flatten(data []byte) {
	for _, lineBreak := range []byte{'\n', '\r'} {
		for rest := data; ; {
			i := bytes.IndexByte(rest, lineBreak)
			if i < 0 {
				break
			}
			rest[i], rest = ' ', rest[i+1:]
		}
	}
}
