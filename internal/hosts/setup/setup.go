// Package setup puts Skillgate into the coding agents that a user has, and
// takes it out again.
//
// Each host has an adapter, which reads the host's servers and rules into one
// form and later writes the gateway, the hooks and the rewritten rules in the
// host's own. All that lies between is shared. A plan is made in memory, and
// applying it records every edit before any file is written.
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

	"github.com/skillgate/skillgate/internal/hosts/host"
	"github.com/skillgate/skillgate/internal/platform/paths"
)

// A Plan is a set of edits that have not been made yet.
type Plan struct {
	Reports []Report

	writes []write
	apply  func(context.Context) error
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

// Installed returns the hosts that this user has.
func Installed() []host.Host {
	return slices.DeleteFunc(host.All(), func(h host.Host) bool {
		_, programs := adapterFor(h).signs(h)
		return !hasSettings(h) && !slices.ContainsFunc(programs, func(program string) bool {
			_, err := exec.LookPath(program)
			return err == nil
		})
	})
}

func hasSettings(h host.Host) bool {
	places, _ := adapterFor(h).signs(h)
	return slices.ContainsFunc(places, exists)
}

// Install plans the setup of hosts, for the user and for the project in dir.
// It starts the servers that it would move, to see what they offer.
func Install(ctx context.Context, hosts []host.Host, dir string) (*Plan, error) {
	m, err := newMachine(dir)
	if err != nil {
		return nil, err
	}
	m.probes = newProbes(ctx)
	plan := m.plan(hosts)
	if err := ctx.Err(); err != nil || len(plan.writes) == 0 {
		return plan, err
	}
	plan.apply = func(ctx context.Context) error {
		return withJournal(ctx, func(j *journal) error {
			// A running host rewrites its files, perhaps while the user was reading the plan.
			current := m.plan(hosts)
			if !slices.EqualFunc(plan.Reports, current.Reports, func(a, b Report) bool { return slices.Equal(a.Changes, b.Changes) }) {
				return errors.New("the hosts' settings changed in the meantime, so nothing was done; run setup again")
			}
			m.probes.save()
			return j.install(ctx, current.writes)
		})
	}
	return plan, nil
}

// Status reports on the installed hosts. It starts nothing.
func Status(dir string) ([]Report, error) {
	m, err := newMachine(dir)
	if err != nil {
		return nil, err
	}
	reports := []Report{}
	for _, h := range Installed() {
		r := newReport(h)
		if hasSettings(h) {
			r = m.plan([]host.Host{h}).Reports[0]
		}
		switch {
		case r.Error != "":
		case !r.Registered:
			r = newReport(h)
			r.ToDo = []string{fmt.Sprintf("run `skillgate setup %s`, as the gateway is not set up here", h.Name)}
		case len(r.Changes) > 0:
			r.ToDo = append(r.ToDo, fmt.Sprintf("run `skillgate setup %s` again to %s", h.Name, strings.Join(r.Changes, "; and to ")))
		}
		r.Changes, r.Files, r.Saving = []string{}, []string{}, Saving{}
		reports = append(reports, r)
	}
	return reports, nil
}

// A machine is what the plans for all hosts have in common.
type machine struct {
	dir     string  // the working folder
	program string  // how hosts start this binary
	steps   []step  // of earlier runs
	probes  *probes // nil if no server may be started, and so none moved
}

func newMachine(dir string) (*machine, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	program, err := os.Executable()
	if err != nil {
		return nil, fmt.Errorf("find this program: %w", err)
	}
	// A package manager's link outlives the version that it points to.
	if linked, err := exec.LookPath("skillgate"); err == nil && filepath.IsAbs(linked) && realPath(linked) == realPath(program) {
		program = linked
	}
	steps, err := openJournal().Read()
	return &machine{dir: realPath(dir), program: program, steps: steps}, err
}

// plan takes the hosts in turn, each seeing the files as the earlier ones
// would leave them. A host that fails changes nothing.
func (m *machine) plan(hosts []host.Host) *Plan {
	plan := &Plan{}
	for _, h := range hosts {
		p := newPlanner(m, h, plan.writes)
		writes, err := p.run(adapterFor(h))
		if err != nil {
			p.report = newReport(h)
			p.report.Error = err.Error()
		}
		plan.Reports = append(plan.Reports, p.report)
		plan.writes = append(plan.writes, writes...)
	}
	return plan
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func realPath(path string) string { return paths.Resolve("", path) }

func within(parent, dir string) bool { return paths.Inside(parent, "", dir) }
