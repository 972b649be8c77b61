package setup

import (
	"encoding/json"
	"iter"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/format/edit"
)

// choose returns the servers that can move intact, and gives each of the others its reason.
func (p *planner) choose(a adapter, servers []*server) []*server {
	for _, s := range servers {
		p.checkEntry(s)
		p.checkFile(s)
	}
	if p.probes == nil {
		return nil
	}
	var environment []string
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		environment = append(environment, name)
	}
	p.probes.list(servers, p.dir, p.hidden(environment))
	for _, s := range servers {
		if s.needsLogin() {
			s.stay(signsIn)
		}
		p.translateRules(s)
		if v, ok := a.(vetoer); ok {
			v.veto(s)
		}
		if there := p.own.Get(p.scope(s.project, "mcpServers", s.name)...); there != nil && !edit.Equal(there, s.entry.json()) {
			s.stay("Skillgate's configuration has another server of this name")
		}
	}
	// One that hides another must go on hiding it.
	for range servers {
		for s, other := range namesakes(servers) {
			if !other.moves() {
				s.stay("a server of the same name stays in %s", tilde(other.file.path))
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(servers), func(s *server) bool { return !s.moves() })
}

// namesakes yields the pairs of servers that have one name in one place.
func namesakes(servers []*server) iter.Seq2[*server, *server] {
	return func(yield func(s, other *server) bool) {
		byName := map[string][]*server{}
		for _, s := range servers {
			byName[s.name] = append(byName[s.name], s)
		}
		for _, s := range servers {
			for _, other := range byName[s.name] {
				meet := s.project == "" || other.project == "" || within(s.project, other.project) || within(other.project, s.project)
				if s != other && meet && !yield(s, other) {
					return
				}
			}
		}
	}
}

// keepLayered keeps the servers that more than one file speaks of, for a host
// in which their settings combine.
func keepLayered(servers []*server) {
	for s, other := range namesakes(servers) {
		s.stay("%s has settings for it too", tilde(other.file.path))
	}
}

func (e entry) json() json.RawMessage {
	data, _ := json.Marshal(e) // it holds only text
	return data
}

func (p *planner) checkEntry(s *server) {
	e := s.entry
	switch {
	case isSkillgate(e.Command):
		s.stay("it is a Skillgate gateway itself")
	case strings.Contains(s.name, "__") || strings.ContainsAny(s.name, "*(),"):
		s.stay("the gateway's rules could not tell its name from others")
	case (e.Command == "") == (e.URL == ""):
		s.stay("it needs either a command or an address")
	case !slices.Contains([]string{"", config.HTTP, config.SSE, "streamable-http"}, e.Type):
		s.stay("the gateway does not speak %q", e.Type)
	case len(unsetIn(string(e.json()))) == 0:
		if _, err := config.ParseServer(e.json(), p.dir); err != nil {
			s.stay("the gateway cannot use its entry: %v", err)
		}
	}
}

func isSkillgate(command string) bool {
	return strings.TrimSuffix(filepath.Base(command), ".exe") == "skillgate"
}

// checkFile keeps a server in a project's file that others rely on.
func (p *planner) checkFile(s *server) {
	switch f := s.file; {
	case !s.moves():
	case s.holdsSecret() && p.own.exists() && isCommitted(p.own.path) && !isCommitted(f.path):
		s.stay("it holds a secret, and %s is in git", tilde(p.own.path))
	case f.project == "":
	case !slices.Contains(p.projects(), f.project):
		s.stay("it belongs to another project; run setup there")
	case !s.copied && isCommitted(f.path):
		s.stay("%s is in git, so others would lose it, and %s cannot switch it off for you alone", tilde(f.path), p.host.Title)
	}
}

// holdsSecret reports whether the entry spells out a value that may be a secret, as opposed to naming a variable.
func (s *server) holdsSecret() bool {
	e := s.entry
	secrets := config.Server{Args: e.Args, Env: e.Env, URL: e.URL, Headers: e.Headers}.Secrets()
	return slices.ContainsFunc(secrets, func(value string) bool { return len(variablesIn(value)) == 0 })
}

func isCommitted(path string) bool {
	path = realPath(path)
	// The repository's own settings must not start a program.
	git := exec.Command("git", "-c", "core.fsmonitor=false", "ls-files", "--error-unmatch", "--", filepath.Base(path))
	git.Dir = filepath.Dir(path)
	return git.Run() == nil
}

// keepMentioned keeps the servers that hooks or subagents know by a name which moving would change.
func keepMentioned(servers []*server, where string, text []byte, names func(*server) []string) {
	for _, s := range servers {
		if slices.ContainsFunc(names(s), func(name string) bool { return strings.Contains(string(text), name) }) {
			s.stay("%s refers to its tools, whose names would change", where)
		}
	}
}

// keepUsedByAgents is keepMentioned for the headers of the subagents defined in these folders.
func keepUsedByAgents(servers []*server, folders []string, names func(*server) []string) {
	for _, folder := range folders {
		_ = filepath.WalkDir(folder+string(filepath.Separator), func(path string, _ os.DirEntry, _ error) error {
			if text, err := os.ReadFile(path); err == nil {
				header, _, _ := strings.Cut(string(text), "\n---")
				keepMentioned(servers, tilde(path), []byte(header), names)
			}
			return nil
		})
	}
}

// under returns the path of this name in the user's folder and in each project.
func under(userPath string, projects []string, name string) []string {
	paths := []string{userPath}
	for _, project := range projects {
		paths = append(paths, filepath.Join(project, name))
	}
	return paths
}
