package setup

import (
	"context"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/internal/format/plain"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/hosts/host"
)

// unrecorded reports on the hosts that have the gateway, though no record says how it got there.
func (m *machine) unrecorded(ctx context.Context) []Report {
	var reports []Report
	for _, h := range m.hostsToUndo() {
		recorded := slices.ContainsFunc(m.steps, func(s step) bool { return s.Host == h.Name && (s.Shared != "") == m.Sharing })
		if recorded || !m.Sharing && !hasSettings(h) || ctx.Err() != nil {
			continue
		}
		p := newPlanner(m, h, nil)
		p.openOwn()
		installerOf(h).Open(p)
		r := newReport(h)
		r.Incomplete = true
		switch {
		case m.Sharing && p.own.Get(p.scope("")...) != nil:
			r.toDo("revert the commit that added %s: it was not set up from here, so there is no record of what to undo", p.own.Name())
		case !m.Sharing && p.inherited:
			r.toDo("undo this by hand, as %s has no record of it: take %q and its hooks out of the host, and copy its servers back from hosts.%s in %s",
				config.Tilde(openJournal().Path), host.ServerName, h.Name, p.own.Name())
		default:
			continue
		}
		reports = append(reports, r)
	}
	return reports
}

// reportLostRules names the rules of Skillgate's own that stop holding when a host gets its servers back.
func (m *machine) reportLostRules(r *Report, steps []step) {
	var servers []string
	copied := map[string]bool{} // from the host, which still has them
	for _, s := range steps {
		for _, c := range s.Changes {
			if s.Host != r.Host || !s.isOwn() {
				break
			}
			if n := len(c.Path); n > 1 && c.Path[n-2] == "mcpServers" {
				servers = append(servers, c.Path[n-1])
			}
			if slices.Contains(c.Path, "permissions") && s.isOutdated() {
				for _, rule := range namesIn(c.New) {
					copied[rule] = true
				}
			}
		}
	}
	if loaded, err := m.Load(config.Options{Dir: m.Dir, Host: r.Host}); err == nil {
		servers = append(servers, sortedKeys(loaded.Servers)...)
		servers = slices.DeleteFunc(servers, func(name string) bool {
			server, runs := loaded.Servers[name]
			return runs && server.Entry.Host == "" // the host never had it
		})
	}
	slices.Sort(servers)
	servers = slices.Compact(servers)

	all := newFiles(nil)
	for _, f := range []*File{all.Peek("", config.UserFile()), all.Peek(m.Root, config.ProjectFileName)} {
		for _, rule := range restrictionsIn(f.Get(), r.Host) {
			if !copied[rule.pattern] && slices.ContainsFunc(servers, rule.mayName) {
				r.toDo("write the rule %s %q in %s's own settings: it is in %s, and cannot go back with the server", rule.verdict, rule.pattern, r.Title, f.Name())
			}
		}
	}
}

// A restriction is a rule that denies, or asks.
type restriction struct {
	verdict policy.Verdict
	pattern string
}

// restrictionsIn returns those of a scope of Skillgate's configuration, with all the scopes in it that a host can meet.
func restrictionsIn(scope json.RawMessage, hostName string) []restriction {
	settings := wire.ParseObject(scope)
	permissions := wire.ParseObject(settings.Get("permissions"))
	var found []restriction
	for _, verdict := range []policy.Verdict{policy.Deny, policy.Ask} {
		for _, pattern := range namesIn(permissions.Get(string(verdict))) {
			found = append(found, restriction{verdict, pattern})
		}
	}
	if inner := wire.ParseObject(settings.Get("hosts")).Get(hostName); inner != nil {
		found = append(found, restrictionsIn(inner, hostName)...)
	}
	for _, project := range wire.ParseObject(settings.Get("projects")) {
		found = append(found, restrictionsIn(project.Value, hostName)...)
	}
	return found
}

// mayName reports whether the rule may be about a tool of a server. It errs towards yes.
func (r restriction) mayName(server string) bool {
	beforeTool, _, _ := strings.Cut(r.pattern, "__")
	matches, _ := path.Match(beforeTool, plain.SafeName(server))
	return matches || strings.Contains(plain.SafeName(r.pattern), plain.SafeName(server))
}
