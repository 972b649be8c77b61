package authoring

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/testenv"
)

// wantPluginSkills requires exactly these skills of plugins, and no problem.
func wantPluginSkills(t *testing.T, e *testenv.Env, want ...string) {
	t.Helper()
	var list listing
	e.JSON(&list, "list")
	var got []string
	for _, s := range list.Skills {
		if strings.Contains(s.Name, ":") {
			got = append(got, s.Name)
		}
	}
	slices.Sort(got)
	if !slices.Equal(got, want) || len(list.Problems) > 0 {
		t.Errorf("got %q and %v, want %q", got, list.Problems, want)
	}
}

func writeSkill(e *testenv.Env, folder string) {
	e.Write(folder+"/SKILL.md", skillFile(filepath.Base(folder), "Does its job.")+"See ${CLAUDE_PLUGIN_ROOT}/shared.md.")
}

func TestClaudeCodesPluginsJoinTheCatalog(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	const cache = "~/.claude/plugins/cache/shop/"
	for _, folder := range []string{"books/1/skills/stale", "books/2/skills/ledger", "books/2/more/close", "books/3/skills/other",
		"forms/1/skills/pdf", "forms/1/skills/art", "off/1/skills/unused", "new/1/skills/in", "new/1/skills/out"} {
		writeSkill(e, cache+folder)
	}
	e.Write(cache+"lone/9f/SKILL.md", skillFile("solo", "Stands alone."))
	e.Write(cache+"books/2/"+manifest, `{"name": "books", "skills": "./more"}`)
	e.Write("~/.claude/plugins/marketplaces/shop/"+marketplace, `{"plugins": [{"name": "forms", "source": "./", "skills": ["./skills/pdf"]}]}`)
	at := func(folder string) map[string]string { return map[string]string{"installPath": e.Path(cache + folder)} }
	elsewhere := map[string]string{"installPath": e.Path(cache + "books/3"), "projectPath": e.Path("~/other")}
	e.Write("~/.claude/plugins/installed_plugins.json", encode(map[string]any{"version": 2, "plugins": map[string]any{
		"books@shop": []any{elsewhere, at("books/2")}, "forms@shop": []any{at("forms/1")}, "lone@shop": at("lone/9f"), "off@shop": []any{at("off/1")},
		"new@shop": []any{map[string]any{"installPath": e.Path(cache + "new/1"), "entryDeclarations": map[string]any{"skills": []string{"./skills/in"}, "relativeSource": "./"}}},
	}}))
	e.Write("~/.claude/settings.json", `{"enabledPlugins": {"new@shop": true, "books@shop": true, "forms@shop": true, "lone@shop": true, "off@shop": false}}`)

	wantPluginSkills(t, e, "books:close", "books:ledger", "forms:pdf", "lone:solo", "new:in")
	testenv.Contains(t, e.OK("show", "close"), filepath.ToSlash(e.Path(cache+"books/2/shared.md")))

	e.Write(".claude/settings.json", `{"enabledPlugins": {"books@shop": false, "off@shop": true, "forms@shop": false}}`)
	e.Write(".claude/settings.local.json", `{"enabledPlugins": {"forms@shop": true, "lone@shop": true}}`)
	e.Write("~/etc/claude-code/managed-settings.d/10.json", `{"enabledPlugins": {"lone@shop": false}}`)
	wantPluginSkills(t, e, "forms:pdf", "new:in", "off:unused")

	e.Write(cache+"off/1/"+manifest, "{")
	testenv.Contains(t, e.OK("list", "--json"), "forms:pdf", "plugin off@shop cannot be read")
}

func TestCodexsPluginsJoinTheCatalog(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	const cache = "~/.codex/plugins/cache/shop/"
	for _, folder := range []string{"books/1.9.0/skills/stale", "books/1.10.0-rc1/skills/early", "books/1.10.0/skills/ledger", "mine/local/skills/draft", "mine/2.0.0/skills/old", "off/1/skills/unused"} {
		writeSkill(e, cache+folder)
	}
	e.Write(cache+"books/1.10.0/.codex-plugin/plugin.json", `{"name": "books", "skills": "./skills/"}`)
	e.Write("~/.codex/config.toml", "[plugins.\"books@shop\"]\nenabled = true\n[plugins.\"mine@shop\"]\n[plugins.\"off@shop\"]\nenabled = false\n")
	wantPluginSkills(t, e, "books:ledger", "mine:draft")
}

func TestGeminisExtensionsJoinTheCatalog(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	const extensions = "~/.gemini/extensions/"
	for _, folder := range []string{extensions + "books", extensions + "off", "~/work/linked"} {
		writeSkill(e, folder+"/skills/job")
		e.Write(folder+"/gemini-extension.json", encode(map[string]string{"name": filepath.Base(folder)}))
	}
	e.Write(extensions+"linked/.gemini-extension-install.json", encode(map[string]string{"type": "link", "source": e.Path("~/work/linked")}))
	home := "/" + strings.TrimPrefix(filepath.ToSlash(e.Home), "/")
	e.Write(extensions+"extension-enablement.json", encode(map[string]map[string][]string{
		"books": {"overrides": {"!" + home + "/*", home + "/project/"}},
		"off":   {"overrides": {home + "/*", "!" + home + "/project/*"}},
	}))
	wantPluginSkills(t, e, "books:job", "linked:job")
}

func TestCopilotsPluginsJoinTheCatalog(t *testing.T) {
	t.Parallel()
	e := testenv.New(t)
	const copies = "~/.copilot/installed-plugins/"
	for _, folder := range []string{copies + "shop/books", copies + "_direct/off", copies + "shop/muted", "~/work/live"} {
		writeSkill(e, folder+"/skills/job")
	}
	e.Write("~/work/"+marketplace, `{"plugins": [{"name": "live", "source": "./live"}]}`)
	e.Write("~/.copilot/config.json", "// Managed automatically.\n"+encode(map[string][]map[string]any{"installedPlugins": {
		{"name": "books", "marketplace": "shop", "enabled": true, "cache_path": e.Path(copies + "shop/books")},
		{"name": "muted", "marketplace": "shop", "enabled": true, "cache_path": e.Path(copies + "shop/muted")},
		{"name": "off", "marketplace": "", "enabled": false, "cache_path": e.Path(copies + "_direct/off")},
	}}))
	work := encode(map[string]string{"source": "directory", "path": e.Path("~/work")})
	e.Write("~/.copilot/settings.json", `{"enabledPlugins": {"live@work": true, "muted@shop": false}, "extraKnownMarketplaces": {"work": {"source": `+work+`}}}`)
	wantPluginSkills(t, e, "books:job", "live:job")
}
