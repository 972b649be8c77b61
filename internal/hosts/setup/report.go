package setup

import (
	"fmt"
	"slices"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/format/plain"
	"github.com/skillgate/skillgate/internal/hosts/host"
)

// A Report says what setup found in one host, and what it would do there.
// It holds no secret.
type Report struct {
	Host  string `json:"host"`
	Title string `json:"title"`
	// Registered is set if the gateway was in the host before this run.
	Registered bool `json:"registered"`

	InEffect []string `json:"in_effect"`
	Changes  []string `json:"changes"`
	Files    []string `json:"files"` // those that the changes are made in
	Stays    []Stay   `json:"stays"`
	ToDo     []string `json:"to_do"` // what only the user can do
	Saving   Saving   `json:"saving"`
	Error    string   `json:"error,omitempty"` // why the host is left alone
	// Incomplete is set if an undo cannot take all of the setup back. ToDo says what is left.
	Incomplete bool `json:"incomplete,omitempty"`

	host     host.Host
	said     map[string]bool // what is in ToDo
	forUser  bool            // the gateway was in the user's own files
	forecast forecast
}

// A Stay is a server that is not moved.
type Stay struct {
	Server string `json:"server"`
	Reason string `json:"reason"`
}

func newReport(h host.Host) Report {
	return Report{
		Host: h.Name, Title: h.Title, host: h, said: map[string]bool{},
		InEffect: []string{}, Changes: []string{}, Files: []string{}, Stays: []Stay{}, ToDo: []string{},
	}
}

func failedReport(h host.Host, err error) Report {
	r := newReport(h)
	r.Error = err.Error()
	return r
}

func (r *Report) toDo(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !r.said[text] {
		r.said[text] = true
		r.ToDo = append(r.ToDo, text)
	}
}

// AccountFor reports a server that is not in the host's own settings, and why it stays.
func (p *Planner) AccountFor(server, reason string) {
	if !p.Sharing {
		p.report.Stays = append(p.report.Stays, Stay{server, reason})
	}
}

func (p *Planner) reportServers(behind []string) {
	r := &p.report
	if len(behind) > 0 {
		p.InEffect(fmt.Sprintf("%s moved behind the gateway; see `skillgate status --host %s`", plain.Count(len(behind), "server"), p.Host.Name))
	}
	for _, s := range p.servers {
		label := s.Name
		if s.Project != "" && !p.Sharing {
			label += " (" + config.Tilde(s.Project) + ")"
		}
		if s.Plugin != "" {
			label += " (" + s.Plugin + ")"
		}
		switch {
		case s.File.Project != "" && !slices.Contains(p.projects, s.File.Project):
		case s.Behind:
		case !s.Moves():
			r.Stays = append(r.Stays, Stay{label, s.stays})
		case p.probes == nil:
			r.Stays = append(r.Stays, Stay{label, fmt.Sprintf("run `skillgate setup %s` to see whether it can move", p.Host.Name)})
		default:
			r.Changes = append(r.Changes, p.describeMove(s, label))
		}
	}
}

func (p *Planner) describeMove(s *Server, label string) string {
	if !s.Vetted {
		p.ToDo("make sure that you trust %s in %s: the gateway will run it without asking", s.Name, s.File.Name())
	}
	if s.probe != nil && s.probe.err != nil {
		p.ToDo("check %s, which did not answer and moves as it is; afterwards `skillgate status --host %s` says why", s.Name, p.Host.Name)
	}
	text := "move " + label + " behind the gateway"
	if s.Listed() {
		text += ": " + plain.Count(len(s.Tools()), "tool")
	}
	if s.Followed {
		text += "; the gateway follows its entry in " + s.File.Name()
	}
	return text
}

// AccountForPlugins reports the servers of plugins, for a host in which they stay.
func (p *Planner) AccountForPlugins(plugins *host.Plugins) {
	for _, plugin := range plugins.Enabled {
		servers, _ := plugin.Servers() // the host shows a plugin's faults itself
		for _, s := range servers {
			p.AccountFor(s.Name, fmt.Sprintf("it comes with %s, and the gateway cannot read the rules for a plugin's server in %s", plugin.ID, p.Host.Title))
		}
	}
}
