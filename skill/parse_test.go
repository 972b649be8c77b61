package skill_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v4"
	"pgregory.net/rapid"

	"github.com/skillgate/skillgate/skill"
)

func file(header, body string) string { return "---\n" + header + "\n---\n\n" + body + "\n" }

func TestHeadersAsPeopleTypeThem(t *testing.T) {
	for header, want := range map[string]string{
		"description: Post to #general # where":                    `{"description": "Post to #general"}`,
		"description: '#1 pick'":                                   `{"description": "#1 pick"}`,
		"description: [WIP] Use when: asked":                       `{"description": "[WIP] Use when: asked"}`,
		"description:\n  Use when: asked\n  twice":                 `{"description": "Use when: asked twice"}`,
		"description: One\nand two\nmodel: opus":                   `{"description": "One and two", "model": "opus"}`,
		"description: \"One\nUse when: two\"":                      `{"description": "One Use when: two"}`,
		`description: "C:\Users\me"`:                               `{"description": "C:\\Users\\me"}`,
		"description: >\n  One\n\n  Use: two\nhint: [a] [b]":       `{"description": "One\nUse: two"}`,
		"description: |\n  Example:\n  allowed_tools: Read":        `{"allowed_tools": null}`,
		"name:tight\ndescription：全角\ntriggers: 周报，总结、计划":           `{"name": "tight", "description": "全角", "triggers": ["周报", "总结", "计划"]}`,
		"  name: indented\n  model: opus":                          `{"name": "indented", "model": "opus"}`,
		`{"name": "json", "allowed_tools": ["Read"]}`:              `{"name": "json", "allowed_tools": ["Read"]}`,
		"x: &tools [Read]\nallowed_tools: *tools":                  `{"allowed_tools": ["Read"]}`,
		"allowed_tools:\u00A0\n\u00A0\u00A0-\u00A0Read":            `{"allowed_tools": ["Read"]}`,
		"allowed_tools: []":                                        `{"allowed_tools": []}`,
		"allowed_tools:":                                           `{"allowed_tools": []}`,
		"allowedTools: Read #Bash":                                 `{"allowed_tools": ["Read"]}`,
		"allowed_tools:\n\t- Read\n\t- Bash(git commit -m fix: *)": `{"allowed_tools": ["Read", "Bash(git commit -m fix: *)"]}`,
		"allowed_tools: [Bash(cut -f1,3 *), 'Read']":               `{"allowed_tools": ["Bash(cut -f1,3 *)", "Read"]}`,
		"allowed_tools: [Read, Grep] #few":                         `{"allowed_tools": ["Read", "Grep"]}`,
		"allowed_tools: [\n  Read,\n  Grep,\n]":                    `{"allowed_tools": ["Read", "Grep"]}`,
		"allowed_tools: Bash(grep '[' *), Read":                    `{"allowed_tools": ["Bash(grep '[' *)", "Read"]}`,
		"allowed_tools: Read\nallowed-tools: Bash":                 `{"allowed_tools": ["Read"], "preapproved": ["Bash"]}`,
		"allowed-tools: Bash(open":                                 `{"allowed_tools": null, "preapproved": null}`,
		"paths: *.{ts,tsx}, src/**":                                `{"paths": ["*.{ts,tsx}", "src/**"]}`,
		"paths: [*.rs, **/*.toml]":                                 `{"paths": ["*.rs", "**/*.toml"]}`,
		"triggers:\n- error: timeout\n- post to #ops":              `{"triggers": ["error: timeout", "post to #ops"]}`,
		"triggers: sad :(, happy":                                  `{"triggers": ["sad :(", "happy"]}`,
		"user-invocable: No #internal\npriority: '-3'":             `{"user_invocable": false, "priority": -3}`,
		"disable-model-invocation: ture":                           `{"model_invocable": false}`,
		"metadata:\n  v: 1.10\n  deep: {list: [a]}":                `{"metadata": {"v": "1.10", "deep": {"list": ["a"]}}}`,
		"context: fork\nhooks:\n  Stop:\n    - command: x":         `{"needs_host": ["context: fork", "hooks"]}`,
	} {
		s, problems := skill.Parse("a/SKILL.md", []byte(file(header, "Do it.")))
		if s == nil {
			t.Errorf("%q: %v", header, problems)
			continue
		}
		var got, fields map[string]any
		check(t, json.Unmarshal(must(json.Marshal(s)), &got))
		check(t, json.Unmarshal([]byte(want), &fields))
		for key, value := range fields {
			if !cmp.Equal(got[key], value) {
				t.Errorf("%q: %s is %#v, want %#v", header, key, got[key], value)
			}
		}
	}
}

func TestARestrictionIsNeverGuessedAt(t *testing.T) {
	for header, line := range map[string]int{
		"name: a\n  allowed_tools: Read":            3,
		"name: \"a\"\n  allowed_tools: Read":        3,
		"name: a\nallowed_tools = Read":             3,
		"description: >\n  a\nallowed_tools Read":   4,
		"allowed_tools: Read\nAllowed_Tools: Bash":  3,
		"name: a\n\u200Ballowed_tools: Read":        3,
		"name: a\nallowed_tool = Read":              3,
		"name: a\n- allowed_tools: Read":            3,
		"allowed_tools: [Read, Grep":                2,
		"allowed_tools:\n  - Read: true":            2,
		"name: a\ndisallowed-tools: Bash(rm *":      3,
		"name: a\n  disable-model-invocation: true": 3,
	} {
		s, problems := skill.Parse("a/SKILL.md", []byte(file(header, "Do it.")))
		if s != nil || len(problems) != 1 || problems[0].Line != line {
			t.Errorf("%q: got %+v and %v, want an error at line %d", header, s, problems, line)
		}
	}
}

func TestAHeaderPastTheLimitIsRefused(t *testing.T) {
	s, problems := skill.Parse("a.md", []byte(file(strings.Repeat("a: b\n", 2001), "Do it.")))
	if s != nil || !strings.Contains(problems[0].Message, "2000 lines") {
		t.Errorf("got %v", problems)
	}
}

func TestInlineCommandsNeedTheHost(t *testing.T) {
	for body, want := range map[string]bool{
		"Branch: !`git branch`": true, "```!\ndate\n```": true,
		"Use `assert!` or `!`.": false, "Write `a !` then `b`.": false, "Stop!\n```\nx\n```": false,
	} {
		s, _ := skill.Parse("a.md", []byte(file("description: d", body)))
		if got := slices.Contains(s.NeedsHost, "inline commands"); got != want {
			t.Errorf("%q: got %t", body, got)
		}
	}
}

func TestWhatAYAMLWriterSavesIsReadBack(t *testing.T) {
	text := rapid.StringMatching(`[a-z周"'#\[{>|*&!@-][a-z :#"'\\,\n\]}é]{0,120}[a-z.:"]`)
	rapid.Check(t, func(t *rapid.T) {
		description, triggers := text.Draw(t, "description"), rapid.SliceOfN(text, 1, 3).Draw(t, "triggers")
		saved := "---\n" + string(must(yaml.Dump(map[string]any{"description": description, "triggers": triggers}))) + "---\nDo it."
		if rapid.Bool().Draw(t, "on Windows") {
			saved = "\uFEFF" + strings.ReplaceAll(saved, "\n", "\r\n")
		}
		s, problems := skill.Parse("a.md", []byte(saved))
		if len(problems) > 0 || s.Description != description || !slices.Equal(s.Triggers, triggers) {
			t.Fatalf("%s\nwas read as %+v, %v", saved, s, problems)
		}
	})
}

func TestFrontmatter(t *testing.T) {
	for header, want := range map[string]string{
		"name: a\nn: 3\nok: true\nday: 2026-01-02\ntags: [x]": `{"day":"2026-01-02","n":3,"name":"a","ok":true,"tags":["x"]}`,
		"description: Use when: asked":                        `{"description":"Use when: asked"}`,
		"":                                                    `{}`,
	} {
		if got := string(must(skill.Frontmatter([]byte(file(header, ""))))); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestBuiltin(t *testing.T) {
	tools := []string{"Read", "Grep", "Glob", "Edit", "Bash"}
	for name, priority := range map[string]int{"rust-expert": 20, "comprehensive-testing": 15} {
		if s := find(t, skill.Builtin(), name); s.Priority != priority || !slices.Equal(s.AllowedTools, tools) || s.Dir != "" {
			t.Errorf("got %+v", s)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(file("name: a\nallowed_tools: []\nmetadata:\n  a: [b]\narguments: x y", "$x `$ARGUMENTS[0]`\n```sh\necho \"$ARGUMENTS\"\n```")), "</instructions>")
	f.Add([]byte("\xff\xfe#\x00 \x00a\x00"), "")
	f.Fuzz(func(t *testing.T, data []byte, arguments string) {
		s, problems := skill.Parse("a/SKILL.md", data)
		if rejected := slices.ContainsFunc(problems, func(p skill.Problem) bool { return p.Severity == skill.Error }); rejected != (s == nil) {
			t.Fatalf("got %+v with %v", s, problems)
		}
		if s == nil {
			return
		}
		var again skill.Skill
		check(t, json.Unmarshal(must(json.Marshal(s)), &again))
		if diff := cmp.Diff(*s, again); diff != "" {
			t.Errorf("changed by JSON:\n%s", diff)
		}
		if !json.Valid(must(skill.Frontmatter(data))) {
			t.Error("the header is not JSON")
		}
		got := s.Render(skill.Values{Arguments: arguments, UserMessage: arguments})
		if strings.Count(got, "</instructions>") != 1 || strings.Count(got, "</active_skill>") != 1 {
			t.Errorf("the wrapper is closed early in\n%s", got)
		}
	})
}

func TestAHeaderIsReadWhateverStandsAboveIt(t *testing.T) {
	const fields = "name: b\ndescription: d\nallowed_tools: Read\n"
	const header = "---\n" + fields + "---\n"
	for text, body := range map[string]string{
		"<!-- Licensed to you.\n\n---\nSee LICENSE. -->\n" + header + "Do it.": "Do it.",
		"/* One\n * two\n * three\n * four\n */\n" + header + "Do it.":         "Do it.",
		"// filepath: b/SKILL.md\n" + header + "Do it.":                        "Do it.",
		"# Title\n\n" + header + "Do it.":                                      "# Title\nDo it.",
		"Title\n---\n\n" + header + "Do it.":                                   "Title\nDo it.",
		"Here is the skill:\n\n" + header + "Do it.":                           "Here is the skill:\nDo it.",
		"```markdown\n" + header + "Do it.\n```sh\nls\n```\n```\n":             "Do it.\n```sh\nls\n```",
		"````skill\r\n" + header + "Do it.\n````":                              "Do it.",
		"~~~yaml\n" + header + "~~~\n\nDo it.":                                 "Do it.",
		"```yaml\n" + fields + "```\nDo it.":                                   "Do it.",
		"\u200B" + header + "Do it.":                                           "Do it.",
		"\uFEFF\uFEFF  " + header + "Do it.":                                   "Do it.",
		"-----\n" + fields + "-----\nDo it.":                                   "Do it.",
	} {
		s, problems := skill.Parse("a/SKILL.md", []byte(text))
		if len(problems) > 0 || s.Name != "b" || !slices.Equal(s.AllowedTools, []string{"Read"}) || s.Body != body {
			t.Errorf("%q: got %+v and %v", text, s, problems)
		}
	}
}

func TestWhatOnlyLooksLikeAHeaderIsBody(t *testing.T) {
	for _, text := range []string{
		"# Notes\n\n---\n\nNote: be brief.\n\n---\n",
		"# Writing skills\n\nBegin like this:\n\n```yaml\n---\nname: example\n---\n```",
		"```sh\nls\n```\n\n---\nThen: stop.\n---",
	} {
		if s, problems := skill.Parse("a/SKILL.md", []byte(text)); s == nil || s.Name != "a" || s.Body != strings.TrimSpace(text) {
			t.Errorf("%q: got %+v and %v", text, s, problems)
		}
	}
}

func TestAGuardOutsideTheHeaderRejectsTheSkill(t *testing.T) {
	for text, line := range map[string]int{
		"name: b\nallowed_tools: Read\n---\nDo it.":                                2,
		"—\nname: b\nallowed_tools: Read\n—\nDo it.":                               3,
		"+++\nallowed_tools = [\"Read\"]\n+++\nDo it.":                             2,
		"Save this:\n```md\n---\ndisable-model-invocation: true\n---\nDo it.\n```": 4,
		"---\nname: b\n---\n\n---\nallowed_tools: Read\n---\nDo it.":               6,
		"---\nname: b\n---\nallowed_tools: Read\n---\nDo it.":                      4,
		"---\nname: b\n---\nallowed_tools: Read\n\nDo it.":                         4,
		strings.Repeat("Licensed.\n", 90) + "---\nallowed_tools: Read\n---":        92,
		"# Title\n---\nname: b\nallowed_tools: Read\nDo it.":                       2,
	} {
		if s, problems := skill.Parse("a/SKILL.md", []byte(text)); s != nil || problems[0].Line != line {
			t.Errorf("%q: got %+v and %v, want an error at line %d", text, s, problems, line)
		}
	}
}

func TestANearMissOfAGuardRejectsTheSkill(t *testing.T) {
	for guard, keys := range map[string]string{
		"allowed_tools":            "allowed_tool alllowed_tools allowed_toosl allow-tools allowed.tools allowed__tools tools_allowed permittedTools \u0430llowed_tools",
		"disallowed_tools":         "disallowed-tool dissallowed_tools denied_tools blocked-tools disallowed_tolls",
		"disable_model_invocation": "disable-model-invokation disableModelInvocation disable-model-invoke model_invocable disable_modl_invcation",
	} {
		for key := range strings.FieldsSeq(keys) {
			s, problems := skill.Parse("a/SKILL.md", []byte(file("name: a\n"+key+": x", "Do it.")))
			if s != nil || !strings.Contains(problems[0].Message, "did you mean "+guard) {
				t.Errorf("%s: got %+v and %v", key, s, problems)
			}
		}
	}
	for key := range strings.FieldsSeq("tools compatible_tools required-tools allowed_hosts allowed-roles invocation model-family") {
		if s, problems := skill.Parse("a/SKILL.md", []byte(file(key+": x", "Do it."))); s == nil {
			t.Errorf("%s: %v", key, problems)
		}
	}
}
