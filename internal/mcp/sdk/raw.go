package sdk

import (
	"encoding/json"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skillgate/skillgate/internal/format/wire"
)

// The SDK decodes messages into structs and maps, which drops unknown fields,
// sorts keys and rounds large integers. This file carries the original bytes
// past it, in all four directions.

// rawKey names the original bytes in the two places where the SDK passes data
// from a transport to a handler: a request's header and a result's _meta.
const rawKey = "Skillgate-Raw"

// keepParams records a request's params for [keptParams], and takes out of them
// the payloads, which the SDK would decode in vain and might refuse.
func keepParams(header http.Header, request *jsonrpc.Request) {
	header[rawKey] = []string{string(request.Params)}
	if params := wire.ParseObject(request.Params); params != nil {
		params.Delete("arguments", "inputResponses")
		request.Params = params.JSON()
	}
}

func keptParams(request mcp.Request) json.RawMessage {
	return json.RawMessage(request.GetExtra().Header.Get(rawKey))
}

// keepResult wraps a client's answer for [keptResult]. The filler content lets
// the wrapper decode as an elicitation, sampling or roots result alike.
func keepResult(response *jsonrpc.Response) {
	if response.Error == nil {
		response.Result = wire.Encode(object{
			"_meta":   object{rawKey: string(response.Result)},
			"content": object{"type": "text", "text": ""},
		})
	}
}

func keptResult(result mcp.Result) json.RawMessage {
	raw, _ := result.GetMeta()[rawKey].(string)
	return json.RawMessage(raw)
}

// rawParams and rawResult are sent as they are.
type (
	rawParams struct {
		mcp.ParamsBase
		json.RawMessage
	}
	rawResult struct {
		mcp.ResultBase
		json.RawMessage
	}
)

type object = map[string]any

// refusal returns the line that answers a message which cannot be used.
func refusal(id json.RawMessage, code int64, reason error) []byte {
	if !json.Valid(id) {
		id = json.RawMessage("null")
	}
	return wire.Message{ID: id, Error: wire.Errorf(code, "%v", reason)}.Append(nil)
}

func codeOfUnreadable(message []byte) int64 {
	if json.Valid(message) {
		return wire.CodeInvalidRequest
	}
	return wire.CodeParse
}
