package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/format/plain"
	"github.com/skillgate/skillgate/internal/hosts/setup"
)

func (s status) print(a *app) {
	p := paletteFor(a.stdout)
	state := p.good("on")
	if !s.Gateway {
		state = p.warn("off") + ", so every tool and skill is listed"
	}
	a.printTable("", [][]string{
		{p.bold("Gateway"), state},
		{p.bold("Skills"), s.skillCounts()},
		{p.bold("Ranking"), s.ranking()},
		{p.bold("Context"), s.savings()},
	})

	a.printf("\n%s\n", p.bold("Servers"))
	a.printTable("  ", s.serverRows(p))
	a.printf("\n")
	hosts := slices.Clone(s.Hosts)
	for i := range hosts {
		if hosts[i].Host == cmp.Or(s.ContextHost, a.host) {
			hosts[i].Saving = setup.Saving{} // it stands above
		}
	}
	a.printHosts(hosts)
	if len(s.Problems) > 0 {
		a.printf("%s\n", p.bold("Problems"))
	}
	for _, problem := range s.Problems {
		a.printf("  %s\n", p.describe(problem))
	}
}

func (s status) ranking() string {
	switch {
	case s.Model == "":
		return "by words; `skillgate model pull` adds meaning"
	case s.Embedded < s.Entries:
		return fmt.Sprintf("by words, until %s has embedded the catalog (%d of %d)", cell(s.Model), s.Embedded, s.Entries)
	}
	return "by words and meaning, with " + cell(s.Model)
}

func (s status) skillCounts() string {
	var counts []string
	for _, source := range []config.Source{config.Project, config.User, config.MCP, config.Builtin} {
		if n := s.Skills[source]; n > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", n, source))
		}
	}
	if counts == nil {
		return "none"
	}
	return strings.Join(counts, ", ")
}

func (s status) serverRows(p palette) [][]string {
	if len(s.Servers) == 0 {
		return [][]string{{"none; `skillgate setup` moves your agents' servers here"}}
	}
	var rows [][]string
	for _, server := range s.Servers {
		health := p.good("ok")
		if !server.Healthy {
			health = p.bad("failed")
		}
		name := server.Name
		if server.Host != "" {
			name += " (" + server.Host + ")"
		}
		offers := plain.Count(server.Tools, "tool")
		if server.Skills > 0 {
			offers += ", " + plain.Count(server.Skills, "skill")
		}
		checked := ""
		if !server.Checked.IsZero() {
			checked = "checked " + ago(server.Checked)
		}
		rows = append(rows, []string{cell(name), health, server.Type, offers, p.dim(checked)})
	}
	return rows
}

func ago(t time.Time) string {
	switch age := time.Since(t); {
	case age < time.Minute:
		return "just now"
	case age < time.Hour:
		return plain.Count(int(age.Minutes()), "minute") + " ago"
	default:
		return plain.Count(int(age.Hours()), "hour") + " ago"
	}
}

func (s status) savings() string {
	text := describeSizes(s.Context.Without, s.Context.With)
	if s.Context.Saved > 0 {
		text += fmt.Sprintf(" (%d%% saved)", 100*s.Context.Saved/s.Context.Without)
	}
	if s.ContextHost != "" {
		return "in " + s.ContextHost + ", " + text
	}
	return text
}
