package gateway

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/core/catalog"
	"github.com/skillgate/skillgate/internal/core/live"
	"github.com/skillgate/skillgate/internal/core/route"
	"github.com/skillgate/skillgate/internal/format/plain"
)

const (
	serversHeading = "\nServers:"
	skillsHeading  = "\nSkills: "
	groupsHeading  = "\nMore skills, which " + Catalog + " finds: "

	longestPurpose = 100
	longestName    = 100
	// groupSize is about what one group's label and count take.
	groupSize = 22
	maxGroups = 60
)

// pageOrder is the order in which the tools' descriptions take the names that the instructions have no room for.
var pageOrder = []string{SkillShow, Catalog, Discover, CallTool}

// contents is what a guide or an overview names.
type contents struct {
	servers  []catalog.Server
	skills   []catalog.Entry
	mostUsed func() []string // the skills, the most used first; asked only if some must go unnamed
}

// serversOf returns the servers that have tools or may have, and then a program's own tools.
func serversOf(s *live.Snapshot) []catalog.Server {
	servers := slices.DeleteFunc(slices.Clone(s.Servers), func(s catalog.Server) bool { return s.Listed && s.Tools == 0 })
	if own := s.OwnTools; own.Tools > 0 {
		own.Name = "this program"
		servers = append(servers, own)
	}
	return servers
}

// fit shares a budget out. Either kind gets half, and what the other leaves.
func (c contents) fit(budget int) (servers string, skills skillList) {
	servers = c.fitServers(max(budget/2, budget-c.allSkills().size()))
	return servers, c.fitSkills(budget - wireSize(servers))
}

// fitServers names every server, with as much of its purpose as there is room for.
func (c contents) fitServers(budget int) string {
	if len(c.servers) == 0 {
		return ""
	}
	for _, room := range []int{longestPurpose, 60, 40, 24} {
		var text strings.Builder
		text.WriteString(serversHeading)
		for _, server := range c.servers {
			text.WriteString(serverLine(server, room))
			if text.Len() > budget {
				break
			}
		}
		if wireSize(text.String()) <= budget {
			return text.String()
		}
	}

	largestFirst := slices.SortedStableFunc(slices.Values(c.servers), func(a, b catalog.Server) int { return b.Tools - a.Tools })
	names := make([]string, len(largestFirst))
	for i, server := range largestFirst {
		names[i] = clip(server.Name, longestName)
	}
	heading := fmt.Sprintf("\nServers (%d): ", len(names))
	if budget < wireSize(heading+"…") {
		return ""
	}
	return heading + fitList(names, budget-wireSize(heading))
}

func serverLine(server catalog.Server, room int) string {
	line := "\n- " + clip(server.Name, longestName)
	if purpose := clip(server.Purpose, room); purpose != "" {
		line += ": " + purpose
	}
	return line
}

// A skillList is the skills that keep their names, and the groups that stand for the rest.
type skillList struct{ names, groups []string }

func (l skillList) String() string {
	var text string
	if len(l.names) > 0 {
		text += skillsHeading + strings.Join(l.names, ", ")
	}
	if len(l.groups) > 0 {
		text += groupsHeading + strings.Join(l.groups, ", ")
	}
	return text
}

func (l skillList) size() int { return wireSize(l.String()) }

func (c contents) allSkills() skillList {
	names := make([]string, len(c.skills))
	for i, e := range c.skills {
		names[i] = plain.OneLine(e.Name)
	}
	return skillList{names: names}
}

// fitSkills names every skill or, failing that, the project's and the most used.
func (c contents) fitSkills(budget int) skillList {
	if all := c.allSkills(); all.size() <= budget {
		return all
	}
	groupRoom := min(budget, max(budget/7, wireSize(groupsHeading)+3*groupSize))
	room := budget - groupRoom - wireSize(skillsHeading)

	var list skillList
	var unnamed []route.Doc
	for _, e := range c.byClaimToAName() {
		name := plain.OneLine(e.Name)
		if needs := wireSize(name) + len(", "); needs <= room {
			list.names = append(list.names, name)
			room -= needs
		} else {
			unnamed = append(unnamed, route.Doc{Kind: route.Skill, Name: name})
		}
	}
	slices.Sort(list.names)

	for n := min(maxGroups, groupRoom/groupSize); n > 0; n = n * 3 / 4 {
		list.groups = nil
		for _, group := range route.Groups(unnamed, n) {
			list.groups = append(list.groups, fmt.Sprintf("%s (%d)", group.Label, len(group.Docs)))
		}
		if list.size() <= budget {
			return list
		}
	}
	return skillList{names: list.names}
}

// byClaimToAName orders the skills: the project's, then by use, and then those
// that no group could stand for before the members of a large family.
func (c contents) byClaimToAName() []catalog.Entry {
	uses := map[string]int{}
	mostUsed := c.mostUsed()
	for i, name := range mostUsed {
		uses[name] = len(mostUsed) - i
	}
	family := func(e catalog.Entry) string { return e.Name[:max(0, strings.IndexAny(e.Name, "-_:"))] }
	kin := map[string]int{}
	for _, e := range c.skills {
		if name := family(e); name != "" {
			kin[name]++
		}
	}
	elsewhere := func(e catalog.Entry) int {
		if e.Source == config.Project {
			return 0
		}
		return 1
	}
	return slices.SortedStableFunc(slices.Values(c.skills), func(a, b catalog.Entry) int {
		return cmp.Or(elsewhere(a)-elsewhere(b), uses[b.Name]-uses[a.Name], kin[family(a)]-kin[family(b)])
	})
}

// paginate spreads the skills over the tools' descriptions, none of which may pass the limit.
func (c contents) paginate(budget, limit int) []string {
	longest := slices.MaxFunc(capabilities, func(a, b capability) int { return len(a.description) - len(b.description) })
	room := limit - len(longest.description)
	// Each page may end with room to spare, and begins with a heading.
	list := c.fitSkills(min(budget, len(pageOrder)*(room-longestName)-len(groupsHeading)) - len(pageOrder)*wireSize(skillsHeading))

	pages := []string{""}
	add := func(heading string, items []string) {
		for i, item := range items {
			text := ", " + item
			if i == 0 {
				text = heading + item
			}
			if len(pages[len(pages)-1])+len(text) > room {
				pages = append(pages, "")
				text = heading + item
			}
			pages[len(pages)-1] += text
		}
	}
	add(skillsHeading, list.names)
	add(groupsHeading, list.groups)
	return pages
}
