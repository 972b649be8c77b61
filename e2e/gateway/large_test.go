package gateway_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/testenv"
)

// keptAside makes a call whose answer must be shortened, and returns a reader of the rest.
func keptAside(t *testing.T, tool string, arguments object) func(how, text string) string {
	t.Helper()
	e := testenv.New(t)
	e.Configure(object{"mcpServers": object{"s": testenv.Fake(t)}})
	c := e.Serve(nil, "--host", "opencode")
	notice := c.Use(tool, string(wire.Encode(arguments)))
	id := regexp.MustCompile(`"id": "(\w+)"`).FindStringSubmatch(notice)
	if id == nil || len(notice) > 4000 {
		t.Fatalf("%d bytes: %.300s", len(notice), notice)
	}
	return func(how, text string) string {
		return c.Use("skillgate__result", string(wire.Encode(object{"id": id[1], how: text})))
	}
}

func withBlocks(block func(i int) object) object {
	var blocks []object
	for i := range 2000 {
		blocks = append(blocks, block(i))
	}
	return object{"result": string(wire.Encode(object{"content": blocks}))}
}

func TestALargeProtocolErrorIsKeptAside(t *testing.T) {
	t.Parallel()
	read := keptAside(t, "s__refuse", object{"trace": strings.Repeat("frame ", 20_000) + "the cause"})
	testenv.Contains(t, read("grep", "the cause"), "1 matching line")
}

func TestManyLinksAreKeptAside(t *testing.T) {
	t.Parallel()
	read := keptAside(t, "s__raw", withBlocks(func(i int) object {
		return object{"type": "resource_link", "name": "file", "uri": fmt.Sprint("file:///", i)}
	}))
	testenv.Contains(t, read("jq", ".[1999].uri"), "file:///1999")
}

func TestBlocksOfIndentedJSONAreOneList(t *testing.T) {
	t.Parallel()
	read := keptAside(t, "s__raw", withBlocks(func(i int) object {
		return object{"type": "text", "text": fmt.Sprintf("{\n  \"name\": \"n\\u00e9v %d\",\n  \"level\": \"ERROR\"\n}", i)}
	}))
	if got := read("jq", "length, .[3].name"); got != "2000\nnév 3" {
		t.Errorf("jq gave %q", got)
	}
	testenv.Contains(t, read("grep", "név 1999"), "1 matching line")
	testenv.Contains(t, read("grep", `error\|fatal`), "2000 matching lines")
	testenv.Contains(t, read("grep", `(?<=v )500`), "no regular expression")
}
