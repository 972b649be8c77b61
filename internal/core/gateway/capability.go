package gateway

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/skillgate/skillgate/internal/core/catalog"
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

// These texts go out with every request, so each word has to earn its place.
// capability_call claims no hints: it is as dangerous as what it reaches.
const (
	catalogDefinition = `{"name":"` + Catalog + `",` +
		`"description":"Search the user's other tools and skills, by a few words about the task or by name. No query gives an overview.",` +
		`"inputSchema":{"type":"object","properties":{"query":{"type":"string"},"kind":{"type":"string","enum":["tool","skill"]},"limit":{"type":"integer"}}},` +
		`"annotations":{"readOnlyHint":true}}`
	discoverDefinition = `{"name":"` + Discover + `",` +
		`"description":"Activate a catalog tool by its exact name and get its schema.",` +
		`"inputSchema":{"type":"object","properties":{"name":{"type":"string"}},"required":["name"]},` +
		`"annotations":{"readOnlyHint":true}}`
	skillShowDefinition = `{"name":"` + SkillShow + `",` +
		`"description":"Load a skill's instructions, then follow them. With file, read one of its files.",` +
		`"inputSchema":{"type":"object","properties":{"name":{"type":"string"},"arguments":{"type":"string"},"file":{"type":"string"}},"required":["name"]},` +
		`"annotations":{"readOnlyHint":true}}`
	callDefinition = `{"name":"` + CallTool + `",` +
		`"description":"Call a catalog tool that is not in your tool list, with arguments that fit its schema.",` +
		`"inputSchema":{"type":"object","properties":{"name":{"type":"string"},"arguments":{"type":"object","additionalProperties":true}},"required":["name"]}}`
)

func capabilityTools(off bool) []Tool {
	skillShow := Tool{SkillShow, json.RawMessage(skillShowDefinition)}
	if off {
		return []Tool{skillShow}
	}
	return []Tool{
		{Catalog, json.RawMessage(catalogDefinition)},
		{Discover, json.RawMessage(discoverDefinition)},
		skillShow,
		{CallTool, json.RawMessage(callDefinition)},
	}
}

// namedArguments splits the arguments of a capability tool that needs a name.
func namedArguments(call Call) (name string, fields wire.Object, err error) {
	arguments, err := argumentObject(call.Arguments)
	if err != nil {
		return "", nil, err
	}
	fields = wire.ParseObject(arguments)
	if name = wire.Text(fields.Get("name")); name == "" {
		return "", nil, fmt.Errorf(`%s needs "name", as %s lists it`, call.Name, Catalog)
	}
	return name, fields, nil
}

func (r *Run) discover(ctx context.Context, call Call) (json.RawMessage, error) {
	name, _, err := namedArguments(call)
	if err != nil {
		return nil, err
	}
	e, err := r.g.findTool(ctx, name, nil)
	if err != nil {
		if s, ok := r.g.Catalog().Find(route.Skill, name); ok && s.Skill.ModelInvocable {
			return nil, fmt.Errorf("%s is a skill; load it with %s", s.Name, SkillShow)
		}
		return nil, err
	}
	if limits := r.Limits(); !limits.Offers(e.Use()) {
		return nil, limits.Check(e.Use())
	}

	r.activate(e.Name)
	how := "Call it by name if it is now in your tool list, and otherwise through " + CallTool + "."
	if r.owned || e.NamedBy(r.g.config.NativeOnly) {
		how = "Call it by name, from your tool list."
	}
	return TextResult(fmt.Sprintf("%s is active. %s\n%s%s", e.Name, how, e.Definition, r.brief(e.Server))), nil
}

func (r *Run) callByName(ctx context.Context, call Call, caller Caller) (json.RawMessage, error) {
	name, fields, err := namedArguments(call)
	if err != nil {
		return nil, err
	}
	e, err := r.g.findTool(ctx, name, &caller)
	if err != nil {
		return nil, err
	}
	if e.NamedBy(r.g.config.NativeOnly) {
		return nil, fmt.Errorf("%s runs only under its own name, so that the user's rules for it apply; "+
			"activate it with %s, then call it from your tool list", e.Name, Discover)
	}
	if call.Arguments = fields.Get("arguments"); call.Arguments == nil {
		// Dropping them would turn a slip into a call without arguments.
		if i := slices.IndexFunc(fields, func(m wire.Member) bool { return m.Key != "name" }); i >= 0 {
			return nil, fmt.Errorf(`the tool's own arguments, such as %q, go inside "arguments"`, fields[i].Key)
		}
	}

	r.keepActive(e.Name)
	result, err := r.run(ctx, e, call, caller)
	if err == nil && r.owesBriefing(e.Server) {
		result = withText(result, strings.TrimSpace(r.brief(e.Server)))
	}
	return result, err
}

func (r *Run) showSkill(ctx context.Context, call Call, caller Caller) (json.RawMessage, error) {
	name, fields, err := namedArguments(call)
	if err != nil {
		return nil, err
	}
	e, err := r.g.FindSkill(ctx, name)
	if err != nil {
		return nil, err
	}
	skills := r.Skills()
	invoked := slices.IndexFunc(skills, func(s ActiveSkill) bool { return s.ByUser && s.Name == e.Name })
	if !e.Skill.ModelInvocable && invoked < 0 {
		return nil, fmt.Errorf("only the user can start that skill, by typing /%s", name)
	}
	if file := wire.Text(fields.Get("file")); file != "" {
		return r.showSkillFile(ctx, e, file)
	}

	arguments := textOf(fields.Get("arguments"))
	if invoked >= 0 {
		arguments = cmp.Or(arguments, skills[invoked].Arguments)
	}
	active, err := r.activateSkill(ctx, e, arguments, byModel, caller)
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

// textOf reads a value that should be a string. Anything else is kept as it was written.
func textOf(value json.RawMessage) string {
	if wire.IsNull(value) || value[0] == '"' {
		return wire.Text(value)
	}
	return string(value)
}

func (r *Run) showSkillFile(ctx context.Context, e catalog.Entry, name string) (json.RawMessage, error) {
	data, err := r.g.skillFile(ctx, e, name)
	if err != nil {
		return nil, err
	}
	switch mediaType := http.DetectContentType(data); {
	case utf8.Valid(data) && !slices.Contains(data, 0):
		return TextResult(string(data)), nil
	case strings.HasPrefix(mediaType, "image/"):
		return fmt.Appendf(nil, `{"content":[{"type":"image","mimeType":%q,"data":%q}]}`, mediaType, base64.StdEncoding.EncodeToString(data)), nil
	default:
		return nil, fmt.Errorf("%s is not UTF-8 text (%s, %d bytes); use it by its path in the skill's folder", name, mediaType, len(data))
	}
}
