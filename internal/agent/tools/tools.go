// Package tools holds the agent's built-in tools. Their names and arguments are
// the ones that skills are written for.
package tools

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/skillgate/skillgate"
	"github.com/skillgate/skillgate/internal/agent/llm"
	"github.com/skillgate/skillgate/internal/format/wire"
)

// A Gate stands between a tool and what it works on. A [skillgate.Run] is one.
type Gate interface {
	Authorize(ctx context.Context, u skillgate.Use) error
	Withholds(search skillgate.Use, file string) bool
	Touch(path string)
}

// A Box is what the tools of one conversation share.
type Box struct {
	Dir          string   // the working folder
	Saved        string   // the folder for results that were cut
	Environ      []string // of a command
	AllowPrivate bool     // whether WebFetch may reach private addresses
	Search       func(ctx context.Context, query string) (string, error)
}

// A Tool is one built-in tool.
type Tool struct {
	Name, Description string
	ReadOnly          bool // it can run beside others like it

	params []param
	run    func(ctx context.Context, c call) (string, error)
}

type param struct {
	name, kind, description string
	required                bool
}

// arguments are those of all the tools.
type arguments struct {
	FilePath       string `json:"file_path"`
	Offset         int    `json:"offset"`
	Column         int    `json:"column"`
	Limit          int    `json:"limit"`
	Pattern        string `json:"pattern"`
	Path           string `json:"path"`
	Glob           string `json:"glob"`
	FilesOnly      bool   `json:"files_only"`
	OldString      string `json:"old_string"`
	NewString      string `json:"new_string"`
	ReplaceAll     bool   `json:"replace_all"`
	Content        string `json:"content"`
	Command        string `json:"command"`
	TimeoutSeconds int    `json:"timeout_seconds"`
	URL            string `json:"url"`
	Query          string `json:"query"`
}

// A call is one use of a tool.
type call struct {
	arguments
	tool string
	box  *Box
	gate Gate
	show func(llm.Image) // adds an image to the result
}

func (c call) authorize(ctx context.Context, u skillgate.Use) error {
	u.Tool = c.tool
	return c.gate.Authorize(ctx, u)
}

// All returns the tools, always in the same order.
func All() []Tool {
	return []Tool{readTool(), grepTool(), globTool(), editTool(), writeTool(), bashTool(), fetchTool(), searchTool()}
}

// Find returns the tool of that name.
func Find(name string) (Tool, bool) {
	for _, t := range All() {
		if t.Name == name {
			return t, true
		}
	}
	return Tool{}, false
}

// Schema returns the JSON Schema of the tool's arguments.
func (t Tool) Schema() json.RawMessage {
	properties := map[string]any{}
	required := []string{}
	for _, p := range t.params {
		properties[p.name] = map[string]string{"type": p.kind, "description": p.description}
		if p.required {
			required = append(required, p.name)
		}
	}
	return wire.Encode(map[string]any{"type": "object", "properties": properties, "required": required})
}

// Run calls the tool. A failure is a result too, worded for the model.
func (t Tool) Run(ctx context.Context, box *Box, gate Gate, raw json.RawMessage) llm.Result {
	var images []llm.Image
	show := func(image llm.Image) { images = append(images, image) }
	text, err := t.checkAndRun(ctx, call{tool: t.Name, box: box, gate: gate, show: show}, raw)
	if err != nil {
		return llm.Result{Text: err.Error(), IsError: true}
	}
	return llm.Result{Text: text, Images: images}
}

func (t Tool) checkAndRun(ctx context.Context, c call, raw json.RawMessage) (string, error) {
	var given map[string]any
	if err := json.Unmarshal(raw, &given); err != nil {
		return "", fmt.Errorf("the arguments are not a JSON object: %w", err)
	}
	for _, p := range t.params {
		if p.required && given[p.name] == nil {
			return "", fmt.Errorf("%s needs the argument %s, but got: %s", t.Name, p.name, names(given))
		}
	}
	if err := json.Unmarshal(raw, &c.arguments); err != nil {
		return "", fmt.Errorf("an argument has the wrong type: %w", err)
	}
	text, err := t.run(ctx, c)
	// Other agents' tools take more, and "no match" would mislead a model that sent such an argument.
	for _, p := range t.params {
		delete(given, p.name)
	}
	delete(given, "description")
	if len(given) > 0 {
		text += fmt.Sprintf("\n[Ignored, as %s has no such argument: %s.]", t.Name, names(given))
	}
	return text, err
}

func names(arguments map[string]any) string {
	return strings.Join(slices.Sorted(maps.Keys(arguments)), ", ")
}

// Subject returns what a call works on, to show beside the tool's name.
func (t Tool) Subject(raw json.RawMessage) string {
	var given map[string]any
	_ = json.Unmarshal(raw, &given) // Run reports bad arguments
	subject, _ := given[t.params[0].name].(string)
	return subject
}
