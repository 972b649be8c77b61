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
	"github.com/skillgate/skillgate/internal/testenv"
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

func TestFiveHitsFitAThousandBytes(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		var found []Match
		var text strings.Builder
		for range DefaultLimit {
			e := catalog.Entry{
				Kind: rapid.SampledFrom([]route.Kind{route.Tool, route.Skill}).Draw(t, "kind"),
				Name: costlyText.Draw(t, "name"), Server: costlyText.Draw(t, "server"), Description: costlyText.Draw(t, "description"),
			}
			found = append(found, Match{Entry: e})
			text.WriteString(hitLine(e, hitBudget) + "\n")
		}
		if result := TextResult(text.String() + nextStep(found)); len(result) > 900 || strings.Count(text.String(), "\n") != DefaultLimit {
			t.Fatalf("%d bytes leave no room for the envelope: %s", len(result), result)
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
	if !strings.HasPrefix(text, "Incomplete") || strings.Count(text, "tool ledger") != DefaultLimit || len(TextResult(text)) > 900 {
		t.Errorf("%d bytes: %s", len(TextResult(text)), text)
	}
}

func TestGuideNamesWhatFitsAndThenTopics(t *testing.T) {
	small := openWith(t, object{"mcpServers": object{"tracker": testenv.Fake(t)}}, nil)
	small.Complete(t.Context())
	testenv.Contains(t, small.Guide(), "from: tracker", "comprehensive-testing, greet, rust-expert")

	files := map[string]string{}
	for i := range 300 {
		subject := []string{"kubernetes", "invoices", "genomics"}[i%3]
		files[fmt.Sprintf(".agents/skills/s%d.md", i)] = fmt.Sprintf("---\nname: %s-%d\ndescription: All about %[1]s.\n---\nBody.", subject, i)
	}
	large := openWith(t, object{"mcpServers": object{strings.Repeat("long", 200): testenv.Fake(t, "-generate", "500")}}, files)
	large.Complete(t.Context())
	testenv.Contains(t, large.Guide(), "kubernetes", "invoices", "genomics")
	if size := large.ContextSize().With; size > 2100 {
		t.Errorf("%d bytes leave no room for the envelope", size)
	}
}
