// Package skill reads Agent Skills and renders them for a model.
//
// A skill is a folder with a SKILL.md, or a single Markdown file: a YAML header
// that says what the skill is for, then instructions. [Discover] finds the
// skills under a folder, [Load] and [Parse] read one, and [Skill.Render] turns
// it into the text that a model is given.
//
// Loading is lenient. A header that is not quite YAML is read as its author
// meant it, and a file is refused only when it cannot be understood or when
// guessing could lift a restriction. Nothing in this package runs a command.
package skill

import "fmt"

// A Skill is a set of instructions and the terms on which a model gets them.
// It survives a round trip through JSON.
type Skill struct {
	Name          string `json:"name"` // as typed; never use it as a path
	Description   string `json:"description"`
	WhenToUse     string `json:"when_to_use,omitempty"`
	ArgumentHint  string `json:"argument_hint,omitempty"`
	Model         string `json:"model,omitempty"` // an alias or model id to use while the skill is active
	License       string `json:"license,omitempty"`
	Compatibility string `json:"compatibility,omitempty"`

	Triggers  []string `json:"triggers,omitempty"`  // words and phrases that call for the skill
	Paths     []string `json:"paths,omitempty"`     // globs of the files that it is about
	Arguments []string `json:"arguments,omitempty"` // names for its arguments, by position

	// AllowedTools is the restriction, allowed_tools: nil is none, and empty allows no tool.
	AllowedTools []string `json:"allowed_tools,omitzero"`
	// Preapproved is allowed-tools: the tools that may run without asking.
	Preapproved []string `json:"preapproved,omitempty"`
	// Disallowed tools are withheld while the skill is active.
	Disallowed []string `json:"disallowed,omitempty"`

	UserInvocable  bool `json:"user_invocable"`
	ModelInvocable bool `json:"model_invocable"`
	Priority       int  `json:"priority,omitempty"` // rank among near equals

	// NeedsHost lists what it uses that only a host provides: "context: fork", "hooks", "inline commands".
	NeedsHost []string `json:"needs_host,omitempty"`
	// Metadata holds strings as typed, and lists and maps of them.
	Metadata map[string]any `json:"metadata,omitempty"`

	Body  string `json:"body"`            // the instructions, with placeholders not yet filled in
	Path  string `json:"path"`            // the file
	Dir   string `json:"dir,omitempty"`   // its folder; empty for a single file or a skill that is not on disk
	Alias string `json:"alias,omitempty"` // the name of its folder or file, which also invokes it

	// Plugin is the name of the plugin that it came in, if any. A catalog calls it plugin:name.
	Plugin string `json:"plugin,omitempty"`
	// PluginRoot is that plugin's folder, which holds the files that its skills share.
	PluginRoot string `json:"plugin_root,omitempty"`
	// Within names the other skill or the folder of examples that it lies in, if any.
	// Such a skill leaves its name to any other that has it.
	Within string `json:"within,omitempty"`
}

// Severity says whether a problem kept a skill from loading.
type Severity string

// The severities of a Problem.
const (
	Error   Severity = "error"   // the skill was not loaded
	Warning Severity = "warning" // it was, but perhaps not as its author meant
)

// A Problem is something wrong with a skill, a server or a setting that did not
// stop the rest from loading.
type Problem struct {
	Path     string   `json:"path"`
	Line     int      `json:"line,omitempty"` // from 1; 0 if the file could not be read
	Severity Severity `json:"severity"`
	Message  string   `json:"message"`
	Remedy   string   `json:"remedy,omitempty"` // unless the message has it
}

// Where returns the problem's place as "path:line".
func (p Problem) Where() string {
	if p.Line == 0 {
		return p.Path
	}
	return fmt.Sprintf("%s:%d", p.Path, p.Line)
}

// String returns "path:line: message".
func (p Problem) String() string { return p.Where() + ": " + p.Message }
