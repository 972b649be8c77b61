// Package gateway_test tests the core through the built binary: what a model is
// told, how it finds things, and the one authorization.
package gateway_test

import (
	"cmp"
	"fmt"
	"testing"

	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/testenv"
)

type object = map[string]any

// replay returns a server that lists these tools, from a file of the given name.
func replay(t *testing.T, e *testenv.Env, file string, tools ...object) object {
	return testenv.Fake(t, "-tools", e.Write("~/"+file+".json", string(wire.Encode(object{"tools": tools}))))
}

// tool defines a tool whose arguments are all required strings.
func tool(name, description string, arguments ...string) object {
	properties := object{}
	for _, argument := range arguments {
		properties[argument] = object{"type": "string"}
	}
	return object{
		"name": name, "description": description,
		"inputSchema": object{"type": "object", "properties": properties, "required": append([]string{}, arguments...)},
	}
}

func writeSkill(e *testenv.Env, name, header, body string) {
	e.Write("~/.agents/skills/"+name+"/SKILL.md", fmt.Sprintf("---\nname: %s\ndescription: All about %[1]s.\n%s\n---\n%s\n", name, header, body))
}

// prompt sends the hook a prompt, and returns what it adds to the context.
func prompt(e *testenv.Env, text string) string {
	return hook(e, object{"hook_event_name": "UserPromptSubmit", "prompt": text})
}

func hook(e *testenv.Env, event object) string {
	event["session_id"] = cmp.Or(event["session_id"], "one")
	event["cwd"], event["permission_mode"] = e.Dir, "default"
	answer := e.Pipe(string(wire.Encode(event)), "hook", "claude").Stdout
	return wire.View([]byte(answer)).Get("hookSpecificOutput.additionalContext").Str
}
