package serve_test

import (
	"context"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/testenv"
)

// The TypeScript SDK has no 2026-07-28 yet, so the Go SDK is the second opinion on that.
func TestGoClientOfTheStatelessRevision(t *testing.T) {
	t.Parallel()
	env, journal := withFake(t, object{"permissions": object{"ask": []string{"fake__ask"}}})
	for _, transport := range []mcp.Transport{
		&mcp.CommandTransport{Command: env.Command("serve")},
		&mcp.StreamableClientTransport{Endpoint: serveHTTP(t, env, "--no-auth").url},
	} {
		var asked []string
		client := mcp.NewClient(&mcp.Implementation{Name: "go", Version: "1"}, &mcp.ClientOptions{
			ElicitationHandler: func(_ context.Context, r *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
				asked = append(asked, r.Params.Message)
				return &mcp.ElicitResult{Action: "accept", Content: object{}}, nil
			},
		})
		session, err := client.Connect(t.Context(), transport, nil)
		if err != nil {
			t.Fatal(err)
		}
		equal(t, "revision", session.InitializeResult().ProtocolVersion, wire.Stateless)
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "capability_call", Arguments: object{"name": "fake__ask"}})
		if err != nil || len(asked) != 2 {
			t.Fatalf("error %v after the questions %q", err, asked)
		}
		testenv.Contains(t, asked[0], "Allow fake__ask")
		equal(t, "the server's question", asked[1], "Who?")
		testenv.Contains(t, result.Content[0].(*mcp.TextContent).Text, "accept")
		equal(t, "closing", session.Close(), nil)
	}
	equal(t, "calls", len(journal.Lines("tools/call")), 2)
}
