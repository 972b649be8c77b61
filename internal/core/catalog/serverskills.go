package catalog

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/skill"
)

func (b *builder) addServerSkills(server listedServer) {
	if server.closed {
		return
	}
	for _, record := range server.Skills {
		s, err := remoteSkill(server.name, record)
		if err != nil {
			b.problems = append(b.problems, server.problem(err.Error()))
			continue
		}
		b.addSkill(Entry{Skill: s, Source: config.MCP, Server: server.name, Remote: record}, s.Name)
	}
	for _, prompt := range server.Prompts {
		if s := promptSkill(server.name, prompt); s.Name != "" {
			b.addSkill(Entry{Skill: s, Source: config.MCP, Server: server.name, Prompt: prompt}, s.Name)
		}
	}
}

// remoteSkill reads a record of the skills extension. Its header goes through
// the parser of skill files, as JSON values are YAML too.
func remoteSkill(server string, record json.RawMessage) (*skill.Skill, error) {
	fields := wire.ParseObject(record)
	uri := wire.Text(fields.Get("uri"))

	var file strings.Builder
	file.WriteString("---\n")
	for _, member := range wire.ParseObject(fields.Get("frontmatter")) {
		fmt.Fprintf(&file, "%s: %s\n", strings.Join(strings.Fields(member.Key), "_"), wire.Encode(member.Value))
	}
	file.WriteString("---\nThe instructions are on the server.\n")

	s, problems := skill.Parse(uri, []byte(file.String()))
	if s == nil {
		return nil, fmt.Errorf("skill %s: %s", uri, problems[0].Message)
	}
	// The prefix keeps a server from passing off a path on this machine as its skill's.
	s.Path = "mcp:" + server + "/" + uri
	s.Alias = ""
	s.Body = ""
	s.Preapproved = nil
	return s, nil
}

// A Prompt is what Skillgate reads of an MCP prompt's definition.
type Prompt struct {
	Name, Title, Description string
	Arguments                []struct {
		Name     string
		Required bool
	}
}

func promptSkill(server string, definition json.RawMessage) *skill.Skill {
	var prompt Prompt
	_ = json.Unmarshal(definition, &prompt) // a field of another type stays empty

	s := &skill.Skill{
		Name: prompt.Name, Description: cmp.Or(prompt.Description, prompt.Title, prompt.Name),
		Path: "mcp:" + server + "/prompts/" + prompt.Name, UserInvocable: true, ModelInvocable: true,
	}
	var hints []string
	for _, argument := range prompt.Arguments {
		hint := "[" + argument.Name + "]"
		if argument.Required {
			hint = "<" + argument.Name + ">"
		}
		s.Arguments = append(s.Arguments, argument.Name)
		hints = append(hints, hint)
	}
	s.ArgumentHint = strings.Join(hints, " ")
	return s
}
