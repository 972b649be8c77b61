package gemini

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/hosts/host"
)

// A rule is one of Gemini CLI's policy engine, for one tool's name or wildcard.
type rule struct {
	verdict  policy.Verdict
	priority int

	server      string // may be empty or "*"
	tool        string
	arguments   *regexp.Regexp
	annotations wire.Object
	// unknowable names a condition of the rule that no event reports.
	unknowable string

	text  string
	file  *host.File
	trail []string
}

func parsePolicy(f *host.File, basePriority int) []rule {
	var (
		rules []rule
		trail []string
	)
	for _, table := range f.Get("rule").Items() {
		trail = append(slices.Clip(trail), "rule")
		priority, _ := strconv.Atoi(string(table.Get("priority")))
		r := rule{
			verdict:     policy.Verdict(strings.TrimSuffix(table.Get("decision").Text(), "_user")),
			priority:    basePriority + priority,
			server:      table.Get("mcpName").Text(),
			annotations: wire.ParseObject(table.Get("toolAnnotations")),
			unknowable:  unknowable(table),
			file:        f,
			trail:       trail,
		}
		if pattern := table.Get("argsPattern").Text(); pattern != "" {
			var err error
			r.arguments, err = regexp.Compile(pattern)
			if err != nil {
				r.unknowable = "a pattern that cannot be read"
			}
		}
		isForShell := table.Get("commandPrefix") != nil || table.Get("commandRegex") != nil
		if isForShell || !slices.Contains([]policy.Verdict{policy.Allow, policy.Ask, policy.Deny}, r.verdict) || isForPlanAlone(table) || isForEditors(table) {
			continue
		}
		for _, tool := range table.Get("toolName").Texts() {
			r.tool = tool
			r.text = strings.TrimSpace(r.server + " " + tool)
			rules = append(rules, r)
		}
	}
	return rules
}

// isForPlanAlone reports whether a rule only allows or asks in plan mode, which
// Gemini CLI applies to the gateway's tools as it does to any other.
func isForPlanAlone(table host.Value) bool {
	return slices.Equal(table.Get("modes").Texts(), []string{"plan"}) && table.Get("decision").Text() != "deny"
}

// isForEditors reports whether a rule is setup's copy of another, which says nothing of any server.
func isForEditors(table host.Value) bool {
	return table.Get("toolAnnotations", "title").Text() == toolTitle
}

func unknowable(table host.Value) string {
	modes := table.Get("modes")
	switch {
	case table.Get("subagent") != nil:
		return "the subagent"
	case table.Get("interactive") != nil:
		return "whether the session is interactive"
	case modes.Texts() == nil, modes.Holds("default") && modes.Holds("autoEdit") && modes.Holds("yolo"):
		return ""
	}
	return "the approval mode"
}

// hostName returns the name under which Gemini CLI shows a server's tool.
func hostName(server, tool string) string {
	name := strings.Map(func(c rune) rune {
		if c < unicode.MaxASCII && (unicode.IsLetter(c) || unicode.IsDigit(c) || strings.ContainsRune("_-.:", c)) {
			return c
		}
		return '_'
	}, "mcp_"+strings.TrimPrefix(server+"_"+tool, "mcp_"))

	const limit, kept = 63, 30
	if len(name) > limit {
		return name[:kept] + "..." + name[len(name)-kept:]
	}
	return name
}

// coversServer reports whether the rule is for all of a server's tools.
func (r rule) coversServer(server string) bool {
	if r.server != "" && r.server != "*" && r.server != server {
		return false
	}
	return r.tool == "*" || r.tool == "mcp_*" || r.tool == "mcp_"+server+"_*"
}

// names reports whether the rule spells out a server's tool, which Gemini CLI shows under this name.
func (r rule) names(server, tool, shown string) bool {
	switch r.server {
	case "":
		// tools.exclude also goes by a tool's own name.
		return r.tool == shown || r.tool == tool && r.trail[0] == "tools" && r.verdict == policy.Deny
	case "*":
		// Gemini CLI may not act on this form, so it allows nothing.
		return r.tool == shown || r.tool == tool && r.verdict != policy.Allow
	}
	return r.server == server && (r.tool == shown || r.tool == tool)
}

// fits reports whether a use meets the rule's conditions. One that cannot be
// checked counts as met, unless the rule allows.
func (r rule) fits(use policy.Use) bool {
	for _, wanted := range r.annotations {
		if !bytes.Equal(host.Hint(use, wanted.Key), wanted.Value) {
			return false
		}
	}
	switch {
	case r.unknowable != "" && r.verdict == policy.Allow:
		return false
	case r.arguments == nil:
		return true
	case use.Arguments == nil:
		// Before a call the question is whether any use may run.
		return r.verdict != policy.Deny
	}
	return r.arguments.Match(patternText(use.Arguments))
}

// patternText writes arguments as patterns see them: with sorted keys, and each
// member of the top level between NUL bytes.
func patternText(arguments json.RawMessage) []byte {
	var decoded map[string]any
	_ = json.Unmarshal(arguments, &decoded) // what is no object has no members
	var members [][]byte
	for _, member := range wire.ParseObject(wire.Encode(decoded)) {
		members = append(members, slices.Concat([]byte{0}, wire.Quote(member.Key), []byte(":"), member.Value, []byte{0}))
	}
	return slices.Concat([]byte("{"), bytes.Join(members, []byte(",")), []byte("}"))
}

func (r rule) ruling() policy.Ruling {
	ruling := r.file.Ruling(r.verdict, r.text, r.trail...)
	ruling.EveryTime = r.verdict == policy.Ask
	return ruling
}
