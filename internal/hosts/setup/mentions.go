package setup

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/config"
)

// A Mention is a part of a host's settings that goes by the names of tools, and
// that would no longer apply to a tool behind the gateway.
type Mention struct {
	Where   string // for people to read
	Project string // where it applies; "" is everywhere
	Text    string
}

// HooksIn returns the files' "hooks" as mentions.
func HooksIn(files ...*File) []Mention {
	var mentions []Mention
	for _, f := range files {
		if hooks := f.Get("hooks"); hooks != nil {
			mentions = append(mentions, Mention{"a hook in " + f.Name(), f.Project, string(hooks)})
		}
	}
	return mentions
}

// HeadersIn returns the headers of the files, such as subagents, in the user's folder and in the projects' folders of a name.
func HeadersIn(userFolder string, projects []string, name string) []Mention {
	mentions := headersIn("", userFolder)
	for _, project := range projects {
		mentions = append(mentions, headersIn(project, filepath.Join(project, name))...)
	}
	return mentions
}

func headersIn(project, folder string) []Mention {
	var mentions []Mention
	// The separator at the end has a linked folder entered.
	_ = filepath.WalkDir(folder+string(filepath.Separator), func(path string, _ fs.DirEntry, _ error) error {
		if header := HeaderOf(project, path); header.Text != "" {
			mentions = append(mentions, header)
		}
		return nil
	})
	return mentions
}

// HeaderOf returns a file's header, or all of it if it has none.
func HeaderOf(project, path string) Mention {
	text, _ := readFile(path) // the host cannot read it either
	header, _, _ := strings.Cut(string(text), "\n---")
	return Mention{config.Tilde(path), project, header}
}

// KeepMentioned keeps the servers that a mention names in one of the ways that spellings gives.
func KeepMentioned(servers []*Server, mentions []Mention, spellings func(server string) []string) {
	byName := map[string][]*Server{}
	for _, s := range servers {
		byName[s.Name] = append(byName[s.Name], s)
	}
	for name, group := range byName {
		ways := spellings(name)
		for _, m := range mentions {
			if !slices.ContainsFunc(ways, func(way string) bool { return strings.Contains(m.Text, way) }) {
				continue
			}
			for _, s := range group {
				if s.isCandidate() && (encloses(s.Project, m.Project) || encloses(m.Project, s.Project)) {
					s.Stay("%s refers to its tools, whose names would change", m.Where)
				}
			}
		}
	}
}
