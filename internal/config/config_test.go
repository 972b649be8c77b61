package config

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/internal/testenv"
)

// project returns an empty repository in a throwaway home with this user file.
func project(t *testing.T, userFile string) string {
	dir := filepath.Join(testenv.Isolate(t), "project")
	testenv.WriteFile(t, filepath.Join(dir, ".git", "HEAD"), "")
	testenv.WriteFile(t, UserFile(), userFile)
	return dir
}

func load(t *testing.T, o Options) *Config {
	t.Helper()
	o.Hosts = []Host{{Name: "claude", UserSkills: []string{filepath.Join(Home(), ".claude", "skills")}, SharedProjectSkills: []string{".claude/skills"}}, {Name: "codex"}, {Name: "gemini"}}
	c, err := Load(o)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func serverNames(c *Config) string { return strings.Join(slices.Sorted(maps.Keys(c.Servers)), " ") }

func TestFileAsPeopleSaveIt(t *testing.T) {
	const clean = "{\n\"mcpServers\": {\"a\": {\"command\": \"run\", \"env\": {\"PORT\": \"80\"}, \"idleTimeout\": \"90s\"}},\n\"permissions\": {\"deny\": [\"a__x\"]}\n}"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for name, file := range map[string]string{
		"clean":       clean,
		"BOM":         "\ufeff" + clean,
		"UTF-16":      utf16,
		"CRLF":        strings.ReplaceAll(clean, "\n", "\r\n"),
		"comments":    "// mine\n" + strings.ReplaceAll(clean, "]}", "], /* more */},") + " // the end",
		"letter case": strings.NewReplacer("mcpServers", "MCP_Servers", "deny", "Deny", "idleTimeout", "idle-timeout").Replace(clean),
		"quoted":      strings.Replace(clean, `"run",`, `"run", "disabled": "False", "oauth": {"callbackPort": "0.0"},`, 1),
		"numbers":     strings.NewReplacer(`"80"`, "80", `"90s"`, "90").Replace(clean),
	} {
		t.Run(name, func(t *testing.T) {
			dir := project(t, file)
			c := load(t, Options{Dir: dir})
			want := Server{Type: Stdio, Command: "run", Env: map[string]string{"PORT": "80"}, Dir: dir, IdleTimeout: 90 * time.Second}
			if diff := cmp.Diff(want, c.Servers["a"], cmpopts.IgnoreUnexported(Server{}), cmpopts.IgnoreFields(Server{}, "File", "Line", "Entry")); diff != "" {
				t.Error(diff)
			}
			if !slices.Equal(c.Permissions.Deny, []string{"a__x"}) || len(c.Problems) > 0 {
				t.Errorf("deny = %q, problems = %v", c.Permissions.Deny, c.Problems)
			}
		})
	}
}

func TestMistakesThatCouldLiftARuleAreErrors(t *testing.T) {
	for file, want := range map[string]string{
		"{\n\"permissions\": {\"denny\": []}}":           `:2: "denny" is not one of`,
		"{\n\"permission\": {\"deny\": []}}":             `:2: "permission" is not a setting`,
		"{\n\n\"deny\": [\"a\"]}":                        `:3: "deny" is not a setting`,
		`{"permissions": {"deny": "a"}}`:                 `:1: "deny" must be a list`,
		`{"permissions": {"default": "never"}}`:          `"default" is "never"`,
		`{"hosts": {"claud": {}}}`:                       `"claud" is not a host`,
		`{"version": 2}`:                                 "needs a newer skillgate",
		"{\n\"permissions\": {}\n\"alwaysOn\": []}":      ":3: not valid JSON",
		`{"mcpServers": {"a": {"command": tok3n-leak}}}`: "text needs double quotes",
		`[]`: "must be a JSON object",
	} {
		_, err := Load(Options{Dir: project(t, file)})
		if err == nil {
			t.Errorf("%s was accepted", file)
			continue
		}
		testenv.Contains(t, err.Error(), UserFile(), want)
		testenv.Lacks(t, err.Error(), "tok3n")
	}
}

func TestBadServerCostsOnlyItself(t *testing.T) {
	c := load(t, Options{Dir: project(t, `{"mcpServers": {
		"good": {"url": "https://example.com/mcp", "type": "streamable-http"},
		"empty": {},
		"args": {"command": "x", "args": "-y pkg"},
		"unset": {"command": "x", "env": {"T": "${SKILLGATE_TEST_UNSET}"}},
		"scheme": {"url": "example.com"},
		"off": {"command": "${SKILLGATE_TEST_UNSET}", "disabled": true}
	}}`)})
	var got []string
	for _, p := range c.Problems {
		got = append(got, fmt.Sprintf("%d %s", p.Line, p.Message))
	}
	want := []string{
		`3 server "empty": needs a "command" or a "url"`,
		`4 server "args": "args" must be a list, such as ["a", "b"]`,
		`5 server "unset": ${SKILLGATE_TEST_UNSET} is not set`,
		`6 server "scheme": "url" must be an http:// or https:// address`,
	}
	if diff := cmp.Diff(want, got); diff != "" || serverNames(c) != "good" {
		t.Errorf("servers: %s\n%s", serverNames(c), diff)
	}
}

func TestScopes(t *testing.T) {
	dir := project(t, `{
		"hosts": {"codex": {
			"mcpServers": {"a": {"command": "codex"}},
			"projects": {"~/project": {"mcpServers": {"both": {"command": "x"}}}}
		}},
		"projects": {
			"~/project/sub": {"mcpServers": {"p": {"command": "inner"}}},
			"~/project": {"mcpServers": {"p": {"command": "outer"}}, "permissions": {"deny": ["p__*"], "default": "allow"}},
			"~/pro": {"mcpServers": {"prefix": {"command": "x"}}}
		},
		"mcpServers": {"a": {"command": "user"}},
		"permissions": {"deny": ["one"], "deny": ["two"], "default": "ask"}
	}`)
	c := load(t, Options{Dir: filepath.Join(dir, "sub"), Host: "codex"})
	if got := serverNames(c) + " " + c.Servers["a"].Command + " " + c.Servers["p"].Command; got != "a both p codex inner" {
		t.Errorf("in the subfolder under codex: %s", got)
	}
	if diff := cmp.Diff(policy.Rules{Deny: []string{"one", "two", "p__*"}, Default: policy.Ask}, c.Permissions, cmpopts.EquateEmpty()); diff != "" {
		t.Error(diff)
	}
	if c := load(t, Options{Dir: Home()}); serverNames(c) != "a" || c.Servers["a"].Command != "user" {
		t.Errorf("outside the project: %v", c.Servers)
	}
}

func TestProjectCountsOnlyWhileTrusted(t *testing.T) {
	dir := project(t, "")
	path, below := filepath.Join(dir, ProjectFileName), Options{Dir: filepath.Join(dir, "sub")}
	testenv.WriteFile(t, path, `{"mcpServers": {"p": {"command": "x"}}, "permissions": {"deny": ["a"], "allow": ["b"]}}`)

	c := load(t, below)
	if len(c.Servers) > 0 || len(c.Permissions.Allow) > 0 || len(c.Problems) != 1 {
		t.Fatalf("before trust: %+v", c)
	}
	if err := c.Trust.Grant(t.Context()); err != nil {
		t.Fatal(err)
	}
	if c = load(t, below); c.Servers["p"].Dir != dir || len(c.Problems) > 0 {
		t.Fatalf("after trust: %+v", c)
	}

	testenv.WriteFile(t, path, `{"mcpServers": {"p": {"command": "other"}}}`)
	c = load(t, below)
	if len(c.Servers) > 0 || len(c.Permissions.Allow) > 0 || !slices.Equal(c.Permissions.Deny, []string{"a"}) {
		t.Errorf("after an edit: %+v", c)
	}
}

func TestSkillRootsInOrder(t *testing.T) {
	dir := project(t, `{"skillPaths": ["~/team"]}`)
	var got []string
	for _, root := range load(t, Options{Dir: filepath.Join(dir, "sub")}).SkillRoots {
		got = append(got, string(root.Source)+" "+filepath.ToSlash(strings.TrimPrefix(root.Path, Home())))
	}
	want := []string{
		"project /project/sub/.sage/skills", "project /project/sub/.agents/skills", "project /project/sub/.claude/skills",
		"project /project/.sage/skills", "project /project/.agents/skills", "project /project/.claude/skills",
		"user /.config/sage/skills", "user /.agents/skills", "user /.claude/skills",
	}
	if diff := cmp.Diff(want, got[:len(want)]); diff != "" || got[len(got)-1] != "user /team" {
		t.Errorf("%s\nlast: %s", diff, got[len(got)-1])
	}
}

func TestServerKeyAndSecrets(t *testing.T) {
	dir := project(t, "")
	testenv.WriteFile(t, filepath.Join(dir, ".env"), "\ufeffFROM_FILE=file-secret\r\nBOTH=file\r\n")
	parse := func(token string) Server {
		t.Setenv("TOKEN", token)
		s, err := ParseServer(fmt.Appendf(nil, `{"command": "x", "args": ["--api-key", "flag-secret", "postgres://me:url-secret@db/x"],
			"envFile": %q, "env": {"BOTH": "env", "T": "a ${TOKEN}"}}`, filepath.Join(dir, ".env")), dir)
		if err != nil {
			t.Fatal(err)
		}
		return s
	}
	s := parse("variable-secret")
	if s.Key() == parse("another").Key() || s.Key() != parse("variable-secret").Key() {
		t.Error("the key must follow the environment")
	}
	for _, secret := range []string{"variable-secret", "flag-secret", "url-secret", "file-secret"} {
		if !slices.Contains(s.Secrets(), secret) {
			t.Errorf("%s is not among %q", secret, s.Secrets())
		}
	}

	s.Withhold = []string{"TOKEN"}
	if env := s.Environ(); !slices.Contains(env, "BOTH=env") || slices.Contains(env, "TOKEN="+os.Getenv("TOKEN")) {
		t.Errorf("environment: %q", env)
	}
}

func TestExpand(t *testing.T) {
	t.Setenv("SET", "${SET} $x")
	t.Setenv("EMPTY", "")
	for typed, want := range map[string]string{
		"a ${SET} b":                         "a ${SET} $x b",
		"${EMPTY?}|${SKILLGATE_TEST_UNSET?}": "|${SKILLGATE_TEST_UNSET}",
		"${env:SET}":                         "${SET} $x",
		"${EMPTY}|${EMPTY:-d}":               "|d",
		"${SKILLGATE_TEST_UNSET:-a:-b}":      "a:-b",
		"$SET pa$$word $${SET}":              "$SET pa$$word ${SET}",
	} {
		if got, err := new(expander).expand(typed); got != want || err != nil {
			t.Errorf("%s gave %q, %v; want %q", typed, got, err, want)
		}
	}
	testenv.Property(t, func(t *rapid.T) {
		text := rapid.StringOf(rapid.RuneFrom([]rune("${}:-aS"))).Draw(t, "text")
		if got, err := new(expander).expand(strings.ReplaceAll(text, "${", "$${")); got != text || err != nil {
			t.Fatalf("escaped text came back as %q, %v", got, err)
		}
	})
}

func FuzzMerge(f *testing.F) {
	f.Add(`{"mcpServers": {"a": {"command": "${X:-y}", "args": [1]}}, "hosts": {"codex": {"projects": {"/": {}}}}, "agent": {"models": {"a": "b"}}}`)
	f.Add("\ufeff{/* */\"permissions\": {\"deny\": [\"Bash(\"]},}")
	f.Fuzz(func(t *testing.T, file string) {
		c, _ := newConfig(Options{Dir: "/", Host: "codex", Hosts: []Host{{Name: "codex"}}})
		if err := c.merge("fuzz.json", []byte(file), place{}); err != nil && !strings.HasPrefix(err.Error(), "fuzz.json:") {
			t.Errorf("the error does not name the file: %v", err)
		}
		for name, s := range c.Servers {
			if (s.Type == Stdio) != (s.Command != "") {
				t.Errorf("server %q has type %q and command %q", name, s.Type, s.Command)
			}
		}
	})
}
