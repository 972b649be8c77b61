package manage_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/skillgate/skillgate/internal/testenv"
)

func TestACommentGoesWithTheEntryOnItsLine(t *testing.T) {
	const before = `{
  "mcpServers": { // all of them
    // above
    "one": {"command": "x"}, // about one
    "two": { // about two
      "command": "x" // inside
    } /* end of two */,
    "kept": {"command": "x"}, // about kept
    "last": {"url": "http://127.0.0.1:1/mcp"} // about last
  },
  "permissions": {
    "ask": ["a", "b", // about both
      "c"], // about the list
    "deny": [
      "d", /* about d */ // and more
      "e", // about e
      "f" // about f
    ]
  }
}`
	const after = `{
  "mcpServers": { // all of them
    // above
    // inside
    "kept": {"command": "x"} // about kept
  },
  "permissions": {
    "ask": ["a" // about both
      ], // about the list
    "deny": [
      "e" // about e
    ]
  }
}`
	for _, newline := range []string{"\n", "\r\n"} {
		e := testenv.New(t)
		e.Write(userFile, strings.ReplaceAll(before, "\n", newline))
		for _, name := range []string{"one", "two", "last"} {
			e.OK("mcp", "remove", name)
		}
		e.OK("permissions", "remove", "b", "c", "d", "f")
		if diff := cmp.Diff(strings.ReplaceAll(after, "\n", newline), e.Read(userFile)); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
	}
}
