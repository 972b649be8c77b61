package hook

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/core/gateway"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/hosts/conversation"
	"github.com/skillgate/skillgate/internal/hosts/host"
)

const (
	// maxSaid bounds what is remembered of one conversation.
	maxSaid = 500
	// reserve is the room that skills leave for the short notes after them.
	reserve = 1000
)

// route acts on a prompt, puts the run that it begins in the record, and
// returns what to tell the model.
func route(ctx context.Context, g *gateway.Gateway, e event, record *conversation.Record) string {
	run := g.NewRun()
	defer run.End()
	run.Restore(record.Run)
	prompt, expanded := typed(e)
	decision, _ := run.Prompt(ctx, prompt, e.Files) // a skill that did not load is pointed to instead
	state := run.State()

	m := message{host: e.host, said: &record.Said}
	for _, invoked := range decision.Invoked {
		i := slices.IndexFunc(state.Skills, func(s gateway.ActiveSkill) bool { return s.Name == invoked.Name })
		if i < 0 { // it is on a server, which only the gateway may start
			i = len(state.Skills)
			state.Skills = append(state.Skills, gateway.ActiveSkill{
				Name: invoked.Name, Arguments: invoked.Arguments, ByUser: true,
				Allowed: invoked.Skill.AllowedTools, Disallowed: invoked.Skill.Disallowed,
			})
		}
		if expanded && invoked.Slash || e.host.ExpandsSkill != nil && e.host.ExpandsSkill(g.Config().Dir, invoked) {
			m.rememberTold(invoked.Name, true)
		} else {
			m.expand(state.Skills[i])
		}
		m.add(state.Skills[i].Notice())
		state.Skills[i].Text = "" // the server has no use for it
	}
	if e.host.CommandGrants != nil {
		if grants := e.host.CommandGrants(g.Config().Dir, e.Prompt); len(grants) > 0 {
			state.Skills = append(state.Skills, gateway.ActiveSkill{ByUser: true, Preapproved: grants})
		}
	}
	for _, refused := range decision.Refused {
		m.add(fmt.Sprintf("Tell the user that %v.", gateway.NotInvocable(refused.Name)))
	}

	news := slices.DeleteFunc(decision.Matches, func(match gateway.Match) bool { return m.has(told(match.Name, match.Clear)) })
	if m.add(run.Advice(news)) {
		for _, match := range news {
			m.rememberTold(match.Name, match.Clear)
		}
	}
	record.Run = state
	return strings.Join(m.parts, "\n\n")
}

// typed returns the prompt as the user typed it, and whether it opens with a
// slash command that the host has expanded already.
func typed(e event) (prompt string, expanded bool) {
	// Hosts show the gateway's MCP prompts as commands, each under a name of its own making.
	command := cmp.Or(e.Command, e.Prompt)
	for _, prefix := range []string{"/mcp__" + host.ServerName + "__", "/mcp." + host.ServerName + ".", "/" + host.ServerName + ":"} {
		if rest, ok := strings.CutPrefix(command, prefix); ok {
			return "/" + rest, true
		}
	}
	// A host may pass on only the prompt's text, and as a JSON string.
	text := strings.TrimSpace(e.Prompt)
	if rest, ok := strings.CutPrefix(cmp.Or(wire.Text([]byte(text)), text), "<active_skill>\n<name>"); ok && e.Command == "" {
		name, _, _ := strings.Cut(rest, "</name>")
		return "/" + name, true
	}
	return command, e.Command != ""
}

// A message is what the model is told with one prompt. It stays within the host's limit.
type message struct {
	host  host.Host
	said  *[]string // in this conversation
	parts []string
	size  int
}

// add appends a part if it fits, and reports whether it did.
func (m *message) add(part string) bool {
	size := m.size + len(part) + len("\n\n")
	if part == "" || size > m.host.ContextLimit {
		return false
	}
	m.parts = append(m.parts, part)
	m.size = size
	return true
}

// expand adds a skill's instructions or, if they cannot come through whole, the way to get them.
func (m *message) expand(s gateway.ActiveSkill) {
	load := fmt.Sprintf("call %s with the name %q", gateway.SkillShow, s.Name)
	switch {
	case s.Text != "" && m.has(s.Text):
		m.add(fmt.Sprintf("The user invoked the skill %s again. Follow its instructions from earlier in this conversation; if you no longer have them, %s.", s.Name, load))
	case s.Text == "", m.size+len(s.Text)+reserve > m.host.ContextLimit, m.host.EscapesContext && hasAngleBrackets(s.Text):
		m.add(fmt.Sprintf("The user invoked the skill %s. Before anything else, %s, and follow the instructions that it returns.", s.Name, load))
	default:
		m.add(s.Text)
		m.remember(s.Text)
	}
	m.rememberTold(s.Name, true)
}

// hasAngleBrackets reports whether a rendered skill has < or > in its instructions, where escaping them would corrupt code.
func hasAngleBrackets(rendered string) bool {
	_, instructions, _ := strings.Cut(rendered, "<instructions>")
	instructions, _, _ = strings.Cut(instructions, "</instructions>")
	return strings.ContainsAny(instructions, "<>")
}

func mark(text string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(text))) }

func (m *message) has(text string) bool { return slices.Contains(*m.said, mark(text)) }

func (m *message) remember(text string) {
	if !m.has(text) {
		oldest := max(0, len(*m.said)+1-maxSaid)
		*m.said = append((*m.said)[oldest:], mark(text))
	}
}

// told returns what is remembered of naming an entry. One that has only been
// hinted at is news again when a prompt clearly calls for it.
func told(name string, clearly bool) string {
	if clearly {
		return "clearly " + name
	}
	return name
}

func (m *message) rememberTold(name string, clearly bool) {
	m.remember(name)
	m.remember(told(name, clearly))
}
