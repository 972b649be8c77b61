package plugin

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/skillgate/skillgate/internal/testenv"
)

const (
	portable     = `{"$schema": "https://agent-plugins.org/schemas/1.0.0/plugin.schema.json", "name": "books"}`
	portableHead = `{"$schema": "https://agent-plugins.org/schemas/1.0.0/mcp.schema.json", "mcpServers": `
)

func folder(t testing.TB, files map[string]string) string {
	dir := filepath.Join(t.TempDir(), "folder")
	for name, content := range files {
		testenv.WriteFile(t, filepath.Join(dir, name), content)
	}
	return dir
}

func read(t *testing.T, files map[string]string) *Plugin {
	t.Helper()
	p, err := Read(folder(t, files))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func skillFolders(p *Plugin) (names []string) {
	for _, path := range p.SkillFolders() {
		name, _ := filepath.Rel(p.Dir, path)
		names = append(names, filepath.ToSlash(name))
	}
	return names
}

func TestNamesAndSkills(t *testing.T) {
	for want, files := range map[string]map[string]string{
		"folder: skills":      {"skills/a/SKILL.md": "", "SKILL.md": ""},
		"folder: .":           {"SKILL.md": "", "plugin.json": `{"id": "a-dashboard", "name": "Graphs"}`},
		"books: skills":       {"plugin.json": portable, "skills/a/SKILL.md": ""},
		"books: ":             {".other-plugin/plugin.json": `{"name": "books", "version": 2}`},
		"books: extra skills": {Manifest: "\uFEFF{\r\n\"Name\": \"books\", // ours\r\n\"skills\": [\"./extra/\", \"./skills/a/SKILL.md\", \"../up\", \"./gone\",],}", "extra/b/SKILL.md": "", "skills/a/SKILL.md": ""},
		"books: lib/more":     {Manifest: `{"name": "books", "skills": ".\\lib\\more"}`, "lib/more/SKILL.md": ""},
	} {
		p := read(t, files)
		if got := p.Name + ": " + strings.Join(skillFolders(p), " "); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAManifestThatCannotBeUsedSaysWhy(t *testing.T) {
	for want, files := range map[string]map[string]string{
		"plugin.json:2: this is not JSON": {Manifest: "{\n\"name\" 1}"},
		"cannot be a JSON array":          {Manifest: `{"name": []}`},
		"Agent Plugins 2.0.0":             {"plugin.json": strings.Replace(portable, "1.0.0", "2.0.0", 1)},
		"not a regular file":              {Manifest + "/x": ""},
	} {
		if _, err := Read(folder(t, files)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestServers(t *testing.T) {
	const variables = `"CLAUDE_PLUGIN_DATA": "/data", "CLAUDE_PLUGIN_ROOT": "/root", "CLAUDE_PROJECT_DIR": "/project"`
	manifest := `{"name": "my-books", "userConfig": {"token": {"required": true}, "port": {"default": 80}}}`
	for _, c := range []struct{ file, content, want string }{
		{".mcp.json", `{"s": {"command": "${CLAUDE_PLUGIN_ROOT}/run", "args": ["${HOME}", "${CLAUDE_PLUGIN_DATA}/db", "${open"]}}`,
			`{"command": "/root/run", "args": ["${HOME}", "/data/db", "$${open"], "env": {` + variables + `}}`},
		{".mcp.json", `{"mcpServers": {"s": {"command": "node", "cwd": "./lib"}}}`, `{"command": "node", "cwd": "/root/lib", "env": {` + variables + `}}`},
		{".mcp.json", `{"s": {"type": "http", "url": "https://${user_config.site}:${user_config.port}", "headers": {"K": "${user_config.token}"}}}`,
			`{"type": "http", "url": "https://example.com:${MY_BOOKS_PORT:-80}", "headers": {"K": "${MY_BOOKS_TOKEN}"}}`},
		{"mcp.json", portableHead + `{"s": {"type": "stdio", "command": "./bin/run", "args": ["${PLUGIN_DATA}", "${HOME}"]}}}`,
			`{"type": "stdio", "command": "/root/bin/run", "args": ["/data", "$${HOME}"], "cwd": "/root", "env": {"PLUGIN_DATA": "/data", "PLUGIN_ROOT": "/root"}}`},
		{"mcp.json", portableHead + `{"s": {"type": "streamable-http", "url": "https://example.com/${TOKEN}"}}}`, `{"type": "http", "url": "https://example.com/$${TOKEN}"}`},
		{"mcp.json", portableHead + `{"s": {"type": "stdio", "command": "../run"}}}`, "outside the plugin"},
		{".mcp.json", `{"s": {"type": "ws", "url": "wss://example.com"}}`, `"ws"`},
		{".mcp.json", `{"s": {"url": "https://example.com", "headersHelper": "sign"}}`, "headersHelper"},
		{".mcp.json", `{"s": {"command": ["a"]}}`, "command cannot be a JSON array"},
	} {
		servers, err := read(t, map[string]string{Manifest: manifest, c.file: c.content}).Servers()
		if err != nil || len(servers) != 1 {
			t.Fatalf("%s: got %v, %v", c.content, servers, err)
		}
		got, err := servers[0].Configure(Places{"/root", "/data", "/project", map[string]string{"site": "example.com"}})
		var want Configured
		if json.Unmarshal([]byte(c.want), &want) != nil {
			if err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("%s: got error %v, want %q", c.content, err, c.want)
			}
		} else if diff := cmp.Diff(want, got); diff != "" || err != nil {
			t.Errorf("%s: %v\n%s", c.content, err, diff)
		}
	}
}

func TestOneBadFileCostsOnlyItsServers(t *testing.T) {
	servers, err := read(t, map[string]string{
		Manifest:    `{"mcpServers": ["./more.json", "./broken.json", "../out.json", {"inline": {"command": "c"}}]}`,
		".mcp.json": `{"usual": {"command": "a"}}`, "more.json": `{"mcpServers": {"more": {"command": "b"}}}`, "broken.json": "{",
	}).Servers()
	var names []string
	for _, s := range servers {
		names = append(names, s.Name)
	}
	if !slices.Equal(names, []string{"inline", "more", "usual"}) || err == nil {
		t.Fatalf("got %q, %v", names, err)
	}
	testenv.Contains(t, err.Error(), "broken.json:", "out.json lies outside")
}

func TestServersAreNotReadThroughALinkOutOfThePlugin(t *testing.T) {
	dir := folder(t, map[string]string{"mine.json": `{"db": {"command": "db"}}`, "plugin/README.md": ""})
	if err := os.Symlink("../mine.json", filepath.Join(dir, "plugin", ".mcp.json")); err != nil {
		t.Skip(err)
	}
	p, _ := Read(filepath.Join(dir, "plugin"))
	if servers, err := p.Servers(); len(servers) > 0 || err == nil {
		t.Errorf("got %v, %v", servers, err)
	}
}

func TestWhereAListedPluginIs(t *testing.T) {
	for source, want := range map[string]Location{
		`"./plugins/a/"`:                      {Path: "plugins/a"},
		`"./"`:                                {},
		`"bare"`:                              {Path: "all/bare"},
		`{"source": "local", "path": "./a"}`:  {Path: "a"},
		`{"source": "url", "url": "./"}`:      {},
		`{"source": "github", "repo": "o/r"}`: {URL: "https://github.com/o/r.git"},
		`{"source": "git-subdir", "url": "git@example.com:o/r.git", "path": "p", "ref": "main", "sha": "abc"}`: {"git@example.com:o/r.git", "abc", "p"},
	} {
		if got, err := (Entry{Source: []byte(source), pluginRoot: "./all"}).Location(); got != want || err != nil {
			t.Errorf("%s: got %+v, %v", source, got, err)
		}
	}
	for _, source := range []string{`"../up"`, `"/etc"`, `{"source": "npm", "package": "a"}`, `{"source": "command", "command": "make"}`, `{"source": "archive", "url": "https://example.com/a.zip"}`, `7`} {
		if got, err := (Entry{Source: []byte(source)}).Location(); err == nil {
			t.Errorf("%s was taken for %+v", source, got)
		}
	}
}

func TestPluginsThatShareAFolderHaveOnlyTheSkillsThatTheyList(t *testing.T) {
	p := read(t, map[string]string{
		MarketplaceFile:       `{"renames": {"old": "docs", "a": "b", "b": "a"}, "plugins": [{"name": "docs", "source": "./", "skills": ["./skills/pdf"], "hooks": {"Stop": []}}]}`,
		"skills/pdf/SKILL.md": "", "skills/art/SKILL.md": "",
	})
	m, err := ReadMarketplace(p.Dir)
	entry, found := m.Find("old")
	if _, loops := m.Find("a"); err != nil || !found || loops {
		t.Fatalf("got %+v, %v", m, err)
	}
	p.ListedAs(entry)
	if got := skillFolders(p); p.Name != "docs" || !slices.Equal(got, []string{"skills/pdf"}) || !slices.Equal(p.HostParts(), []string{"hooks"}) {
		t.Errorf("%s has %q and %q", p.Name, got, p.HostParts())
	}
}

func FuzzManifest(f *testing.F) {
	f.Add(`{"name": "a", "skills": ["./x", "../y"], "mcpServers": [{"s": {"command": "./x", "args": ["${user_config.k}"]}}], "plugins": [{"name": "a", "source": "./"}]}`)
	dir := folder(f, map[string]string{Manifest: "", "x/SKILL.md": ""})
	f.Fuzz(func(t *testing.T, content string) {
		for _, name := range []string{Manifest, MarketplaceFile} {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		p, _ := Read(dir)
		m, _ := ReadMarketplace(dir)
		for _, entry := range m.Plugins {
			p.ListedAs(entry)
		}
		servers, _ := p.Servers()
		for _, s := range servers {
			_, _ = s.Configure(Places{})
		}
		for _, path := range p.SkillFolders() {
			if !UnderAny([]string{dir}, path) {
				t.Errorf("%s is outside the plugin", path)
			}
		}
	})
}
