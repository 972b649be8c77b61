package agent

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/skillgate/skillgate/internal/agent/llm"
	"github.com/skillgate/skillgate/internal/testenv"
)

func TestShorteningEndsAndKeepsTheConversationWellFormed(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		var h history
		for run := range rapid.IntRange(1, 5).Draw(t, "runs") {
			if run > 0 {
				h.settle("ended")
			}
			h.begin("prompt")
			for _, size := range rapid.SliceOfN(rapid.IntRange(0, 5000), 0, 6).Draw(t, "results") {
				h.add(llm.Message{FromModel: true, Calls: []llm.Call{{}}})
				h.add(llm.Message{Results: []llm.Result{{Text: strings.Repeat("x", size)}}})
			}
		}
		for cuts := 0; h.shorten() != ""; cuts++ {
			if cuts > 20 || h.messages[0].Text != "prompt" || h.messages[h.prompt].Text != "prompt" {
				t.Fatalf("after %d cuts: %+v", cuts, h)
			}
			for i, m := range h.messages {
				if m.FromModel != (i%2 == 1) || m.FromModel && len(m.Calls) != len(h.messages[i+1].Results) {
					t.Fatalf("message %d is out of place in %+v", i, h)
				}
			}
		}
		if len(h.messages) > 3 {
			t.Fatalf("gave up with %d messages", len(h.messages))
		}
	})
}
