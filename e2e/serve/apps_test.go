package serve_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/testenv"
)

const (
	showsApps = `{"extensions":{"io.modelcontextprotocol/ui":{"mimeTypes":["text/html;profile=mcp-app"]}}}`
	page      = "ui://app/index.html"
)

// appServer has a tool with a page, one for that page alone, and two plain ones.
// Each answers with the server's name and its own.
func appServer(t *testing.T, name string) object {
	server := mcp.NewServer(&mcp.Implementation{Name: name}, nil)
	for tool, ui := range map[string]object{
		"show":            {"resourceUri": page},
		"refresh-" + name: {"visibility": []string{"app"}},
		"count-" + name:   nil,
		"wipe-" + name:    nil,
	} {
		definition := &mcp.Tool{Name: tool, Description: "A tool", InputSchema: object{"type": "object"}}
		if ui != nil {
			definition.Meta = object{"ui": ui}
		}
		server.AddTool(definition, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: name + " " + tool + strings.Repeat(" ", 50_000)}}}, nil
		})
	}
	server.AddResourceTemplate(&mcp.ResourceTemplate{Name: "pages", URITemplate: "ui://app/{file}"},
		func(context.Context, *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
			return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{URI: page, MIMEType: "text/html;profile=mcp-app", Text: name}}}, nil
		})
	site := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))
	t.Cleanup(site.Close)
	return object{"url": site.URL}
}

func TestApps(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		env := testenv.New(t)
		env.Configure(object{
			"mcpServers":  object{"map": appServer(t, "map"), "pdf": appServer(t, "pdf"), "fake": testenv.Fake(t)},
			"permissions": object{"deny": []string{"map__wipe-map"}},
		})
		p := w.connect(newPeer(t, w.revision, showsApps), env, "--host", "opencode")
		testenv.Contains(t, p.greeting.Get("capabilities.extensions").Raw, "io.modelcontextprotocol/ui")
		tools := p.ok("tools/list", `{}`).Get("tools")
		seenBy := func(audience string) string {
			return strings.Join(texts(tools.Get(`#(_meta.ui.visibility.0=="`+audience+`")#.name`)), " ")
		}
		equal(t, "the model's tools", seenBy("model"), "map__show pdf__show "+theFour)
		equal(t, "the pages' tools", seenBy("app"), "count-map refresh-map count-pdf refresh-pdf wipe-pdf")

		for _, server := range []string{"map", "pdf"} {
			address := tools.Get(`#(name=="` + server + `__show")._meta.ui.resourceUri`).Str
			equal(t, address+" is unchanged", address == page, server == "map")
			content := p.ok("resources/read", about(address)).Get("contents.0")
			equal(t, "the page", content.Get("uri").Str[:5]+content.Get("text").Str, "ui://"+server)
			equal(t, "its address", content.Get("uri").Str, address)
			equal(t, "the whole result", strings.TrimSpace(p.text(native(server+"__show", `{}`))), server+" show")
			equal(t, "a page's call", strings.TrimSpace(p.text(native("refresh-"+server, `{}`))), server+" refresh-"+server)
		}
		for _, closed := range []string{native("wipe-map", `{}`), native("show", `{}`), native("echo", `{}`), byName("map__refresh-map", `{}`)} {
			p.refusal(closed)
		}
	})
}

func TestAppsCostOtherClientsNothing(t *testing.T) {
	t.Parallel()
	env := testenv.New(t)
	env.Configure(object{"mcpServers": object{"map": appServer(t, "map")}})
	env.OK("list")
	p := newPeer(t, wire.Handshake, "").overStdio(env)
	equal(t, "tools", p.listed(), theFour)
	p.refusal(native("refresh-map", `{}`))
	testenv.Contains(t, p.text(byName("map__show", `{}`)), "map show")
}
