package serve_test

import (
	"io"
	"net/http"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/testenv"
)

// newToken makes a token in the file that a team's gateway is given.
func newToken(env *testenv.Env, args ...string) string {
	return strings.TrimSpace(env.OK(append([]string{"token", "add", "--token-file", env.Path("~/tokens")}, args...)...))
}

func serveTeam(t testing.TB, env *testenv.Env) site {
	return serveHTTP(t, env, "--token-file", env.Path("~/tokens"))
}

func (s site) admits(t *testing.T, token string) bool {
	status, _ := exchange(t, http.MethodPost, s.url, ping, "Authorization: Bearer "+token)
	return status == http.StatusOK
}

// logged waits for a line of the log that has all these parts.
func (s site) logged(t *testing.T, parts ...string) {
	t.Helper()
	testenv.Eventually(t, "the log has "+strings.Join(parts, " "), func() bool {
		for line := range strings.Lines(s.log.String()) {
			if !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(line, part) }) {
				return true
			}
		}
		return false
	})
}

// ownServer is a fake with a person's own key.
func ownServer(t testing.TB, key string) object {
	server := testenv.Fake(t)
	server["env"] = object{"KEY": key}
	return object{"mcpServers": object{"mail": server}}
}

func TestTokensByCommand(t *testing.T) {
	t.Parallel()
	env := testenv.New(t)
	env.Setenv("SKILLGATE_TOKEN", "")
	env.Configure(object{"users": object{"CI": object{}}})
	made, misspelt := env.Run("token", "add", "ci"), env.Run("token", "add", "cj")
	secret := strings.TrimSpace(made.Stdout)
	testenv.Lacks(t, made.Stderr+env.Read("~/.local/state/skillgate/tokens"), secret, "no users.")
	testenv.Contains(t, misspelt.Stderr, "no users.cj")
	equal(t, "a name with a space", env.Run("token", "add", "two words").Status, 2)

	s := serveHTTP(t, env)
	equal(t, "admitted", s.admits(t, secret), true)
	equal(t, "a token made while serving", s.admits(t, strings.TrimSpace(env.OK("token", "add", "ci"))), true)
	listed := gjson.Get(env.OK("token", "list", "--json"), "tokens")
	equal(t, "names", listed.Get("#.name").Raw, `["ci","cj","ci"]`)
	for line := range strings.Lines(env.Read("~/.local/state/skillgate/tokens")) {
		equal(t, "a digest as a token", s.admits(t, strings.Fields(line)[1]), false)
	}

	env.OK("token", "revoke", listed.Get("0.id").Str)
	testenv.Eventually(t, "the token is refused", func() bool { return !s.admits(t, secret) })
	env.OK("token", "revoke", "ci")
	testenv.Lacks(t, env.OK("token", "list"), "ci ")
	equal(t, "revoking nobody", env.Run("token", "revoke", "ci").Status, 1)
}

func TestEachPersonHasTheirOwnServers(t *testing.T) {
	t.Parallel()
	env := testenv.New(t)
	env.Configure(object{
		"mcpServers": object{"fake": testenv.Fake(t)},
		"users":      object{"one": ownServer(t, "key of one"), "two": ownServer(t, "key of two")},
	})
	tokens := []string{newToken(env, "one"), newToken(env, "TWO"), newToken(env, "three")}
	s := serveTeam(t, env)
	one := newPeer(t, wire.Handshake, "").overHTTP(s.url, tokens[0])
	two := newPeer(t, wire.Handshake, "").overHTTP(s.url, tokens[1])
	three := newPeer(t, wire.Stateless, "").overHTTP(s.url, tokens[2])
	inspect := func(p *peer, server, field string) string {
		return gjson.Get(p.text(byName(server+"__inspect", `{"env":"KEY"}`)), field).String()
	}
	equal(t, "keys", inspect(one, "mail", "env")+", "+inspect(two, "mail", "env"), "key of one, key of two")
	equal(t, "the shared server", inspect(one, "fake", "pid"), inspect(three, "fake", "pid"))
	testenv.Contains(t, three.refusal(byName("mail__echo", `{}`)), "no tool")

	// Both call their server "mail", and it has the same URIs for both.
	const note = "skillgate://server/mail/fake://note"
	one.listen(note, "fake://item/1")
	two.listen(note, "fake://item/1")
	one.text(byName("mail__touch", about("fake://note")))
	one.hears(resourceUpdated, note)
	one.text(byName("fake__touch", about("fake://item/1")))
	two.hears(resourceUpdated, "fake://item/1")
	equal(t, "two's updates", len(two.notes(resourceUpdated)), 1)
}

// everythingListed returns all that a client can find without knowing a name.
func (p *peer) everythingListed() string {
	all := p.text(native("capability_catalog", `{}`)) + p.text(native("capability_catalog", `{"queries":["friendly greeting","payroll","tides","echo"]}`))
	for _, method := range []string{"tools/list", "prompts/list", "resources/list", "resources/templates/list", "skills/list"} {
		all += p.ok(method, `{}`).Raw
	}
	return all + p.greeting.Raw
}

// opens tries each door to a server's content and to a local skill, and returns those that open.
func (p *peer) opens() (opened []string) {
	doors := [][2]string{
		{"tools/call", byName("vault__echo", `{}`)},
		{"tools/call", native("capability_discover", `{"name":"vault__echo"}`)},
		{"tools/call", native("capability_skill_show", `{"name":"payroll"}`)},
		{"tools/call", native("capability_skill_show", `{"name":"payroll","file":"rates.md"}`)},
		{"tools/call", native("capability_skill_show", `{"name":"tides"}`)},
		{"prompts/get", native("greet", `{"name":"Orion"}`)},
		{"prompts/get", `{"name":"payroll"}`},
		{"resources/read", about("fake://note")},
		{"resources/read", about("fake://unlisted")},
		{"resources/read", about("skillgate://server/vault/fake://note")},
		{"resources/read", about("skill://skillgate/payroll/rates.md")},
		{"resources/subscribe", about("fake://note")},
		{"resources/subscribe", about("skillgate://server/vault/fake://note")},
		{"skills/get", about("skill://skillgate/payroll/SKILL.md")},
		{"completion/complete", `{"ref":{"type":"ref/prompt","name":"greet"},"argument":{"name":"name","value":"A"}}`},
		{"completion/complete", `{"ref":{"type":"ref/resource","uri":"fake://item/{id}"},"argument":{"name":"id","value":"A"}}`},
	}
	for _, door := range doors {
		if m := p.request(door[0], door[1]); m.Error == nil && !wire.View(m.Result).Get("isError").Bool() {
			opened = append(opened, door[0]+" "+door[1])
		}
	}
	return opened
}

func TestWhatAPersonMayNotUseTheyCannotFindOrRead(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	env, remote := testenv.New(t), t.TempDir()
	testenv.WriteFile(t, remote+"/tides/SKILL.md", skillFile("tides", "", "Read the table."))
	env.Write(".sage/skills/payroll/SKILL.md", skillFile("payroll", "", "Pay everybody."))
	env.Write(".sage/skills/payroll/rates.md", "The rates.")
	env.Configure(object{"mcpServers": object{"vault": testenv.Fake(t, "-skills", remote)}, "users": object{
		"denied":   object{"permissions": object{"deny": []string{"vault__*"}}, "disabledSkills": []string{"payroll"}},
		"narrowed": object{"onlyServers": []string{}, "onlySkills": []string{"rust-expert"}},
		"default":  object{"permissions": object{"default": "deny"}, "disabledSkills": []string{"pay*"}},
		"reader":   object{"disabledSkills": []string{"tides"}},
	}})
	token := newToken(env, "owner")
	s := serveTeam(t, env)
	owner := newPeer(t, wire.Handshake, "").overHTTP(s.url, token)
	testenv.Contains(t, owner.everythingListed(), "vault__echo", "greet", "fake://note", "payroll", "tides")
	equal(t, "the owner's doors", len(owner.opens()), 16)

	for _, name := range []string{"denied", "narrowed", "default"} {
		p := newPeer(t, wire.Handshake, "").overHTTP(s.url, newToken(env, name))
		found := strings.NewReplacer(`"friendly greeting"`, "", `"payroll"`, "", `"tides"`, "", `"echo"`, "").Replace(p.everythingListed())
		testenv.Lacks(t, found, "vault", "fake://", `"name":"greet"`, "/payroll/", "/tides/", "skill payroll", "skill tides")
		equal(t, name+"'s doors", strings.Join(p.opens(), "\n"), "")
	}

	// A server's skill is also that server's resource.
	tides := owner.ok("skills/list", `{}`).Get(`skills.#(frontmatter.name=="tides").uri`).Str
	reader := newPeer(t, wire.Handshake, "").overHTTP(s.url, newToken(env, "reader"))
	reader.ok("resources/read", about("fake://note"))
	for _, spelling := range []string{"%74ides", "x/../tides"} {
		reader.lacksResource("skillgate://server/vault/" + strings.Replace(tides, "tides", spelling, 1))
	}
	for _, uri := range []string{tides, "skillgate://server/vault/" + tides} {
		owner.ok("resources/read", about(uri))
		reader.lacksResource(uri)
		reader.fails(wire.CodeInvalidParams, "skills/get", about(uri))
	}
}

func TestRevokingATokenEndsAllThatItHolds(t *testing.T) {
	t.Parallel()
	const leaving, staying = "the-token-that-leaves", "the-token-that-stays"
	env := testenv.New(t)
	journal := testenv.Journal(env.Path("~/journal"))
	env.Configure(object{
		"mcpServers": object{"fake": testenv.Fake(t, "-log", string(journal))},
		"users":      object{"one": ownServer(t, "key")},
	})
	env.Write("~/tokens", "one "+leaving+"\ntwo "+staying+"\n")
	s := serveTeam(t, env)
	other := newPeer(t, wire.Handshake, "").overHTTP(s.url, staying)
	var calls []<-chan wire.Message
	var holder *peer
	for _, revision := range []string{wire.Stateless, wire.Handshake} {
		holder = newPeer(t, revision, canAsk).overHTTP(s.url, leaving)
		_, call := holder.start("tools/call", byName("fake__sleep", `{"ms":600000}`))
		calls = append(calls, call)
	}
	listener := newPeer(t, wire.Stateless, "").overHTTP(s.url, leaving)
	_, stream := listener.start("subscriptions/listen", `{"notifications":{"toolsListChanged":true}}`)
	listener.hears("notifications/subscriptions/acknowledged", "")
	testenv.Eventually(t, "the calls run", func() bool { return len(journal.Lines("600000")) == 2 })

	env.Write("~/tokens", "two "+staying+"\n")
	testenv.Eventually(t, "the token is refused", func() bool { return !s.admits(t, leaving) })
	for _, response := range append(calls, stream) {
		holder.await(response)
	}
	testenv.Eventually(t, "the calls are cancelled", func() bool { return len(journal.Lines("cancelled {")) == 2 })
	other.text(byName("fake__echo", `{}`))
}

func TestRevokingAPersonsLastTokenStopsTheirServersAndStreams(t *testing.T) {
	t.Parallel()
	env := testenv.New(t)
	env.Configure(object{"users": object{"one": ownServer(t, "key")}})
	token := newToken(env, "one")
	s := serveTeam(t, env)
	_, opened := exchangeInFull(t, s.url, initialize, token)
	request := newPeer(t, wire.Handshake, "").httpRequest(t.Context(), http.MethodGet, s.url, token, nil)
	request.Header.Set("Mcp-Session-Id", opened.Get("Mcp-Session-Id"))
	stream, err := httpClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer stream.Body.Close()
	equal(t, "the stream", stream.StatusCode, http.StatusOK)
	pid := gjson.Get(newPeer(t, wire.Stateless, "").overHTTP(s.url, token).text(byName("mail__inspect", `{}`)), "pid").Int()

	env.OK("token", "revoke", "one", "--token-file", env.Path("~/tokens"))
	_, _ = io.Copy(io.Discard, stream.Body)
	testenv.Eventually(t, "their server stops", func() bool { return !testenv.Alive(t, int(pid)) })
	s.logged(t, "token revoked", `"user":"one"`)
}

// exchangeInFull posts a message with a token, and returns the response's status and header.
func exchangeInFull(t testing.TB, url, body, token string) (int, http.Header) {
	response, err := httpClient.Do(newPeer(t, wire.Handshake, "").httpRequest(t.Context(), http.MethodPost, url, token, []byte(body)))
	if err != nil {
		t.Error(err)
		return 0, nil
	}
	defer response.Body.Close()
	_, _ = io.Copy(io.Discard, response.Body)
	return response.StatusCode, response.Header
}

func TestABrokenTokenFileAndAHangupChangeNothing(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs SIGHUP")
	}
	t.Parallel()
	env := testenv.New(t)
	env.Write("~/tokens", token)
	s := serveTeam(t, env)
	if err := s.Process.Signal(syscall.SIGHUP); err != nil {
		t.Fatal(err)
	}
	env.Write("~/tokens", "half a-line")
	s.logged(t, "tokens: line 1", "last good tokens")
	equal(t, "admitted", s.admits(t, token), true)
}

func TestAHangupDoesNotEndAGatewayOnStdio(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs SIGHUP")
	}
	t.Parallel()
	env, _ := withFake(t, nil)
	cmd := env.Command("serve")
	p := newPeer(t, wire.Handshake, "")
	p.onStdio(cmd)
	p.greet()
	if err := cmd.Process.Signal(syscall.SIGHUP); err != nil {
		t.Fatal(err)
	}
	p.text(byName("fake__sleep", `{"ms":50}`))
}

func TestAPersonsRulesAreFollowedWhileServing(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	env := testenv.New(t)
	configure := func(version string, deny ...string) {
		scope := ownServer(t, version)
		scope["permissions"] = object{"deny": append([]string{}, deny...)}
		env.Configure(object{"users": object{"one": scope}})
	}
	configure("first")
	token := newToken(env, "one")
	p := newPeer(t, wire.Handshake, "").overHTTP(serveTeam(t, env).url, token)
	p.listen("fake://note")
	p.text(byName("mail__echo", `{}`))

	configure("second", "mail__echo")
	testenv.Eventually(t, "the rule holds", func() bool { return p.ok("tools/call", byName("mail__echo", `{}`)).Get("isError").Bool() })
	testenv.Eventually(t, "the subscription has moved to the new server", func() bool {
		p.text(byName("mail__touch", about("fake://note")))
		return len(p.notes(resourceUpdated)) > 0
	})
}

func TestTheLogAndTheMetricsSayWhoUsedWhat(t *testing.T) {
	t.Parallel()
	env, _ := withFake(t, object{"users": object{"intern": object{"permissions": object{"deny": []string{"fake__ec*"}}}}})
	owner, intern, monitor := newToken(env, "owner"), newToken(env, "intern"), newToken(env, "monitor", "--metrics")
	s := serveTeam(t, env)
	newPeer(t, wire.Handshake, "").overHTTP(s.url, owner).text(byName("fake__echo", `{"secret":"hush"}`))
	newPeer(t, wire.Stateless, "").overHTTP(s.url, intern).refusal(byName("fake__echo", `{}`))
	s.logged(t, `"user":"owner"`, `"name":"fake__echo"`, `"verdict":"allow"`, `"outcome":"ok"`)
	s.logged(t, `"user":"intern"`, `"name":"fake__echo"`, `"verdict":"deny","rule":"fake__ec*"`, `config.json","line":`)
	testenv.Lacks(t, s.log.String(), "hush", owner, intern)

	scrape := func(token string) (int, string) {
		return exchange(t, http.MethodGet, "http://"+s.address()+"/metrics", "", "Authorization: Bearer "+token)
	}
	status, _ := scrape("")
	equal(t, "metrics without a token", status, http.StatusUnauthorized)
	const echoed = `skillgate_calls_total{kind="tool",server="fake",name="fake__echo",outcome="ok"} 1`
	const refused = `skillgate_user_calls_total{user="intern",outcome="refused"} 1`
	_, all := scrape(monitor)
	testenv.Contains(t, all, echoed, refused, "\nskillgate_sessions 1\n", `skillgate_http_refusals_total{status="401"} 1`,
		`skillgate_request_duration_seconds_count{method="tools/call",outcome="tool error"} 1`)
	_, own := scrape(intern)
	testenv.Contains(t, own, refused)
	testenv.Lacks(t, own, "owner", "fake__echo")
	equal(t, "the monitor's token at /mcp", s.admits(t, monitor), false)
}
