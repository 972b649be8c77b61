package faults_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/skillgate/skillgate/internal/testenv"
)

// challengeInResults has the server let everybody in, and turn some calls away with a result that has this challenge.
func (p *provider) challengeInResults(challenge any, turnsAway func(tool string, admitted bool) bool) {
	p.with(func() {
		p.gate = func(w http.ResponseWriter, r *http.Request) bool {
			body, _ := io.ReadAll(r.Body)
			r.Body = io.NopCloser(bytes.NewReader(body))
			request := gjson.ParseBytes(body)
			if request.Get("method").Str != "tools/call" || !turnsAway(request.Get("params.name").Str, p.admits(r)) {
				return true
			}
			w.Header().Set("Content-Type", "text/event-stream")
			fmt.Fprintf(w, "event: message\ndata: {\"jsonrpc\":\"2.0\",\"id\":%s,\"result\":%s}\n\n", request.Get("id").Raw, turnedAway(challenge))
			return false
		}
	})
}

func turnedAway(challenge any) string {
	encoded, _ := json.Marshal(challenge)
	return `{"content":[{"type":"text","text":"Who are you?"}],"isError":true,"n":12345678901234567890,"_meta":{"mcp/www_authenticate":` + string(encoded) + `}}`
}

func TestLoginFollowsAChallengeInAResult(t *testing.T) {
	for name, form := range map[string]func(string) any{
		"a list":           func(text string) any { return []string{text} },
		"a text":           func(text string) any { return text },
		"in single quotes": func(text string) any { return []string{"'" + text + `, error="insufficient_scope"'`} },
	} {
		t.Run(name, func(t *testing.T) {
			p, env := guarded(t)
			challenge := form(fmt.Sprintf(`Bearer resource_metadata="%s/resource-metadata", scope="read"`, p.URL))
			p.challengeInResults(challenge, func(tool string, admitted bool) bool { return tool == "echo" && !admitted })
			h := serve(t, env)
			testenv.Contains(t, h.call("docs__echo", "{}").Raw, "Who are you?", remedy)

			result := gjson.Get(env.Run("call", "docs__echo", "--json").Stdout, "@ugly")
			added := result.Get("content.1").Raw
			testenv.Contains(t, added, remedy)
			equal(t, "the rest of the result", strings.Replace(result.Raw, ","+added, "", 1), turnedAway(challenge))

			signIn(t, env)
			equal(t, "scope", p.state().scope, "read")
			h.succeeds("docs__echo", "{}")
		})
	}
}

func TestLoginFindsAChallengeInAResultBeforeAnyCall(t *testing.T) {
	p, env := guarded(t)
	challenge := fmt.Sprintf(`Bearer resource_metadata="%s/resource-metadata", scope="read"`, p.URL)
	p.challengeInResults(challenge, func(_ string, admitted bool) bool { return !admitted })
	signIn(t, env)
	equal(t, "scope", p.state().scope, "read")
}

func TestAResultAsksForAMissingScope(t *testing.T) {
	p, env := guarded(t)
	signIn(t, env)
	challenge := fmt.Sprintf(`Bearer error="insufficient_scope", scope="write", resource_metadata="%s/resource-metadata"`, p.URL)
	p.challengeInResults(challenge, func(tool string, _ bool) bool { return tool == "echo" })
	testenv.Contains(t, env.Run("call", "docs__echo").Stderr, `scope "write"`, remedy)
	signIn(t, env)
	testenv.Contains(t, p.state().scope, "write")

	// With a header of its own, the entry can have no login.
	env.Configure(object{"mcpServers": object{"docs": object{"url": p.resource, "headers": object{"Authorization": "Bearer mine"}}}})
	stderr := env.Run("call", "docs__echo").Stderr
	testenv.Contains(t, stderr, "Who are you?")
	testenv.Lacks(t, stderr, remedy)
}
