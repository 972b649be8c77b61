package setup

import (
	"fmt"
	"slices"

	"github.com/skillgate/skillgate/internal/core/policy"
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
}

// A Stay is a server that is not moved.
type Stay struct {
	Server string `json:"server"`
	Reason string `json:"reason"`
}

// A Saving is what the changes take out of the host's requests.
type Saving struct {
	Tools  int `json:"tools"`
	Skills int `json:"skills"`
	// Bytes is an estimate, less what the gateway adds. It leaves out the
	// tools where the host defers them anyway.
	Bytes         int  `json:"bytes"`
	ToolsDeferred bool `json:"tools_deferred"`
}

func newReport(h host.Host) Report {
	return Report{
		Host: h.Name, Title: h.Title,
		InEffect: []string{}, Changes: []string{}, Files: []string{}, Stays: []Stay{}, ToDo: []string{},
	}
}

func (p *planner) reportServers(servers, behind []*server) {
	r := &p.report
	if len(behind) > 0 {
		p.inEffect(fmt.Sprintf("%s moved behind the gateway; see `skillgate status --host %s`", plain.Count(len(behind), "server"), p.host.Name))
	}
	for _, s := range servers {
		label := s.name
		if s.project != "" {
			label += " (" + tilde(s.project) + ")"
		}
		switch {
		case s.file.project != "" && !slices.Contains(p.projects(), s.file.project):
		case !s.moves():
			r.Stays = append(r.Stays, Stay{label, s.stays})
		case p.probes == nil:
			r.Stays = append(r.Stays, Stay{label, fmt.Sprintf("run `skillgate setup %s` to see whether it can move", p.host.Name)})
		case s.copied:
			r.Changes = append(r.Changes, fmt.Sprintf("move %s behind the gateway%s; it stays in %s for others", label, p.account(s), tilde(s.file.path)))
		default:
			r.Changes = append(r.Changes, fmt.Sprintf("move %s behind the gateway%s", label, p.account(s)))
		}
	}
}

// account adds a moved server's tools to the saving, and describes them.
func (p *planner) account(s *server) string {
	if !s.vetted {
		p.todo("make sure that you trust %s in %s: setup did not start it, and the gateway will without asking", s.name, tilde(s.file.path))
	}
	if s.probe != nil && s.probe.err != nil {
		p.todo("check %s, which did not answer and moves as it is; afterwards `skillgate status --host %s` says why", s.name, p.host.Name)
	}
	if !s.listed() {
		return ""
	}
	saving := &p.report.Saving
	verdicts := map[policy.Verdict]int{}
	for _, tool := range s.tools() {
		verdict := s.rules[s.project].of(tool)
		if verdicts[verdict]++; verdict == policy.Deny {
			continue
		}
		saving.Tools++
		if saving.ToolsDeferred = p.host.DefersTools; !saving.ToolsDeferred {
			saving.Bytes += s.probe.sizes[tool]
		}
	}
	text := ": " + plain.Count(len(s.tools()), "tool")
	if n := verdicts[policy.Deny]; n > 0 {
		text += fmt.Sprintf(", %d still denied", n)
	}
	return text
}
