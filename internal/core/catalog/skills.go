package catalog

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/core/route"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/platform/stamp"
	"github.com/skillgate/skillgate/skill"
)

// addSkills takes the four sources in order of precedence.
func (b *builder) addSkills(roots []config.Root) {
	for _, root := range roots {
		started := time.Now()
		skills, problems := skill.Discover(root.Path, func(path string, info fs.FileInfo) {
			b.stamps = append(b.stamps, stamp.Of(path, info, started))
		})
		for _, s := range skills {
			b.addSkill(Entry{Skill: s, Source: root.Source})
		}
		for _, p := range problems {
			if p.Severity == skill.Error {
				b.rejected++
			}
		}
		b.problems = append(b.problems, problems...)
	}
	for _, server := range b.servers {
		b.addServerSkills(server)
	}
	if b.Config.BuiltinSkills {
		for _, s := range skill.Builtin() {
			b.addSkill(Entry{Skill: s, Source: config.Builtin})
		}
	}
}

// addSkill adds a skill unless an earlier one has its name. A server's skill
// then stays reachable as server:name, since the user cannot rename it.
func (b *builder) addSkill(e Entry) {
	e.Kind, e.Name, e.Description = route.Skill, e.Skill.Name, e.Skill.Description
	if e.NamedBy(b.Config.DisabledSkills) || b.Config.OnlySkills != nil && !e.NamedBy(b.Config.OnlySkills) {
		return
	}
	if i, taken := b.named[e.Name]; taken {
		winner := &b.skills[i]
		if e.Source != config.MCP && sameFile(winner.Skill.Path, e.Skill.Path) {
			return // one skill, linked into several hosts' folders
		}
		winner.Hides = append(winner.Hides, e.Skill.Path)
		if e.Source == config.MCP {
			e.Skill.Name = e.Server + ":" + e.Name
			b.addSkill(e)
		}
		return
	}
	b.named[e.Name] = len(b.skills)
	b.skills = append(b.skills, e)
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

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
		b.addSkill(Entry{Skill: s, Source: config.MCP, Server: server.name, Remote: record})
	}
	for _, prompt := range server.Prompts {
		if s := promptSkill(server.name, prompt); s.Name != "" {
			b.addSkill(Entry{Skill: s, Source: config.MCP, Server: server.name, Prompt: prompt})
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
	s.Path, s.Alias, s.Body, s.Preapproved = "mcp:"+server+"/"+uri, "", "", nil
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
		s.Arguments, hints = append(s.Arguments, argument.Name), append(hints, hint)
	}
	s.ArgumentHint = strings.Join(hints, " ")
	return s
}
