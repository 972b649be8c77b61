package skillgate

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"strings"

	"github.com/skillgate/skillgate/internal/core/gateway"
	"github.com/skillgate/skillgate/internal/format/wire"
)

// A Result is what a tool call gave.
type Result struct {
	Text    string          // for the model; other kinds of content are only named
	Images  []Image         // for a model that takes them
	IsError bool            // the call failed or was refused, and Text says why
	Raw     json.RawMessage // the MCP result
}

// An Image is a picture in a [Result].
type Image struct {
	MediaType string
	Data      []byte
}

func resultOf(raw json.RawMessage) Result {
	result := Result{Raw: raw}
	result.Text, result.IsError = gateway.ResultText(raw)
	for _, block := range wire.View(raw).Get("content").Array() {
		mediaType := cmp.Or(block.Get("mimeType").Str, block.Get("resource.mimeType").Str)
		if !strings.HasPrefix(mediaType, "image/") {
			continue
		}
		data, err := base64.StdEncoding.DecodeString(cmp.Or(block.Get("data").Str, block.Get("resource.blob").Str))
		if err == nil && len(data) > 0 {
			result.Images = append(result.Images, Image{strings.Clone(mediaType), data})
		}
	}
	return result
}

// Call runs one of [Run.Tools] for the model. Every failure is a result that
// the model can read, so a caller has only its own context to check.
func (r *Run) Call(ctx context.Context, name string, arguments json.RawMessage) Result {
	arguments, err := gateway.ParseArguments(arguments)
	var raw json.RawMessage
	if err == nil {
		raw, err = r.core.Call(ctx, gateway.Call{Name: name, Arguments: arguments}, r.caller)
	}
	if err != nil {
		raw = gateway.ErrorResult(err.Error())
	}
	return resultOf(raw)
}

// Call runs any tool of the catalog for the user, under their permissions, and
// returns its whole result. Confirm is as in [RunOptions]. Every failure but
// the tool's own is an error.
func (g *Gateway) Call(ctx context.Context, name string, arguments json.RawMessage, confirm Confirm) (Result, error) {
	arguments, err := gateway.ParseArguments(arguments)
	if err != nil {
		return Result{}, err
	}
	caller := gateway.Caller{Confirm: confirm.forCore(), OutsideHost: g.inferred}
	raw, err := g.core.NewRun().CallDirect(ctx, gateway.Call{Name: name, Arguments: arguments}, caller)
	if err != nil {
		return Result{}, err
	}
	return resultOf(raw), nil
}
