package cli

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/skillgate/skillgate/internal/toolbox/install"
	"github.com/skillgate/skillgate/skill"
)

func describeChange(c install.Change, style palette) string {
	var text strings.Builder
	verb := map[install.Action]string{install.Added: "add", install.Updated: "update", install.Removed: "remove"}[c.Action]
	text.WriteString(style.bold(verb+" "+cell(c.Name)) + "\n")
	row := func(label string, values ...string) {
		if value := cell(revealed(strings.Join(values, ", "))); value != "" {
			fmt.Fprintf(&text, "  %s %s\n", style.dim(fmt.Sprintf("%-15s", label)), value)
		}
	}
	if source, commit := c.Origin(); commit != "" {
		row("from", fmt.Sprintf("%s at %.12s", source, commit))
	} else {
		row("from", source.String())
	}
	row("moved from", c.MovedFrom)
	row("plugin", c.Plugin)
	for i, s := range c.Skills {
		if i > 0 || c.Plugin != "" || s.Name != c.Name {
			row("skill", s.Name)
		}
		row("description", s.Description)
		row("tools", toolLimit(s))
		row("runs unasked", s.Preapproved...)
		row("withholds", s.Disallowed...)
		row("host features", s.NeedsHost...)
	}
	row("scripts", c.Scripts...)
	for _, server := range c.Servers {
		if server.Entry == nil {
			row("removes server", server.Name)
		} else {
			row("server", server.Name+" "+string(server.Entry))
		}
	}
	for _, part := range c.LeftOut {
		row("left out", part)
	}
	row("will lack", c.Needs...)
	for _, warning := range c.Warnings {
		row("warning", warning)
	}
	row("discards edits", c.Discards...)
	if c.Action == install.Updated {
		text.WriteString("\n" + colorDiff(revealed(c.Diff()), style))
	}
	return text.String()
}

func toolLimit(s *skill.Skill) string {
	switch {
	case s.AllowedTools == nil:
		return "any"
	case len(s.AllowedTools) == 0:
		return "none"
	}
	return "only " + strings.Join(s.AllowedTools, ", ")
}

// revealed spells out the characters that would hide something from a review.
func revealed(text string) string {
	var out strings.Builder
	for _, r := range strings.ReplaceAll(text, "\r\n", "\n") {
		if unicode.IsGraphic(r) || r == '\n' || r == '\t' {
			out.WriteRune(r)
		} else {
			fmt.Fprintf(&out, "<%U>", r)
		}
	}
	return out.String()
}

func colorDiff(diff string, style palette) string {
	lines := strings.Split(diff, "\n")
	for i, line := range lines {
		if strings.HasPrefix(line, "+") {
			lines[i] = style.good(line)
		} else if strings.HasPrefix(line, "-") {
			lines[i] = style.bad(line)
		}
	}
	return strings.Join(lines, "\n")
}

func planJSON(plan *install.Plan) any {
	type change struct {
		Name    string         `json:"name"`
		Action  install.Action `json:"action"`
		Source  string         `json:"source,omitempty"`
		Commit  string         `json:"commit,omitempty"`
		Scripts []string       `json:"scripts,omitempty"`
		Servers []string       `json:"servers,omitempty"`
		LeftOut []string       `json:"left_out,omitempty"`
		Lacks   []string       `json:"lacks,omitempty"`
	}
	changes, failures := []change{}, []string{}
	for _, c := range plan.Changes {
		source, commit := c.Origin()
		var servers []string
		for _, server := range c.Servers {
			servers = append(servers, server.Name)
		}
		changes = append(changes, change{c.Name, c.Action, source.String(), commit, c.Scripts, servers, c.LeftOut, c.Needs})
	}
	for _, err := range plan.Failed {
		failures = append(failures, err.Error())
	}
	return map[string]any{"changes": changes, "failures": failures, "notes": orEmpty(plan.Notes)}
}
