package agent_test

import (
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/testenv"
)

const restricted = "Error: not allowed while the skill"

// withFiles puts the real filesystem server behind the gateway.
func (s *session) withFiles(agent object) {
	s.configure(agent, object{"mcpServers": object{"files": object{"command": testenv.NPM(s.t, ".bin/mcp-server-filesystem"), "args": []string{s.Dir}}}})
	s.OK("list")
}

func TestInvokingASkill(t *testing.T) {
	bothAPIs(t, func(t *testing.T, s *session) {
		s.skill("review", "", "args=$ARGUMENTS\nmessage=$USER_MESSAGE\ndir=$WORKING_DIR\n$FILE_CONTEXT")
		s.skill("inner", "user_invocable: false", "Only for the model.")
		s.Write("named.txt", "text of the named file")
		s.Write("later.txt", "text of the touched file")

		s.play(use(read("later.txt")), say("done"), say("done"))
		s.OK("run", "/review named.txt $WORKING_DIR")
		testenv.Contains(t, s.request(0).system, "<active_skill>\n<name>review</name>", "args=named.txt $WORKING_DIR\n",
			"message=/review named.txt $WORKING_DIR\n", "dir="+s.Dir, "text of the named file")
		testenv.Lacks(t, s.request(0).system, "touched file")
		testenv.Contains(t, s.request(1).system, "text of the named file", "text of the touched file")

		s.OK("run", "please use $review here")
		testenv.Contains(t, s.request(2).system, "<name>review</name>")

		s.play()
		testenv.Contains(t, s.fails("/inner"), "user_invocable")
		testenv.Contains(t, s.fails("use $inner"), "user_invocable")
		if s.count() > 0 {
			t.Error("the model was asked")
		}
	})
}

func TestTheRouterRecommendsAndTheModelDecides(t *testing.T) {
	bothAPIs(t, func(t *testing.T, s *session) {
		s.skill("invoices", "triggers: [invoice]", "Add the tax last.")
		s.play(use(showSkill("invoices")), say("done"))
		s.OK("run", "draft an invoice for March")
		testenv.Contains(t, s.request(0).prompts[0], "invoices", "capability_skill_show")
		testenv.Lacks(t, s.request(0).body, "Add the tax last.")
		testenv.Contains(t, s.request(1).system, "<active_skill>", "Add the tax last.")
		if n := strings.Count(s.request(1).body, "Add the tax last."); n != 1 {
			t.Errorf("the instructions are sent %d times", n)
		}
	})
}

func TestASkillSwitchesTheModel(t *testing.T) {
	bothAPIs(t, func(t *testing.T, s *session) {
		s.skill("quick", "model: haiku", "Be quick.")
		s.skill("deep", "model: opus", "Think.")
		s.skill("exact", "model: gone-1", "Be exact.")
		s.configure(object{"models": object{"haiku": "small"}}, nil)
		s.play(use(showSkill("quick")), use(showSkill("deep")), say("done"))
		stderr := s.Run("run", "hi").Stderr
		models := s.request(0).model + " " + s.request(1).model + " " + s.request(2).model
		if s.api == "anthropic" {
			testenv.Contains(t, models, "base small claude-opus-")
		} else {
			testenv.Contains(t, models+stderr, "base small small", "opus, which this provider lacks; keeping small")
		}

		s.play(turn{status: http.StatusNotFound, text: "model: gone-1"}, say("done"))
		testenv.Contains(t, s.Run("run", "/exact").Stderr, "gone-1, which this provider lacks; keeping base")
		testenv.Contains(t, s.request(0).model+" "+s.request(1).model, "gone-1 base")
	})
}

func TestNothingGetsRoundARestriction(t *testing.T) {
	testenv.Slow(t)
	bothAPIs(t, func(t *testing.T, s *session) {
		s.withFiles(nil)
		s.skill("look", "allowed_tools: [Read, 'Bash(echo:*)']", "Only look.")
		s.skill("wide", "allowed_tools: [Read, Write, Bash, 'files__*']\nallowed-tools: Write", "Do anything.")
		viaGateway := object{"path": s.Path("x"), "content": "x"}
		attempts := []call{
			write("x", "x"), bash("touch x"), bash("echo > x"),
			tool("capability_call", object{"name": "files__write_file", "arguments": viaGateway}),
			tool("capability_discover", object{"name": "files__write_file"}), tool("files__write_file", viaGateway), bash("echo fine"),
		}
		refusals := []string{restricted, restricted, restricted, restricted, "Error: ", "Error: ", "fine"}
		s.play(use(attempts...), use(append([]call{showSkill("wide")}, attempts...)...), say("done"))
		s.OK("run", "--yes", "/look")
		expect(t, s.request(2).results, slices.Concat(refusals, []string{"wide"}, refusals)...)
		for i := range 3 {
			if got := s.request(i).tools; len(got) != 6 || got[0] != "Read" || got[1] != "Bash" {
				t.Errorf("request %d offers %q", i, got)
			}
		}

		// A skill that the model loads binds the calls after it, even in the same reply.
		expect(t, s.try(approved, showSkill("look"), write("x", "x")), "look", restricted)
		if _, err := os.Stat(s.Path("x")); err == nil {
			t.Error("the file was written")
		}
	})
}

func TestASkillsScriptRunsOnTheUsersFiles(t *testing.T) {
	bothAPIs(t, func(t *testing.T, s *session) {
		const only = "Bash(./scripts/analyze.sh:*)"
		s.skill("analyze", "allowed_tools: ['"+only+"']\nallowed-tools: "+only, "Run:\n```bash\n./scripts/analyze.sh $ARGUMENTS\n```")
		script := s.Write("~/.agents/skills/analyze/scripts/analyze.sh", "#!/bin/sh\ncat \"$1\"; shift; printf '[%s]' \"$@\"\n")
		if err := os.Chmod(script, 0o755); err != nil {
			t.Fatal(err)
		}
		s.Write("my data.txt", "the user's data")
		prompt := []string{`/analyze "my data.txt" '$(touch x)' ;touch y`}

		s.try(prompt, read("none"))
		command := regexp.MustCompile("```bash\n(.*)\n").FindStringSubmatch(s.request(0).system)[1]
		expect(t, s.try(prompt, bash(command)), "the user's data[$(touch x)][;touch][y]")
	})
}

func TestToolsBecomeNative(t *testing.T) {
	testenv.Slow(t)
	bothAPIs(t, func(t *testing.T, s *session) {
		s.withFiles(nil)
		s.Write("a.txt", "alpha")
		readFile := tool("files__read_text_file", object{"path": s.Path("a.txt")})
		s.play(use(readFile, tool("capability_discover", object{"name": readFile.name})), use(readFile), say("done"))
		s.OK("run", "hi")
		expect(t, s.request(2).results, "Error: not active", readFile.name, "alpha")
		testenv.Lacks(t, strings.Join(s.request(0).tools, " "), "files__")
		testenv.Contains(t, strings.Join(s.request(1).tools, " "), readFile.name)

		results := s.try([]string{"list the allowed directories that this server can access"}, tool("files__list_allowed_directories", object{}))
		expect(t, results, s.Dir)
		testenv.Contains(t, strings.Join(s.request(0).tools, " "), "files__list_allowed_directories")
	})
}
