package gateway

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/skillgate/skillgate/internal/core/catalog"
	"github.com/skillgate/skillgate/internal/core/route"
	"github.com/skillgate/skillgate/internal/format/plain"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/testenv"
	"github.com/skillgate/skillgate/skill"
)

// costlyText is made of what takes the most room in JSON.
var costlyText = rapid.StringOfN(rapid.RuneFrom([]rune("ab <\"\\\n\x00界😀")), 0, 400, -1)

func TestClipKeepsItsBudget(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		text, budget := costlyText.Draw(t, "text"), rapid.IntRange(0, 300).Draw(t, "budget")
		clipped := clip(text, budget)
		encoded, _ := json.Marshal(clipped)
		if len(encoded)-2 > budget || !utf8.ValidString(clipped) || !strings.HasPrefix(plain.OneLine(text), strings.TrimSuffix(clipped, "…")) {
			t.Fatalf("clipped to %s", encoded)
		}
	})
}

func TestNoteOfFailedServersComesOutOfTheHits(t *testing.T) {
	servers := object{}
	for i := range 10 {
		servers[fmt.Sprintf("a-server-that-is-missing-%d", i)] = object{"command": "no-such-program"}
	}
	g := openWith(t, object{"mcpServers": servers}, nil)
	for i := range DefaultLimit {
		register(t, g, fmt.Sprintf("ledger%d", i), strings.Repeat("Posts an invoice to the ledger. ", 20))
	}
	text := use(t, g.NewRun(), Caller{}, Catalog, `{"query":"post an invoice"}`)
	if !strings.HasPrefix(text, "Incomplete") || strings.Count(text, "tool ledger") != DefaultLimit || len(TextResult(text)) > 1400 {
		t.Errorf("%d bytes: %s", len(TextResult(text)), text)
	}
}

// costlyEntry draws an entry whose every part is as dear as can be.
func costlyEntry(t *rapid.T) catalog.Entry {
	properties := object{}
	for _, name := range rapid.SliceOfN(costlyText, 0, 6).Draw(t, "arguments") {
		properties[name] = object{"enum": rapid.SliceOfN(costlyText, 0, 3).Draw(t, "choices")}
	}
	return catalog.Entry{
		Kind: rapid.SampledFrom([]route.Kind{route.Tool, route.Skill}).Draw(t, "kind"),
		Name: costlyText.Draw(t, "name"), Server: costlyText.Draw(t, "server"), Description: costlyText.Draw(t, "description"),
		Skill:      &skill.Skill{},
		Definition: wire.Encode(object{"inputSchema": object{"properties": properties}}),
	}
}

func TestFiveHitsAndHintsKeepTheirBudgets(t *testing.T) {
	run := openWith(t, nil, nil).NewRun()
	testenv.Property(t, func(t *rapid.T) {
		var found []Match
		for range DefaultLimit {
			found = append(found, Match{Entry: costlyEntry(t)})
		}
		hits := run.hitLists(make([]route.Query, 1), []Results{{Matches: found}}, hitsBudget/DefaultLimit)
		if result := TextResult(hits); len(result) > 1400 || strings.Count(hits, "\n") != DefaultLimit {
			t.Fatalf("%d bytes leave no room for the envelope: %s", len(result), result)
		}
		if advice := run.Advice(found); wireSize(advice) > 1200 || strings.Count(advice, "\n") != DefaultLimit+1 {
			t.Fatalf("%d bytes of advice: %s", wireSize(advice), advice)
		}
	})
}

func TestSignature(t *testing.T) {
	const tool = `{"required":["path","mode"],"$defs":{"Point":{"type":"object","properties":{"x":{},"y":{}},"required":["x"]}},"properties":{
		"depth":{"anyOf":[{"type":"integer"},{"type":"null"}]},"path":{"type":"string"},"mode":{"enum":["fast","safe"]},
		"points":{"type":"array","items":{"$ref":"#/$defs/Point"}},"force":{"type":["null","boolean"]}}}`
	for _, test := range []struct {
		schema string
		budget int
		want   string
	}{
		{tool, 200, "(path, mode: fast|safe, depth?: int, points?: {x, y?}[], force?: bool)"},
		{tool, 50, "(path, mode: fast|safe, depth?, points?, force?)"},
		{tool, 30, "(path, mode: fast|safe, …)"},
		{`{"type":"object"}`, 30, "()"},
		{`{"oneOf":[{"required":["a"]}]}`, 30, "(…)"},
		{`{"properties":{"self":{"$ref":"#/properties/self"}}}`, 30, "(self?: any)"},
	} {
		if got := signature([]byte(test.schema), test.budget); got != test.want {
			t.Errorf("within %d: %s, want %s", test.budget, got, test.want)
		}
	}
}
