package copilot

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/hosts/host"
	"github.com/skillgate/skillgate/internal/testenv"
)

// machine returns a home with a repository in it, and these files.
func machine(t *testing.T, files map[string]string) (project string) {
	home, _ := filepath.EvalSymlinks(testenv.Isolate(t))
	for _, name := range []string{homeVariable, "COPILOT_ALLOW_ALL"} {
		t.Setenv(name, "")
	}
	t.Setenv("COPILOT_CACHE_HOME", filepath.Join(home, "cache"))
	testenv.WriteFile(t, filepath.Join(home, "project/.git/HEAD"), "")
	for name, text := range files {
		testenv.WriteFile(t, filepath.Join(home, name), text)
	}
	return filepath.Join(home, "project")
}

func rulesFor(dir string, commandLine ...string) *rules {
	r := new(host.Cache[*rules]).Get(dir, read).Rules
	r.flags = parseFlags(commandLine)
	return r
}

func toolUse(server, tool string) policy.Use {
	return policy.Use{Tool: server + "__" + tool, Server: server, ServerTool: tool}
}

// Each row was seen in Copilot CLI 1.0.102.
func TestFlags(t *testing.T) {
	project := machine(t, nil)
	for line, want := range map[string]policy.Verdict{
		"":                                                 policy.Ask,
		"--allow-tool my-db":                               policy.Allow,
		"--allow-tool=x,my-db(dr-op)":                      policy.Allow,
		"--allow-tool my-db(dr.op)":                        policy.Ask,
		"--allow-tool my-db(*)":                            policy.Ask,
		"--yolo":                                           policy.Allow,
		"--yolo --deny-tool shell my-db(dr-op)":            policy.Deny,
		"--yolo --deny-tool MY-DB":                         policy.Allow,
		"--yolo --excluded-tools my-db-dr-op":              policy.Deny,
		"--yolo --excluded-tools my-db":                    policy.Deny,
		"--yolo --available-tools bash":                    policy.Deny,
		"--available-tools my-db/* --excluded-tools my-db": policy.Ask,
		"--disable-mcp-server my-db":                       policy.Deny,
		"-p --yolo":                                        policy.Ask,
		"--allow-tool x -p my-db":                          policy.Ask,
	} {
		if got := rulesFor(project, strings.Fields(line)...).Judge(toolUse("my-db", "dr.op")); got.Verdict != want {
			t.Errorf("%q: got %+v, want %s", line, got, want)
		}
	}
}

// Each row was seen in Copilot CLI 1.0.102.
func TestAListIsSplitAtCommasOutsideParentheses(t *testing.T) {
	project := machine(t, nil)
	for _, c := range []struct {
		flag, list string
		want       policy.Verdict
	}{
		{"--allow-tool", "shell(run db x)", policy.Ask},
		{"--allow-tool", "shell(run,db,x)", policy.Ask},
		{"--allow-tool", "db(query,drop)", policy.Ask},
		{"--allow-tool", "shell(a),db", policy.Allow},
		{"--allow-tool", "x, db", policy.Allow},
		{"--deny-tool", "shell(run,db,x)", policy.Ask},
		{"--deny-tool", "shell(echo '),db", policy.Deny},
		{"--excluded-tools", "x db-drop", policy.Ask},
		{"--excluded-tools", "x[,db-drop", policy.Deny},
		{"--excluded-tools", `"x,db-drop,y"`, policy.Deny},
		{"--excluded-tools", "x((y),z),db-drop", policy.Deny},
		{"--excluded-tools", "x((y),db-drop,z)", policy.Ask},
		{"--excluded-tools", "x)(,db-drop", policy.Deny},
		{"--available-tools", "x db-drop", policy.Deny},
		{"--available-tools", "x(,db-drop,y)", policy.Deny},
		{"--available-tools", "x),db-drop", policy.Deny},
		{"--disable-mcp-server", "x,db", policy.Ask},
	} {
		if got := rulesFor(project, c.flag, c.list).Judge(toolUse("db", "drop")); got.Verdict != c.want {
			t.Errorf("%s %q: got %+v, want %s", c.flag, c.list, got, c.want)
		}
	}
}

func TestAToolIsJudgedAsTheCLIWould(t *testing.T) {
	project := machine(t, nil)
	elsewhere := filepath.Join(filepath.Dir(project), "elsewhere")
	save := func(path string, settings host.Object) { testenv.WriteFile(t, path, string(wire.Encode(settings))) }
	patterns := rapid.SliceOfN(rapid.SampledFrom([]string{"db", "db(query)", "db(drop)", "web", "web(drop)"}), 0, 2)

	testenv.Property(t, func(t *rapid.T) {
		denied, allowed, saved := patterns.Draw(t, "denied"), patterns.Draw(t, "allowed"), patterns.Draw(t, "saved")
		disabled := rapid.SliceOfN(rapid.SampledFrom([]string{"db", "web", "other"}), 0, 1).Draw(t, "disabled")
		yolo, readOnly, inProject := rapid.Bool().Draw(t, "yolo"), rapid.Bool().Draw(t, "readOnly"), rapid.Bool().Draw(t, "inProject")
		use := toolUse("db", rapid.SampledFrom([]string{"query", "drop"}).Draw(t, "tool"))
		use.Mode = rapid.SampledFrom([]string{"", manual, allowAll}).Draw(t, "mode")
		use.Definition = wire.Encode(host.Object{"annotations": host.Object{"readOnlyHint": readOnly}})

		var approvals []host.Object
		for _, pattern := range saved {
			approval := host.Object{"kind": "mcp", "toolName": nil}
			server, tool := host.SplitRule(pattern)
			approval["serverName"] = server
			if tool != "" {
				approval["toolName"] = tool
			}
			approvals = append(approvals, approval)
		}
		save(filepath.Join(folder(), "permissions-config.json"), host.Object{"locations": host.Object{project: host.Object{"tool_approvals": approvals}}})
		save(filepath.Join(project, ".github/copilot/settings.json"), host.Object{"disabledMcpServers": disabled})
		line := slices.Concat([]string{"copilot", "--deny-tool"}, denied, []string{"--allow-tool=" + strings.Join(allowed, ",")})
		if yolo {
			line = append(line, "--yolo")
		}

		names := func(list []string) bool {
			return slices.Contains(list, "db") || slices.Contains(list, "db("+use.ServerTool+")")
		}
		want := policy.Ask
		switch {
		case names(denied), inProject && names(disabled):
			want = policy.Deny
		case readOnly, names(allowed), inProject && names(saved), use.Mode == allowAll, use.Mode == "" && yolo:
			want = policy.Allow
		}
		dir := elsewhere
		if inProject {
			dir = filepath.Join(project, "src")
		}
		if got := rulesFor(dir, line...).Judge(use); got.Verdict != want {
			t.Fatalf("got %+v, want %s", got, want)
		}
	})
}

func TestAnAdministratorsRules(t *testing.T) {
	const device, copied = "etc/github-copilot/managed-settings.json", "cache/managed-settings/account.json"
	for _, c := range []struct {
		file, text string
		want       policy.Verdict
		stays      bool
	}{
		{device, `{"model": "auto"}`, policy.Allow, false},
		{device, `{"permissions": {"disableBypassPermissionsMode": "disable"}}`, policy.Ask, false},
		{device, `{"deniedMcpServers": [{"serverName": "web"}]}`, policy.Allow, false},
		{device, `{"deniedMcpServers": [{"serverName": "db"}]}`, policy.Deny, false},
		{device, `{"deniedMcpServers": [{"serverCommand": ["db"]}]}`, policy.Deny, true},
		{copied, `{"settings": {"allowedMcpServers": []}}`, policy.Deny, true},
	} {
		r := rulesFor(machine(t, map[string]string{c.file: c.text}), "--yolo")
		if got := r.Judge(toolUse("db", "drop")); got.Verdict != c.want || (r.Obstacle("db") != "") != c.stays {
			t.Errorf("%s: got %+v, and the obstacle %q", c.text, got, r.Obstacle("db"))
		}
	}

	project := machine(t, map[string]string{device: `{"permissions": {"deny": ["Read(/secrets/**)"]}}`})
	for path, want := range map[string]policy.Verdict{"secrets/key": policy.Deny, "README.md": ""} {
		if got := rulesFor(project).Judge(policy.Use{Tool: "Read", Dir: project, Path: filepath.Join(project, path)}); got.Verdict != want {
			t.Errorf("%s: got %+v", path, got)
		}
	}
}

func TestADisabledSkillIsDenied(t *testing.T) {
	project := machine(t, map[string]string{".copilot/settings.json": "// mine\n{\"disabledSkills\": [\"ship\"]}"})
	got := rulesFor(project).Judge(policy.Use{Tool: "Skill", Skill: "Ship it", Aliases: []string{"ship"}})
	if got.Verdict != policy.Deny || got.Line != 2 {
		t.Errorf("got %+v", got)
	}
}

func TestTheModeIsTheSessionsLast(t *testing.T) {
	machine(t, nil)
	const (
		on      = `{"type":"session.permissions_changed","data":{"previousAllowAllPermissions":false,"allowAllPermissions":true}}`
		off     = `{"type":"session.permissions_changed","data":{"previousAllowAllPermissions":true,"allowAllPermissions":false}}`
		resumed = `{"type":"session.resume"}`
	)
	quoted := `{"type":"user.message","data":{"content":` + string(wire.Quote("\n"+on)) + `,"nested":` + on + "}}"
	for _, c := range []struct {
		events []string
		want   string
	}{{nil, ""}, {[]string{on}, allowAll}, {[]string{on, off, quoted}, manual}, {[]string{on, resumed}, ""}, {[]string{resumed, on}, allowAll}} {
		log := strings.Join(append([]string{`{"type":"session.start"}`}, c.events...), "\n")
		testenv.WriteFile(t, filepath.Join(folder(), "session-state/s/events.jsonl"), log)
		if got := modeOf("s"); got != c.want {
			t.Errorf("%q: got %q", c.events, got)
		}
	}
	_ = os.RemoveAll(folder())
	if got := modeOf("s"); got != "" {
		t.Errorf("without a log: got %q", got)
	}
}

func TestASubagentsToolEvent(t *testing.T) {
	machine(t, nil)
	e := host.Event{Session: "child"}
	readEvent(wire.ParseObject(json.RawMessage(`{"sessionId":"child","agentId":"child","parentAgentId":"main","toolName":"view","toolArgs":{"path":"a"}}`)), &e)
	if e.When != host.BeforeTool || e.Session != "main" || e.Agent != "child" || e.Call.Tool != "view" || string(e.Call.Input) != `{"path":"a"}` {
		t.Errorf("got %+v", e)
	}
}

func FuzzADenialSurvivesWhatFollowsIt(f *testing.F) {
	f.Add("-p", "--allow-tool=db")
	f.Fuzz(func(t *testing.T, first, second string) {
		r := &rules{flags: parseFlags([]string{"copilot", "--deny-tool", "db(drop)", first, second}), approvals: &host.File{}}
		if got := r.Judge(toolUse("db", "drop")); got.Verdict != policy.Deny {
			t.Errorf("got %+v", got)
		}
	})
}
