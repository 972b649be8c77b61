package oauth

import (
	"cmp"
	"context"
	"net/http"
	"path/filepath"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/platform/store"
)

// A challenge is what a server says when it turns a request away.
type challenge struct {
	Metadata string   // the address of its resource metadata
	Scopes   []string // that the request needs

	status int
	bearer bool   // it asks for a token in so many words
	fault  string // the token's, such as "invalid_token"
}

func challengeOf(response *http.Response) challenge {
	status := response.StatusCode
	if status != http.StatusUnauthorized && status != http.StatusForbidden {
		return challenge{status: status}
	}
	// Amazon's API Gateway renames the header.
	headers := slices.Concat(response.Header.Values("Www-Authenticate"), response.Header.Values("X-Amzn-Remapped-Www-Authenticate"))
	return parseChallenge(status, headers)
}

func parseChallenge(status int, headers []string) challenge {
	c := challenge{status: status}
	for _, header := range headers {
		parsed, _ := oauthex.ParseWWWAuthenticate([]string{header}) // discovery can do without
		for _, offer := range parsed {
			c.Metadata = cmp.Or(c.Metadata, offer.Params["resource_metadata"])
			if offer.Scheme == "bearer" {
				c.bearer = true
				c.fault = cmp.Or(c.fault, offer.Params["error"])
				c.Scopes = union(c.Scopes, strings.Fields(offer.Params["scope"]))
			}
		}
	}
	return c
}

func (c challenge) wantsScope() bool { return c.fault == "insufficient_scope" }

// wantsToken reports whether a token, or a newer one, would let the request in.
func (c challenge) wantsToken() bool {
	return !c.wantsScope() && (c.status == http.StatusUnauthorized || c.fault == "invalid_token")
}

// asksForLogin is like wantsToken for a request that had none, which some
// servers forbid outright.
func (c challenge) asksForLogin() bool {
	return c.status == http.StatusUnauthorized || c.bearer || c.Metadata != ""
}

// pastChallenges holds what calls were asked for, since a login cannot make
// those calls to find out.
func pastChallenges(def config.Server) store.Entry {
	return store.Entry{Path: filepath.Join(config.CacheDir(), "challenges", entryID(def)), Version: 1}
}

func recallChallenge(def config.Server) challenge {
	var past challenge
	past.bearer = pastChallenges(def).ReadJSON(&past) == nil // there may have been none
	return past
}

func (c challenge) remember(def config.Server) {
	past := recallChallenge(def)
	c.Metadata = cmp.Or(c.Metadata, past.Metadata)
	c.Scopes = union(past.Scopes, c.Scopes)
	_, _ = pastChallenges(def).WriteJSON(c) // oauth.scopes still works
}

// provoke makes requests without a token until one is challenged, since many
// servers let a client in as far as their lists. Otherwise it returns how the
// first was answered.
func (w *web) provoke(ctx context.Context) (challenge, error) {
	const sessionHeader = "Mcp-Session-Id"
	const call = `"id":3,"method":"tools/call","params":{"name":"skillgate_no_such_tool","arguments":{}}`
	var first challenge
	var session string
	for i, step := range []struct{ method, message string }{
		{http.MethodPost, `"id":1,"method":"initialize","params":{"protocolVersion":"` + wire.Handshake + `","capabilities":{},"clientInfo":{"name":"skillgate","version":"login"}}`},
		{http.MethodPost, `"method":"notifications/initialized"`},
		{http.MethodPost, `"id":2,"method":"tools/list","params":{}`},
		{http.MethodPost, call},
		{http.MethodGet, ""}, // the SSE transport's opening
		{http.MethodDelete, ""},
	} {
		if step.method == http.MethodDelete && session == "" {
			break
		}
		body := ""
		if step.message != "" {
			body = `{"jsonrpc":"2.0",` + step.message + "}"
		}
		request, err := http.NewRequestWithContext(ctx, step.method, w.server.String(), strings.NewReader(body))
		if err != nil {
			return first, withoutAddress(err)
		}
		request.Header.Set("Accept", "application/json, text/event-stream")
		request.Header.Set("Content-Type", "application/json")
		if session != "" {
			request.Header.Set(sessionHeader, session)
		}
		// A server that works has no reason to end, or even to begin, a stream of events.
		if step.method == http.MethodGet && first.status == http.StatusOK {
			continue
		}
		response, err := w.Do(request)
		if err != nil && i == 0 {
			return first, withoutAddress(err)
		}
		if err != nil {
			break
		}
		answer := challengeOf(response)
		if step.message == call && !answer.asksForLogin() {
			answer, _ = challengeIn(resultOf(response))
		}
		_ = response.Body.Close()
		if answer.asksForLogin() {
			return answer, nil
		}
		if i == 0 {
			first = answer
			session = response.Header.Get(sessionHeader)
		}
	}
	return first, nil
}
