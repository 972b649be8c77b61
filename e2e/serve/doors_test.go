package serve_test

import (
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/testenv"
)

func TestAServerThatIsDeniedWholeIsNotStartedListedOrRead(t *testing.T) {
	t.Parallel()
	env := testenv.New(t)
	journal := testenv.Journal(env.Path("~/journal"))
	env.Configure(object{
		"mcpServers":  object{"vault": testenv.Fake(t, "-log", string(journal))},
		"permissions": object{"deny": []string{"vault__*"}},
	})
	p := newPeer(t, wire.Handshake, "").overStdio(env)
	testenv.Lacks(t, p.everythingListed(), "vault", "fake://", `"name":"greet"`)
	equal(t, "open doors", strings.Join(p.opens(), "\n"), "")
	equal(t, "starts", len(journal.Starts()), 0)
}

func TestADenyRuleEndsWhatWasBegunBeforeIt(t *testing.T) {
	t.Parallel()
	env := testenv.New(t)
	servers := object{"fake": testenv.Fake(t)}
	env.Configure(object{"mcpServers": servers})
	p := newPeer(t, wire.Handshake, "").overStdio(env)
	begin := wire.ParseObject([]byte(byName("fake__raw", `{"result":"{\"task\":{\"taskId\":\"t\"}}"}`)))
	begin.Set("task", []byte("{}"))
	p.ok("tools/call", string(begin.JSON()))
	p.fails(wire.CodeMethodNotFound, "tasks/result", `{"taskId":"t"}`) // the fake's own answer

	env.Configure(object{"mcpServers": servers, "permissions": object{"deny": []string{"fake__*"}}})
	testenv.Eventually(t, "the task is out of reach", func() bool {
		return strings.Contains(p.request("tasks/result", `{"taskId":"t"}`).Error.Message, "denied")
	})
}

func TestASkillThatOnlyTheUserStartsIsNoResource(t *testing.T) {
	t.Parallel()
	remote := t.TempDir()
	testenv.WriteFile(t, remote+"/tides/SKILL.md", skillFile("tides", "", "Read the table."))
	testenv.WriteFile(t, remote+"/launch/SKILL.md", skillFile("launch", "disable-model-invocation: true\n", "Launch it."))
	env, _ := withFake(t, nil, "-skills", remote)
	env.Write(".sage/skills/ship/SKILL.md", skillFile("ship", "disable-model-invocation: true\n", "Ship it."))
	env.Write(".sage/skills/ship/steps.md", "The steps.")
	p := newPeer(t, wire.Handshake, "").overStdio(env)

	skills := p.ok("skills/list", `{}`)
	testenv.Lacks(t, skills.Raw, "/ship/", "/launch/")
	tides := skills.Get(`skills.#(frontmatter.name=="tides").uri`).Str
	p.ok("resources/read", about(tides))
	p.lacksResource(strings.Replace(tides, "tides", "launch", 1))
	for _, file := range []string{"SKILL.md", "steps.md"} {
		refusal := p.fails(wire.CodeInvalidParams, "resources/read", about("skill://skillgate/ship/"+file))
		testenv.Contains(t, refusal.Message, "only the user")
	}
	p.fails(wire.CodeInvalidParams, "skills/get", about("skill://skillgate/ship/SKILL.md"))
	testenv.Contains(t, p.ok("prompts/get", `{"name":"ship"}`).Raw, "Ship it.")
}

func TestADeniedFileOfASkillIsNeitherListedNorRead(t *testing.T) {
	t.Parallel()
	env := testenv.New(t)
	env.Configure(object{"permissions": object{"deny": []string{"Read(**/private.txt)"}}})
	env.Write(".sage/skills/knots/SKILL.md", skillFile("knots", "", "Tie it."))
	env.Write(".sage/skills/knots/private.txt", "hush")
	p := newPeer(t, wire.Handshake, "").overStdio(env)
	testenv.Lacks(t, p.ok("skills/get", about("skill://skillgate/knots/SKILL.md")).Raw, "private.txt")
	p.fails(wire.CodeInvalidParams, "resources/read", about("skill://skillgate/knots/private.txt"))
}

func TestAnArgumentIsAddedOnlyByTheHostThatAddsIt(t *testing.T) {
	t.Parallel()
	env, _ := withFake(t, nil)
	const arguments = `{"wait_for_previous":true}`
	p := newPeer(t, wire.Handshake, "").overStdio(env, "--no-gateway")
	equal(t, "arguments", p.text(native("fake__echo", arguments)), arguments)
}

func TestTheUsersNumberOfThreadsHolds(t *testing.T) {
	t.Parallel()
	env, _ := withFake(t, nil)
	env.Setenv("GOMAXPROCS", "3")
	env.Setenv("GODEBUG", "schedtrace=10")
	cmd := env.Command("serve")
	p := newPeer(t, wire.Handshake, "")
	p.onStdio(cmd)
	p.greet()
	for range 3 {
		p.text(byName("fake__echo", `{}`))
	}
	trace := cmd.Stderr.(*output)
	before := strings.Count(trace.String(), "gomaxprocs=")
	testenv.Eventually(t, "the runtime reports again", func() bool {
		p.ok("ping", `{}`)
		return strings.Count(trace.String(), "gomaxprocs=") > before+1
	})
	testenv.Lacks(t, trace.String(), "gomaxprocs=1 ")
}
