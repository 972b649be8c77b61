package oauth

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"strings"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/format/wire"
)

// challengeIn returns the challenge of a tool's result, where a server made for OpenAI's Apps SDK puts it.
func challengeIn(result json.RawMessage) (c challenge, found bool) {
	view := wire.View(result)
	if !view.Get("isError").Bool() {
		return c, false
	}
	var headers []string
	for _, header := range view.Get("_meta.mcp/www_authenticate").Array() {
		headers = append(headers, strings.Trim(header.Str, "'")) // as its documentation has them
	}
	return parseChallenge(http.StatusOK, headers), len(headers) > 0
}

// Remedy returns what the user must do if a result turns its call away for want of a
// login, and otherwise nil. The call may have run in part, so it is not made again.
func Remedy(def config.Server, result json.RawMessage) error {
	if !def.MayLogIn() {
		return nil
	}
	c, found := challengeIn(result)
	if !found {
		return nil
	}
	if c.wantsScope() && len(c.Scopes) > 0 {
		return scopeNeeded(def, c)
	}
	c.remember(def)
	return loginNeeded(def, "for this tool")
}

// resultOf returns the result in the response to a call, if there is one.
func resultOf(response *http.Response) json.RawMessage {
	body := io.LimitReader(response.Body, maxDocument)
	if !strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		reply, _ := io.ReadAll(body) // half of one has no result
		return wire.ParseObject(reply).Get("result")
	}
	// The stream may stay open after the reply.
	for lines := bufio.NewScanner(body); lines.Scan(); {
		m, err := wire.Parse(bytes.TrimPrefix(lines.Bytes(), []byte("data:")))
		if err == nil && m.Method == "" {
			return m.Result
		}
	}
	return nil
}
