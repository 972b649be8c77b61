// Package policy answers one question: may this tool be used in this way?
//
// Permission rules, a skill's pre-approvals and a skill's restrictions are all
// lists of patterns, such as files__write_*, Bash(git add:*), Read(src/**) and
// WebFetch(domain:go.dev). A list that lets something through must cover all of
// a use for certain. A list that holds something back need only touch a part of
// it, or be unable to rule that out.
//
// The package keeps no state. It looks at the disk only to follow symbolic links.
package policy

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
)

// A Verdict is what the rules say of a use. It is empty where no rule names it.
type Verdict string

// The verdicts, from the most lenient to the strictest.
const (
	Allow Verdict = "allow"
	Ask   Verdict = "ask"
	Deny  Verdict = "deny"
)

func (v Verdict) strictness() int {
	return slices.Index([]Verdict{"", Allow, Ask, Deny}, v)
}

// Stricter returns the stricter of two verdicts.
func Stricter(a, b Verdict) Verdict {
	if b.strictness() > a.strictness() {
		return b
	}
	return a
}

// A Ruling is a verdict and where it comes from.
type Ruling struct {
	Verdict Verdict `json:"verdict"`
	// Rule is the rule as it was typed or, if a mode or a default decides, a few words on that.
	Rule string `json:"rule,omitempty"`
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
	// ByDefault is set if no rule names the use, so that a skill's pre-approval may answer an Ask.
	ByDefault bool `json:"by_default,omitempty"`
	// EveryTime is set for an Ask that no earlier answer can settle.
	EveryTime bool `json:"every_time,omitempty"`
	// Yields is set for a host's Ask that an allow rule of Skillgate's own answers.
	Yields bool `json:"-"`
	// Ours is set for an Ask that Skillgate's own rules want, whatever the host's say.
	Ours bool `json:"-"`
}

// ByHostsDefault reports whether it is an Ask that no rule, and nothing of Skillgate's, is behind.
func (r Ruling) ByHostsDefault() bool { return r.Verdict == Ask && r.ByDefault && !r.Ours }

// A Use is one call of a tool. A host's own tools go by the names Read, Grep,
// Glob, Edit, Write, Bash, WebFetch and WebSearch.
type Use struct {
	Tool    string
	Aliases []string // other names of the tool, such as mcp__server__tool
	Command string   // the line that Bash runs
	Path    string   // the file or folder that a file tool works on
	URL     string   // the address that WebFetch gets
	Dir     string   // the working folder, against which relative paths are read
	Project string   // the repository that holds it, if that is known
	Mode    string   // the host's permission mode, in its own word, if a hook reported it

	// A server's tool has all of these. With Server alone, the use is of the
	// server itself: to start it, or to read its resources and prompts.
	Server     string
	ServerTool string          // the tool's name on its server
	Definition json.RawMessage // as the server lists it
	Arguments  json.RawMessage // nil before a call, when the question is whether to offer the tool

	// Skill is set, with the Tool "Skill", when the model loads one.
	Skill string
}

// Rules are the user's permissions.
type Rules struct {
	Allow   []string `json:"allow,omitempty"`
	Ask     []string `json:"ask,omitempty"`
	Deny    []string `json:"deny,omitempty"`
	Default Verdict  `json:"default,omitempty"`
}

// Validate reports every rule that cannot work as it is written.
func (r Rules) Validate() error {
	var errs []error
	if r.Default.strictness() < 0 {
		errs = append(errs, fmt.Errorf("default is %q; use allow, ask or deny", r.Default))
	}
	for _, rule := range slices.Concat(r.Allow, r.Ask, r.Deny) {
		if _, err := ToolOf(rule); err != nil {
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}

// Merge returns the rules of two scopes together, with the stricter default.
func (r Rules) Merge(other Rules) Rules {
	merged := Rules{
		Allow:   slices.Concat(r.Allow, other.Allow),
		Ask:     slices.Concat(r.Ask, other.Ask),
		Deny:    slices.Concat(r.Deny, other.Deny),
		Default: r.Default,
	}
	if other.Default.strictness() > r.Default.strictness() {
		merged.Default = other.Default
	}
	return merged
}

// Decide judges a use by the lists alone: deny beats ask beats allow.
// The caller applies the default to an empty verdict.
func (r Rules) Decide(u Use) Verdict {
	switch {
	case parseAll(r.Deny).touch(u):
		return Deny
	case parseAll(r.Ask).touch(u):
		return Ask
	case parseAll(r.Allow).cover(u):
		return Allow
	}
	return ""
}

// Hides reports whether the deny list refuses every use of the tool.
func (r Rules) Hides(u Use) bool {
	return parseAll(r.Deny).touchAll(u)
}

// Unmatched returns the deny and ask rules that name none of the tools, and so
// hold nothing back. Those for an agent's own tools are left out.
func (r Rules) Unmatched(tools []Use) []string {
	var unmatched []string
	for _, text := range slices.Concat(r.Deny, r.Ask) {
		p := parse(text)
		if kindOf(p.tool) == otherTool && !slices.ContainsFunc(tools, func(u Use) bool { return p.names(u, true) }) {
			unmatched = append(unmatched, text)
		}
	}
	return unmatched
}

// Grants reports whether the patterns together cover all of a use.
func Grants(patterns []string, u Use) bool {
	return parseAll(patterns).cover(u)
}

// RuleFor returns the rule to remember when the user answers "always": the same
// command line, file or domain, or else the tool. It is empty when no rule
// describes the use without also allowing much else.
func RuleFor(u Use) string {
	var rule string
	switch kindOf(u.Tool) {
	case shellTool:
		rule = "Bash(" + exactly(u.Command) + ")"
	case readTool:
		rule = "Read(" + literalPath(u) + ")"
	case writeTool:
		rule = "Edit(" + literalPath(u) + ")"
	case fetchTool:
		rule = "WebFetch(" + domainPrefix + hostOf(u.URL) + ")"
	default:
		rule = u.Tool
	}
	if !Grants([]string{rule}, u) {
		return ""
	}
	return rule
}
