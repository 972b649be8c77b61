package gemini

import (
	"slices"

	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/internal/hosts/host"
	"github.com/skillgate/skillgate/internal/hosts/setup"
)

func (a *adapter) policyPath() string { return a.Host.Path("policies", host.ServerName+".toml") }

// Join writes the policy for a teammate. Gemini CLI reads none from a project,
// unless the project's policyPaths take the place of the user's own folder.
func (a *adapter) Join() {
	if setup.Exists(a.policyPath()) {
		return
	}
	reading := cache.Get(a.Dir, read)
	if obstacle := reading.Obstacle(host.ServerName); obstacle != "" {
		a.ToDo("expect to be asked about the gateway's own tools, as %s", obstacle)
		return
	}
	rules := reading.Rules.ranked
	i := slices.IndexFunc(rules, func(r rule) bool { return r.verdict != policy.Allow && r.mayConcern(host.ServerName) })
	if i >= 0 {
		a.ToDo("run `skillgate setup gemini` if the gateway's own tools are to pass a rule in %s", rules[i].file.Path)
		return
	}
	a.Approve(func() { a.Put(a.policyPath(), []byte(policyFile)) })
}
