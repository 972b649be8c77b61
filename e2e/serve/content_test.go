package serve_test

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/testenv"
)

const resourceUpdated = "notifications/resources/updated"

func about(uri string) string { return fmt.Sprintf(`{"uri":%q}`, uri) }

func (p *peer) lacksResource(uri string) {
	p.t.Helper()
	code := int64(-32002)
	if p.stateless() {
		code = wire.CodeInvalidParams
	}
	p.fails(code, "resources/read", about(uri))
}

func TestPrompts(t *testing.T) {
	testenv.Slow(t)
	eachWay(t, func(t *testing.T, w way) {
		env, _ := withFake(t, nil)
		env.Write(".sage/skills/knots.md", skillFile("knots", "argument_hint: '[rope]'\nallowed_tools: Read\n", "Tie $ARGUMENTS."))
		env.Write(".sage/skills/quiet.md", skillFile("quiet", "user_invocable: false\n", "For the model."))
		env.Write(".sage/skills/ship.md", skillFile("ship", "disable-model-invocation: true\n", "For the user."))
		p := w.connect(newPeer(t, w.revision, ""), env)

		prompts := p.ok("prompts/list", `{}`).Get("prompts")
		equal(t, "prompts", strings.Join(texts(prompts.Get("#.name")), " "), "comprehensive-testing greet knots rust-expert ship")
		equal(t, "hint", prompts.Get(`#(name=="knots").arguments.0.description`).Str, "[rope]")
		text := func(params string) string { return p.ok("prompts/get", params).Get("messages.0.content.text").Str }
		testenv.Contains(t, text(native("knots", `{"arguments":"a bowline"}`)), "<active_skill>", "Tie a bowline.", "only these tools: Read")
		testenv.Contains(t, text(`{"name":"ship"}`), "For the user.")
		equal(t, "a server's prompt", text(native("greet", `{"name":"Orion"}`)), "Greet Orion.")
		p.fails(wire.CodeInvalidParams, "prompts/get", `{"name":"quiet"}`)
		testenv.Contains(t, p.fails(wire.CodeInvalidParams, "prompts/get", `{"name":"knotz"}`).Message, "knots")

		complete := func(ref string) string {
			return p.ok("completion/complete", `{"ref":`+ref+`,"argument":{"name":"name","value":"A"}}`).Get("completion.values").Raw
		}
		equal(t, "completions of a prompt", complete(`{"type":"ref/prompt","name":"greet"}`), `["A-completed"]`)
		equal(t, "completions of a template", complete(`{"type":"ref/resource","uri":"fake://item/{id}"}`), `["A-completed"]`)
		equal(t, "completions of a skill", complete(`{"type":"ref/prompt","name":"knots"}`), `[]`)

		p.listen()
		env.Write(".sage/skills/sails.md", skillFile("sails", "", "Reef early."))
		p.hears("notifications/prompts/list_changed", "")
		testenv.Contains(t, text(`{"name":"sails"}`), "Reef early.")
		equal(t, "changes to the tools", len(p.notes(toolsChanged)), 0)
	})
}

func TestResources(t *testing.T) {
	eachPairing(t, func(t *testing.T, w way, env *testenv.Env, _ testenv.Journal) {
		p := w.connect(newPeer(t, w.revision, ""), env)
		for _, uri := range []string{"fake://note", "fake://item/7", "fake://unlisted"} {
			equal(t, "content", p.ok("resources/read", about(uri)).Get("contents.0.text").Str, "content of "+uri)
		}
		equal(t, "resources", p.ok("resources/list", `{}`).Get("resources").Raw, `[{"uri":"fake://note","name":"note","mimeType":"text/plain"}]`)
		equal(t, "templates", p.ok("resources/templates/list", `{}`).Get("resourceTemplates.#.uriTemplate").Raw, `["fake://item/{id}"]`)

		p.listen("fake://note")
		p.text(byName("fake__touch", about("fake://note")))
		p.hears(resourceUpdated, `"uri":"fake://note"`)
	})
}

func TestTwoServersWithTheSameNames(t *testing.T) {
	t.Parallel()
	env := testenv.New(t)
	second := testenv.Journal(env.Path("~/second"))
	env.Configure(object{"mcpServers": object{"a": testenv.Fake(t), "b": testenv.Fake(t, "-log", string(second))}})
	p := newPeer(t, wire.Handshake, "").overStdio(env)

	const alias = "skillgate://server/b/fake://note"
	equal(t, "resources", strings.Join(texts(p.ok("resources/list", `{}`).Get("resources.#.uri")), " "), "fake://note "+alias)
	p.ok("resources/read", about("fake://note"))
	p.ok("prompts/get", native("greet", `{"name":"Orion"}`))
	equal(t, "requests to the second server", len(second.Lines("resources/read"))+len(second.Lines("prompts/get")), 0)
	p.ok("resources/read", about(alias))
	p.ok("prompts/get", native("b:greet", `{"name":"Orion"}`))
	equal(t, "requests to the second server", len(second.Lines(`"uri":"fake://note"`))+len(second.Lines(`"name":"greet"`)), 2)

	p.listen(alias)
	p.text(byName("b__touch", about("fake://note")))
	p.hears(resourceUpdated, alias)
	p.lacksResource("other://thing")
}

func TestSkillsExtension(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		remote := t.TempDir()
		testenv.WriteFile(t, remote+"/tides/SKILL.md", skillFile("tides", "", "Read the table."))
		env, _ := withFake(t, nil, "-skills", remote)
		source := "\ufeff" + strings.ReplaceAll(skillFile("knots", "metadata: {level: 2}\n", "Tie $ARGUMENTS."), "\n", "\r\n")
		env.Write(".sage/skills/knots/SKILL.md", source)
		env.Write(".sage/skills/knots/references/a b#é.md", "A bend joins two ropes.")
		env.Write(".sage/skills/knots/assets/knot.bin", "\xff\x00\xfe")
		env.Write(".sage/skills/quiet/SKILL.md", skillFile("quiet", "user_invocable: false\n", "For the model."))
		env.Write(".sage/skills/single.md", skillFile("single", "", "One file."))
		if err := os.Symlink(env.Write("~/private", "outside"), env.Path(".sage/skills/knots/link")); err != nil {
			t.Skip(err)
		}
		p := w.connect(newPeer(t, w.revision, ""), env)
		equal(t, "declared", p.greeting.Get(`capabilities.extensions.io\.modelcontextprotocol/skills`).Raw, "{}")

		skills := p.ok("skills/list", `{}`).Get("skills")
		equal(t, "skills", strings.Join(texts(skills.Get("#.frontmatter.name")), " "), "comprehensive-testing knots rust-expert single tides")
		files := 0
		for _, skill := range skills.Array() {
			equal(t, "record", p.ok("skills/get", about(skill.Get("uri").Str)).Get("skill").Raw, skill.Raw)
			for _, file := range skill.Get("resources").Array() {
				content := p.ok("resources/read", about(file.Get("uri").Str)).Get("contents.0")
				data, _ := base64.StdEncoding.DecodeString(content.Get("blob").Str)
				data = append(data, content.Get("text").Str...)
				equal(t, file.Get("uri").Str, fmt.Sprintf("sha256:%x %d", sha256.Sum256(data), len(data)), file.Get("digest").Str+" "+file.Get("size").Raw)
				files++
			}
		}
		equal(t, "files", files, 7)
		equal(t, "the file as it is", p.ok("resources/read", about("skill://skillgate/knots/SKILL.md")).Get("contents.0.text").Str, source)
		for _, outside := range []string{"link", "../quiet/SKILL.md", "%2e%2e/quiet/SKILL.md", env.Path("~/private")} {
			p.lacksResource("skill://skillgate/knots/" + outside)
		}
		p.fails(wire.CodeInvalidParams, "skills/get", about("skill://skillgate/knots/assets/knot.bin"))
	})
}

func TestSkillsComeInPages(t *testing.T) {
	t.Parallel()
	env := testenv.New(t)
	for i := range 250 {
		env.Write(fmt.Sprintf("skills/s%d.md", i), skillFile(fmt.Sprint("s", i), "", "Text."))
	}
	p := newPeer(t, wire.Stateless, "").overStdio(env, "--skills", "skills")
	seen, pages := map[string]bool{}, 0
	for params := `{}`; params != `{"cursor":}`; pages++ {
		page := p.ok("skills/list", params)
		for _, uri := range texts(page.Get("skills.#.uri")) {
			equal(t, "listed twice: "+uri, seen[uri], false)
			seen[uri] = true
		}
		params = `{"cursor":` + page.Get("nextCursor").Raw + `}`
	}
	equal(t, "skills and pages", fmt.Sprint(len(seen), pages), "250 3")
}
