package authoring

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/testenv"
)

const (
	manifest    = ".claude-plugin/plugin.json"
	marketplace = ".claude-plugin/marketplace.json"
	projectFile = ".skillgate.json"
)

func encode(v any) string {
	data, _ := json.Marshal(v)
	return string(data)
}

// books makes a folder of the repository a plugin with a skill, a shared file and a hook.
func (r repo) books(folder string) {
	r.put(folder+"/"+manifest, `{"name": "books", "version": "1.0.0"}`)
	r.put(folder+"/skills/ledger/SKILL.md", skillFile("ledger", "Tidies a ledger.")+"Run `python ${CLAUDE_PLUGIN_ROOT}/lib/total.py`.")
	r.put(folder+"/lib/total.py", "print(1)")
	r.put(folder+"/hooks/hooks.json", "{}")
}

func (r repo) serve(servers string) {
	r.put(".mcp.json", `{"mcpServers": {`+servers+`}}`)
	r.commit()
}

func TestAddInstallsAWholePlugin(t *testing.T) {
	r := newRepo(t)
	r.books(".")
	r.put("tests/broken/SKILL.md", skillFile("fixture", "For tests."))
	fake := testenv.Fake(t, "-log", "${CLAUDE_PLUGIN_DATA}/journal")
	r.serve(`"db": ` + encode(fake) + `, "live": {"type": "ws", "url": "wss://example.com"}`)

	fails(t, r.Run("add", r.url), "books 1.0.0", "lib/total.py", "db {", "hooks: only a host", "server live:", "tests/broken: not among")
	if _, err := os.Stat(r.Path(projectFile)); err == nil {
		t.Error("the server was added before the user agreed")
	}
	fails(t, r.Run("add", r.url, "--plugin", "other"), "is the plugin books")
	r.OK("add", r.url, "--yes")

	listed := r.OK("list")
	testenv.Contains(t, listed, "books:ledger", "books:pdf", "db__echo")
	testenv.Lacks(t, listed, "fixture")
	testenv.Contains(t, r.OK("show", "ledger"), filepath.ToSlash(r.Path(".sage/skills/books/lib/total.py")))
	testenv.Contains(t, r.Read(".sage/skills.data/books/journal"), "start")
	testenv.Lacks(t, filepath.ToSlash(r.Read(projectFile)), filepath.ToSlash(r.Dir))
	r.wantUpToDate("update")

	// A teammate has only the lock file.
	check(t, os.RemoveAll(r.Path(".sage/skills")))
	check(t, os.Remove(r.Path(projectFile)))
	r.forget()
	r.OK("add", "--yes")
	testenv.Contains(t, r.OK("list"), "books:ledger", "db__echo")

	fails(t, r.Run("remove", "ledger", "--yes"), "part of the plugin books")
	r.OK("remove", "books", "--yes")
	r.wantFiles()
	testenv.Lacks(t, r.Read(projectFile), "db")
}

func TestAPortablePluginServesEveryProject(t *testing.T) {
	r := newRepo(t)
	r.put("plugin.json", `{"$schema": "https://agent-plugins.org/schemas/1.0.0/plugin.schema.json", "name": "acme.office"}`)
	r.put("mcp.json", `{"mcpServers": {"db": {"type": "stdio", "command": "fakeserver", "args": ["-log", "${PLUGIN_DATA}/journal"]}}}`)
	r.commit()
	r.Setenv("PATH", filepath.Dir(testenv.Fake(t)["command"].(string))+string(os.PathListSeparator)+os.Getenv("PATH"))

	r.OK("add", r.url, "--user", "--yes")

	r.Dir = filepath.Dir(r.Write("~/elsewhere/file", ""))
	testenv.Contains(t, r.OK("list", "--host", "codex"), "acme.office:pdf", "db__echo")
	testenv.Contains(t, r.Read("~/.config/sage/skills.data/acme-office/journal"), "start")
}

func TestAPluginsServersFollowItAndKeepTheUsersEdits(t *testing.T) {
	r := newRepo(t)
	r.books(".")
	r.serve(`"db": {"command": "db", "args": ["v1"]}, "old": {"command": "old"}, "docs": {"command": "docs", "args": ["${user_config.key}"]}`)
	r.Configure(map[string]any{"mcpServers": map[string]any{"docs": map[string]any{"command": "mine"}}})
	testenv.Contains(t, r.OK("add", r.url, "--yes"), "server books-docs cannot start yet", "BOOKS_KEY")
	r.Write(projectFile, strings.Replace(r.Read(projectFile), `"command": "db"`, `"command": "db", "timeout": "9s"`, 1))
	r.wantUpToDate("update")

	r.serve(`"db": {"command": "db", "args": ["v2"]}, "docs": {"command": "docs"}`)
	updated := r.Run("update", "--yes")
	testenv.Contains(t, updated.Stdout+updated.Stderr, "removes server", "skillgate trust")
	testenv.Contains(t, r.Read(projectFile), "v2", "9s", `"books-docs"`)
	testenv.Lacks(t, r.Read(projectFile), "v1", `"old"`)

	fails(t, r.Run("remove", "books", "--yes"), "local edits (server db)")
	r.OK("remove", "books", "--yes", "--force")
	testenv.Lacks(t, r.Read(projectFile), "command")
	testenv.Contains(t, r.Read("~/.config/skillgate/config.json"), "mine")
}

func TestAddPicksAPluginFromAMarketplace(t *testing.T) {
	testenv.Slow(t)
	r := newRepo(t)
	far := r
	far.dir = r.Path("~/far")
	far.books("tools")
	far.git("init", "--quiet")
	far.commit()
	publish := func() {
		r.put(marketplace, encode(map[string]any{"plugins": []map[string]any{
			{"name": "forms", "source": "./", "strict": false, "skills": []string{"./skills/pdf"}},
			{"name": "books", "source": map[string]string{"source": "git-subdir", "url": far.dir, "path": "tools", "sha": far.git("rev-parse", "HEAD")}},
			{"name": "packed", "source": map[string]string{"source": "npm", "package": "packed"}},
		}}))
		r.commit()
	}
	r.put("skills/art/SKILL.md", skillFile("art", "Paints."))
	publish()

	fails(t, r.Run("add", r.url), "add art", "--plugin NAME", "forms, books, packed")
	fails(t, r.Run("add", r.url, "--plugin", "packed"), `"npm"`)
	fails(t, r.Run("add", r.url, "--plugin", "nope"), "it lists forms, books")
	r.OK("add", r.url, "--plugin", "forms", "--only", "books", "--yes")
	listed := r.OK("list")
	testenv.Contains(t, listed, "forms:pdf", "books:ledger")
	testenv.Lacks(t, listed, "Paints")

	far.put("tools/lib/total.py", "print(2)")
	far.commit()
	r.wantUpToDate("update")
	publish()
	check(t, os.RemoveAll(r.Path(".sage/skills")))
	r.OK("add", "--yes")
	testenv.Contains(t, r.Read(".sage/skills/books/lib/total.py"), "print(1)")
	testenv.Contains(t, r.OK("update", "--yes"), "+print(2)")
}

func TestSkillsThatCameOneByOneStaySo(t *testing.T) {
	r := newRepo(t)
	r.OK("add", r.url, "--yes")
	r.books(".")
	r.commit()
	r.OK("add", r.url, "--yes")
	r.wantFiles("csv/SKILL.md", "ledger/SKILL.md", "pdf/SKILL.md", "pdf/scripts/fill.sh")
}
