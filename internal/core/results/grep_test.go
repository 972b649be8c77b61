package results

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/skillgate/skillgate/internal/testenv"
)

func TestLiteralsMatchAsThePatternDoes(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		line := strings.Repeat(".", longLine) + rapid.StringMatching(`[abc]{1,40}`).Draw(t, "line")
		pattern := rapid.StringMatching(`[abc]{1,3}(\|[abc]{0,3}){0,2}`).Draw(t, "pattern")
		from := rapid.IntRange(longLine, len(line)).Draw(t, "from")
		quick := newMatcher(line, pattern)
		plain := matcher{text: line, pattern: quick.pattern}
		if got, want := quick.find(line, from), plain.find(line, from); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}
