package manage_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/testenv"
)

func TestQuestionAboutALogTakesATwentiethOfIt(t *testing.T) {
	testenv.Slow(t)
	e := testenv.New(t)
	var log strings.Builder
	for i := range 50_000 {
		fmt.Fprintf(&log, "12:%02d:%02d INFO worker %d served /orders/%d in %d ms\n", i/60%60, i%60, i%8, i, i%97)
		if i == 31_337 {
			log.WriteString("12:42:17 FATAL the disk /dev/sdb1 is full\n")
		}
	}
	arguments := string(wire.Encode(object{"path": e.Write("app.log", log.String())}))
	e.Configure(object{"mcpServers": object{"files": object{"command": testenv.NPM(t, ".bin/mcp-server-filesystem"), "args": []string{e.Dir}}}})
	e.Write("~/.claude/settings.json", `{"permissions": {"allow": ["mcp__files"]}}`)

	// This server repeats the text as structured content, which some hosts show instead.
	client := e.Serve(nil, "--host", "claude")
	first := client.OK("tools/call", `{"name": "capability_call", "arguments": {"name": "files__read_text_file", "arguments": `+arguments+`}}`)
	id := regexp.MustCompile(`"id": "(\w+)"`).FindStringSubmatch(first.Get("content.0.text").Str)
	if id == nil {
		t.Fatalf("no id in %.500s", first.Raw)
	}

	restarted := e.Serve(nil, "--host", "claude")
	answer := restarted.Use("skillgate__result", `{"id": "`+id[1]+`", "grep": "fatal|error"}`)
	testenv.Contains(t, answer, "1 matching line", "/dev/sdb1 is full")
	if spent := len(first.Raw) + len(answer); spent > log.Len()/20 {
		t.Errorf("the answer took %d bytes of %d", spent, log.Len())
	}

	// A client that knows the tool's outputSchema gets what that promises.
	client.Call("capability_discover", `{"name": "files__read_text_file"}`)
	typed := client.OK("tools/call", `{"name": "files__read_text_file", "arguments": `+arguments+`}`)
	if typed.Get("structuredContent.content").Str != log.String() {
		t.Errorf("the structured content is not whole: %.300s", typed.Raw)
	}
	if e.OK("call", "files__read_text_file", arguments) != log.String() {
		t.Error("the command did not get the whole result")
	}
}
