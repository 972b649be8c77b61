// Package setup puts Skillgate into the coding agents that a user has, and
// takes it out again.
//
// It knows no host. Each host's folder has an [Installer], which reads the host's
// servers into one form and writes the gateway and the hooks in the host's own;
// a [Planner] does all that lies between. A plan is made in memory, and applying
// it records every edit before any file is written.
package setup

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/core/gateway"
	"github.com/skillgate/skillgate/internal/hosts/host"
	"github.com/skillgate/skillgate/internal/platform/paths"
)

// Options say what to set up, or to undo.
type Options struct {
	Dir   string      // the working folder
	Known []host.Host // every host that there is
	Hosts []host.Host // those that the user named
	// Sharing is set to work on the project's own files, for the whole team.
	Sharing bool
	// Load reads the configuration as a gateway would.
	Load func(config.Options) (*config.Config, error)
	// ForCore returns what a gateway knows of a host.
	ForCore func(host.Host, *config.Config) gateway.Host
}

// A Plan is a set of edits that have not been made yet.
type Plan struct {
	Reports []Report
	// SignIns are the servers that stay until the user signs in to them.
	SignIns []config.Server

	machine *machine
	writes  []write
	apply   func(context.Context) error
}

// Empty reports whether there is nothing to do.
func (p *Plan) Empty() bool { return p.apply == nil }

// Apply makes the edits.
func (p *Plan) Apply(ctx context.Context) error {
	if p.Empty() {
		return nil
	}
	return p.apply(ctx)
}

// AfterSignIn returns the plan anew, with those of its SignIns that now let the gateway in.
func (p *Plan) AfterSignIn(ctx context.Context) (*Plan, error) {
	p.machine.probes.forget(p.SignIns)
	return p.machine.install(ctx)
}

// Install plans the setup of the named hosts, or else of all that are in use.
// It starts the servers that it would move, to see what they offer.
func Install(ctx context.Context, o Options) (*Plan, error) {
	m, err := newMachine(o)
	if err != nil {
		return nil, err
	}
	if m.Sharing && m.Root == "" {
		return nil, errors.New("this folder is no project; run `skillgate setup --project` in one")
	}
	m.probes = probes{}
	return m.install(ctx)
}

func (m *machine) install(ctx context.Context) (*Plan, error) {
	hosts := m.chosenHosts()
	if len(hosts) == 0 {
		return nil, fmt.Errorf("found no coding agent; name one to set it up anyway: %s", strings.Join(m.hostNames(), ", "))
	}
	plan := m.plan(ctx, hosts)
	if err := ctx.Err(); err != nil || len(plan.writes) == 0 {
		return plan, err
	}
	m.probes.save()
	for i, r := range plan.Reports {
		if r.Error == "" {
			plan.Reports[i].Saving = m.measure(ctx, r.host, r.forecast)
			plan.Reports[i].Saving.Uncounted = r.forecast.unlisted
		}
	}
	plan.apply = func(ctx context.Context) error {
		return withJournal(ctx, func(j *journal) error {
			// A running host rewrites its files, perhaps while the user was reading the plan.
			current := m.plan(ctx, hosts)
			if !slices.EqualFunc(plan.Reports, current.Reports, func(a, b Report) bool { return slices.Equal(a.Changes, b.Changes) }) {
				return errors.New("the hosts' settings changed in the meantime, so nothing was done; run setup again")
			}
			if err := j.record(ctx, current.writes); err != nil {
				return err
			}
			err := m.writeAll(ctx, current.writes)
			if err != nil || !slices.ContainsFunc(m.steps, step.isOutdated) {
				return err
			}
			return j.noteUpgrades(ctx, current.writes)
		})
	}
	return plan, ctx.Err()
}

// Status reports on the installed hosts. It starts nothing.
func Status(ctx context.Context, o Options) ([]Report, error) {
	m, err := newMachine(o)
	if err != nil {
		return nil, err
	}
	reports := []Report{}
	shared := sharedHosts(m.Dir)
	for _, h := range m.Known {
		if isShared := slices.Contains(shared, h.Name); isShared || hasSettings(h) || hasProgram(h) {
			reports = append(reports, m.status(ctx, h, isShared))
		}
	}
	return reports, nil
}

func (m *machine) status(ctx context.Context, h host.Host, isShared bool) Report {
	const sharedText = "the project has the gateway for its team"
	r := newReport(h)
	if hasSettings(h) || isShared {
		r = m.plan(ctx, []host.Host{h}).Reports[0]
	}
	if isShared && r.Registered {
		r.InEffect = append(r.InEffect, sharedText)
	}
	switch {
	case r.Error != "":
	case !r.Registered:
		r = newReport(h)
		r.toDo("run `skillgate setup %s`, as the gateway is not set up here", h.Name)
	case !r.forUser:
		r.ToDo = []string{}
		r.InEffect = []string{fmt.Sprintf("%s; `skillgate setup %s` adds your own servers and skills", sharedText, h.Name)}
	case len(r.Changes) > 0:
		r.toDo("run `skillgate setup %s` again to %s", h.Name, strings.Join(r.Changes, "; and to "))
	}
	r.Changes = []string{}
	r.Files = []string{}
	return r
}

// A machine is what the plans for all hosts have in common.
type machine struct {
	Options
	// Program is how hosts start this binary.
	Program string
	// Root is the outermost folder of the project that holds Dir, or "" outside one.
	Root string

	projects []string // from Root down to Dir
	steps    []step   // of earlier runs
	probes   probes   // nil if no server may be started, and so none moved
	skills   map[string]foundSkills
	tracked  map[string]bool
}

func newMachine(o Options) (*machine, error) {
	m := &machine{Options: o, skills: map[string]foundSkills{}, tracked: map[string]bool{}}
	dir, err := filepath.Abs(o.Dir)
	if err != nil {
		return nil, err
	}
	m.Dir = realPath(dir)
	m.projects = ProjectsOf(m.Dir)
	if len(m.projects) > 0 {
		m.Root = m.projects[0]
	}
	if m.Program, err = program(o.Sharing); err != nil {
		return nil, err
	}
	m.steps, err = openJournal().Read()
	return m, err
}

func program(shared bool) (string, error) {
	if shared {
		return programName, nil // each teammate has it in another folder
	}
	path, err := os.Executable()
	if err != nil {
		return "", fmt.Errorf("find this program: %w", err)
	}
	// A package manager's link outlives the version that it points to.
	if linked, err := exec.LookPath(programName); err == nil && filepath.IsAbs(linked) && realPath(linked) == realPath(path) {
		return linked, nil
	}
	return path, nil
}

const programName = "skillgate"

func (m *machine) chosenHosts() []host.Host {
	switch {
	case len(m.Hosts) > 0:
		return m.Hosts
	case m.Sharing:
		return m.Known // teammates may use any
	}
	return Installed(m.Known)
}

func (m *machine) hostNames() []string {
	var names []string
	for _, h := range m.Known {
		names = append(names, h.Name)
	}
	return names
}

// plan takes the hosts in turn, each seeing the files as the earlier ones
// would leave them. A host that fails changes nothing.
func (m *machine) plan(ctx context.Context, hosts []host.Host) *Plan {
	plan := &Plan{machine: m}
	for _, h := range hosts {
		p := newPlanner(m, h, plan.writes)
		writes, err := p.run(ctx)
		if errors.Is(err, errUnused) {
			continue
		}
		if err != nil {
			plan.Reports = append(plan.Reports, failedReport(h, err))
			continue
		}
		plan.Reports = append(plan.Reports, p.report)
		plan.SignIns = append(plan.SignIns, p.signIns...)
		plan.writes = append(plan.writes, writes...)
	}
	return plan
}

func realPath(path string) string { return paths.Resolve("", path) }
