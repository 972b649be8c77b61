package gateway

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/skillgate/skillgate/internal/core/route"
	"github.com/skillgate/skillgate/internal/format/plain"
	"github.com/skillgate/skillgate/internal/format/wire"
)

// The four capability tools.
const (
	Catalog   = "capability_catalog"
	Discover  = "capability_discover"
	SkillShow = "capability_skill_show"
	CallTool  = "capability_call"
)

// IsCapability reports whether name is that of a capability tool.
func IsCapability(name string) bool {
	return name == Catalog || name == Discover || name == SkillShow || name == CallTool
}

// A capability is one of the four tools, before any of the guide is added to its description.
type capability struct {
	name, description, schema string
	readOnly                  bool
}

const textList = `{"type":"array","items":{"type":"string"}}`

// capabilities go out with every request, so each word has to earn its place.
// capability_call claims no hints: it is as dangerous as what it reaches.
var capabilities = []capability{
	{
		name:        Catalog,
		description: "Search the user's other tools and skills, by a few words or by name. Give one query for each step of the task. No query gives an overview.",
		schema: `{"type":"object","properties":{"query":{"type":"string"},"queries":` + textList +
			`,"kind":{"type":"string","enum":["tool","skill"]},"limit":{"type":"integer"}}}`,
		readOnly: true,
	},
	{
		name:        Discover,
		description: "Activate catalog tools by exact name and get their full schemas.",
		schema:      `{"type":"object","properties":{"name":{"type":"string"},"names":` + textList + `}}`,
		readOnly:    true,
	},
	{
		name:        SkillShow,
		description: "Load a skill's instructions, then follow them. With file, read one of its files.",
		schema:      `{"type":"object","properties":{"name":{"type":"string"},"arguments":{"type":"string"},"file":{"type":"string"}},"required":["name"]}`,
		readOnly:    true,
	},
	{
		name:        CallTool,
		description: "Call a catalog tool, or an MCP tool that instructions name, that is not in your tool list.",
		schema:      `{"type":"object","properties":{"name":{"type":"string"},"arguments":{"type":"object","additionalProperties":true}},"required":["name"]}`,
	},
}

// tool returns the capability with more text after its description.
func (c capability) tool(more string) Tool {
	fields := wire.Object{
		{Key: "name", Value: wire.Quote(c.name)},
		{Key: "description", Value: wire.Quote(c.description + more)},
		{Key: "inputSchema", Value: json.RawMessage(c.schema)},
	}
	if c.readOnly {
		fields.Set("annotations", json.RawMessage(`{"readOnlyHint":true}`))
	}
	return Tool{c.name, fields.JSON()}
}

// discover answers capability_discover. A wrong name costs the others nothing.
func (r *Run) discover(ctx context.Context, call Call, caller Caller) (json.RawMessage, error) {
	arguments, err := argumentObject(call.Arguments)
	if err != nil {
		return nil, err
	}
	names, err := oneOrSeveral(wire.ParseObject(arguments), "name", "names")
	if err != nil {
		return nil, err
	}
	if len(names) == 0 {
		return nil, needsName(call)
	}

	var answers []string
	var failures []error
	for _, name := range names {
		answer, err := r.discoverOne(ctx, name, caller)
		if err != nil {
			answer = err.Error()
			failures = append(failures, err)
		}
		answers = append(answers, answer)
	}
	if len(failures) == len(names) {
		return nil, errors.Join(failures...)
	}
	return TextResult(strings.Join(answers, "\n\n")), nil
}

func (r *Run) discoverOne(ctx context.Context, name string, caller Caller) (string, error) {
	e, err := r.findForModel(ctx, name, nil)
	if err != nil {
		if s, ok := r.g.known().Find(route.Skill, name); ok && s.Skill.ModelInvocable && r.judge(caller).offers(s) {
			return "", fmt.Errorf("%s is a skill; load it with %s", s.Name, SkillShow)
		}
		return "", err
	}
	if j := r.judge(caller); !j.offers(e) {
		_, err := j.rule(e.Use(), e.Default(j.config))
		return "", err
	}

	r.activate(e.Name)
	how := "Call it by name if it is now in your tool list, and otherwise through " + CallTool + "."
	if r.owned || r.needsOwnName(e) {
		how = "Call it by name, from your tool list."
	}
	listed := r.g.host().asListed(e)
	return fmt.Sprintf("%s is active. %s\n%s%s", listed.Name, how, listed.Definition, r.brief(e.Server)), nil
}

// showSkill answers capability_skill_show.
func (r *Run) showSkill(ctx context.Context, call Call, caller Caller) (json.RawMessage, error) {
	name, fields, err := namedArguments(call)
	if err != nil {
		return nil, err
	}
	e, err := r.g.FindSkill(ctx, name)
	if err != nil {
		return nil, err
	}
	if file := wire.Text(fields.Get("file")); file != "" {
		data, err := r.SkillFile(ctx, e, file, caller)
		if err != nil {
			return nil, err
		}
		return fileResult(file, data)
	}

	active, err := r.load(ctx, e, textOf(fields.Get("arguments")), caller)
	switch {
	case err != nil:
		return nil, err
	case r.owned:
		return TextResult(fmt.Sprintf("The skill %s is active. Follow its instructions, which are now in your system prompt.", e.Name)), nil
	}
	text := active.Text + "\n" + active.Notice()
	if active.Model != "" {
		text += fmt.Sprintf("\nIts author suggests the model %s.", plain.OneLine(active.Model))
	}
	return TextResult(strings.TrimSpace(text)), nil
}
