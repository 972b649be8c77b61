package mcpserver

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/skillgate/skillgate/internal/core/catalog"
	"github.com/skillgate/skillgate/internal/core/gateway"
	"github.com/skillgate/skillgate/internal/core/live"
	"github.com/skillgate/skillgate/internal/core/route"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/servers/pool"
)

// An MCP App is a page that a host shows for a tool's result. The host finds it
// in its tool list, so such a tool is always listed to a host that shows apps.
// The page calls its server's tools by that server's names, so those are listed
// too, marked for the host to keep from the model.

const (
	appsExtension = "io.modelcontextprotocol/ui"
	appMediaType  = "text/html;profile=mcp-app"
	pageScheme    = "ui://"

	// The older place of a tool's page in its _meta, which hosts still read.
	flatPageKey = "ui/resourceUri"
)

func declaresApps(capabilities json.RawMessage) bool {
	return wire.ParseObject(wire.ParseObject(capabilities).Get("extensions")).Get(appsExtension) != nil
}

// mayHaveApps picks the servers that were not listed for such a host: many offer their apps to no other.
func mayHaveApps(s *live.Snapshot) []string { return s.Pool.Names((*pool.Server).MayOfferMore) }

// apps are those of one catalog.
type apps struct {
	listed []listedTool
	called map[string]string // from a listed name to the catalog's
	owners map[string]string // from a page's address to its server
}

type listedTool struct {
	gateway.Tool
	entry catalog.Entry
}

func (a *account) currentApps() *apps { return a.apps.of(a.snapshot(), findApps) }

func findApps(s *live.Snapshot) *apps {
	a := &apps{called: map[string]string{}, owners: map[string]string{}}
	withPages := map[string]bool{}
	for e := range s.All(route.Tool) {
		page := pageOf(e.Definition)
		if page == "" || e.Server == "" {
			continue
		}
		withPages[e.Server] = true
		a.owners[page] = cmp.Or(a.owners[page], e.Server)
		if !e.AppOnly {
			a.list(e, e.Name, "model")
		}
	}
	if len(withPages) == 0 {
		return a
	}

	var callable []catalog.Entry
	holders := map[string]int{}
	for e := range s.All(route.Tool) {
		if withPages[e.Server] && isOpenToApps(e.Definition) && !e.NamedBy(s.Config.NativeOnly) {
			callable = append(callable, e)
			holders[e.Tool]++
		}
	}
	for _, e := range callable {
		// A call does not say which page it comes from, so a name that could mean two tools means none.
		_, inCatalog := s.Find(route.Tool, e.Tool)
		if holders[e.Tool] == 1 && !inCatalog && !gateway.IsCapability(e.Tool) {
			a.list(e, e.Tool, "app")
		}
	}
	return a
}

func pageOf(definition json.RawMessage) string {
	if !bytes.Contains(definition, []byte("resourceUri")) {
		return ""
	}
	meta := wire.View(definition).Get("_meta")
	return strings.Clone(cmp.Or(meta.Get("ui.resourceUri").Str, meta.Get(flatPageKey).Str))
}

func isOpenToApps(definition json.RawMessage) bool {
	visibility := wire.View(definition).Get("_meta.ui.visibility")
	return !visibility.IsArray() || slices.ContainsFunc(visibility.Array(), func(who gjson.Result) bool { return who.Str == "app" })
}

// list adds a tool under a name, for the model or for the app.
func (a *apps) list(e catalog.Entry, name, audience string) {
	var address string
	if page := pageOf(e.Definition); page != "" && a.owners[page] != e.Server {
		address = aliasOf(location{e.Server, page})
	}
	fields := wire.ParseObject(showOnlyTo(audience, e.Definition, address))
	fields.Set("name", wire.Quote(name))
	a.listed = append(a.listed, listedTool{gateway.Tool{Name: name, Definition: fields.JSON()}, e})
	a.called[name] = e.Name
}

// showOnlyTo sets who may see a tool and, if one is given, its page's address.
func showOnlyTo(audience string, definition json.RawMessage, address string) json.RawMessage {
	fields := wire.ParseObject(definition)
	meta := wire.ParseObject(fields.Get("_meta"))
	ui := wire.ParseObject(meta.Get("ui"))
	ui.Set("visibility", wire.Encode([]string{audience}))
	if address != "" {
		ui.Set("resourceUri", wire.Quote(address))
		meta.Set(flatPageKey, wire.Quote(address))
	}
	meta.Set("ui", ui.JSON())
	fields.Set("_meta", meta.JSON())
	return fields.JSON()
}

// addTo adds the apps' tools to a list. A host lets a page call any tool of its
// own server, which it takes the gateway to be, so the others are closed to pages.
func (a *apps) addTo(tools []gateway.Tool, run *gateway.Run) []gateway.Tool {
	if len(a.listed) == 0 {
		return tools
	}
	var all []gateway.Tool
	offers := run.Offers(gateway.Caller{})
	for _, tool := range a.listed {
		tool.entry.AppOnly = false // which would count against it
		if offers(tool.entry) {
			all = append(all, tool.Tool)
		}
	}
	for _, tool := range tools {
		if a.called[tool.Name] == "" {
			all = append(all, gateway.Tool{Name: tool.Name, Definition: showOnlyTo("model", tool.Definition, "")})
		}
	}
	return all
}

// appTool returns the catalog's name of a tool that is listed for an app's sake, or "".
func (r *request) appTool(listed string) string {
	if !r.showsApps || gateway.IsCapability(listed) {
		return ""
	}
	return r.currentApps().called[listed]
}
