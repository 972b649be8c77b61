package gateway

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/core/catalog"
	"github.com/skillgate/skillgate/internal/core/live"
	"github.com/skillgate/skillgate/internal/testenv"
)

func TestGuideNamesEverySkillAndServer(t *testing.T) {
	tracker := testenv.Fake(t)
	tracker["description"] = "Bugs and releases"
	g := openWith(t, object{"mcpServers": object{"tracker": tracker}}, nil)
	g.Snapshot(t.Context(), live.Complete)
	testenv.Contains(t, g.Guide(), "\n- tracker: Bugs and releases\n", "Skills: comprehensive-testing, greet, rust-expert")
}

func drawContents(t *rapid.T) contents {
	c := contents{mostUsed: func() []string { return nil }}
	for i := range rapid.IntRange(0, 600).Draw(t, "skills") {
		c.skills = append(c.skills, catalog.Entry{Name: fmt.Sprintf("%s-skill%d", []string{"kubernetes", "invoice", "基因"}[i%3], i)})
	}
	for i := range rapid.IntRange(0, 80).Draw(t, "servers") {
		c.servers = append(c.servers, catalog.Server{Name: fmt.Sprint("server", i), Purpose: strings.Repeat("does <this> ", i)})
	}
	return c
}

// accountedFor counts the skills that a text names or has in a group.
func accountedFor(text string) int {
	n := strings.Count(text, "-skill")
	_, groups, _ := strings.Cut(text, groupsHeading)
	for _, size := range regexp.MustCompile(`\((\d+)\)`).FindAllStringSubmatch(groups, -1) {
		members, _ := strconv.Atoi(size[1])
		n += members
	}
	return n
}

func TestEverySkillIsNamedOrCountedWithinTheBudget(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		c, budget := drawContents(t), rapid.IntRange(300, 12_000).Draw(t, "budget")
		servers, skills := c.fit(budget)
		if text := servers + skills.String(); wireSize(text) > budget || accountedFor(text) != len(c.skills) {
			t.Fatalf("%d bytes account for %d skills: %s", wireSize(text), accountedFor(text), text)
		}
	})
}

func TestPagesLoseNoSkillAndKeepTheLimit(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		c := drawContents(t)
		pages := c.paginate(rapid.IntRange(1000, 12_000).Draw(t, "budget"), 2000)
		if len(pages) > len(capabilities) || accountedFor(strings.Join(pages, "")) != len(c.skills) {
			t.Fatalf("%d skills in %q", len(c.skills), pages)
		}
		for _, page := range pages {
			if slices.ContainsFunc(capabilities, func(c capability) bool { return len(c.description+page) > 2000 }) {
				t.Fatalf("a page has %d bytes", len(page))
			}
		}
	})
}

func TestTheProjectsAndTheUsedSkillsKeepTheirNames(t *testing.T) {
	c := contents{mostUsed: func() []string { return []string{"cloud-skill98"} }}
	for i := range 100 {
		c.skills = append(c.skills, catalog.Entry{Name: fmt.Sprint("cloud-skill", i)})
	}
	c.skills[99].Source = config.Project
	c.skills = append(c.skills, catalog.Entry{Name: "zebra"})
	testenv.Contains(t, c.fitSkills(300).String(), "cloud-skill98", "cloud-skill99", "zebra", "cloud-* (")
}
