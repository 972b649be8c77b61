package serve_test

import (
	"path/filepath"
	"testing"

	"github.com/skillgate/skillgate/internal/testenv"
)

func testdata(name string) string {
	return filepath.Join(testenv.Root(), "e2e", "serve", "testdata", name)
}

func TestTypeScriptClientWithRealServers(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	env := testenv.New(t)
	env.Configure(object{"mcpServers": object{
		"files":      object{"command": testenv.NPM(t, ".bin/mcp-server-filesystem"), "args": []string{env.Dir}},
		"memory":     object{"command": testenv.NPM(t, ".bin/mcp-server-memory"), "env": object{"MEMORY_FILE_PATH": env.Path("~/memory.jsonl")}},
		"everything": object{"command": testenv.NPM(t, ".bin/mcp-server-everything")},
	}})
	env.Write(".sage/skills/knots/SKILL.md", "---\nname: knots\ndescription: Choose and tie a knot in a rope\n---\n"+
		"Tie $ARGUMENTS. To join ropes, read references/bends.md.\n")
	env.Write(".sage/skills/knots/references/bends.md", "A sheet bend joins two ropes.\n")
	env.Setenv("NODE_PATH", testenv.NPM(t, "."))

	client := env.Program(testenv.Installed(t, "node"), testdata("client.cjs"), testenv.Binary(t), env.Write("tides.txt", "High water at noon.\n"))
	if out, err := client.CombinedOutput(); err != nil || string(out) != "done\n" {
		t.Fatalf("%v\n%s", err, out)
	}
}
