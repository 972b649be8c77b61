package setup

import (
	"context"
	"slices"
)

// Joining is an [Adapter] of a host that reads part of what the gateway needs from no project's files.
type Joining interface {
	// Join puts that part into the user's files.
	Join()
}

// Join plans what the team's setup of a project lacks in this user's hosts. It
// moves no server, and a host whose files cannot be read is left to status.
func Join(o Options) (*Plan, error) {
	m, err := newMachine(o)
	if err != nil {
		return nil, err
	}
	plan := &Plan{}
	shared := sharedHosts(m.Dir)
	for _, h := range Installed(m.Known) {
		if slices.Contains(shared, h.Name) {
			newPlanner(m, h, nil).join(plan)
		}
	}
	if len(plan.writes) == 0 {
		return plan, nil
	}
	plan.apply = func(ctx context.Context) error {
		return withJournal(ctx, func(j *journal) error {
			if err := j.record(ctx, plan.writes); err != nil {
				return err
			}
			return m.writeAll(ctx, plan.writes)
		})
	}
	return plan, nil
}

func (p *Planner) join(plan *Plan) {
	p.openOwn()
	adapter, ok := installerOf(p.Host).Open(p).(Joining)
	if !ok || !p.registered || p.forUser {
		return
	}
	adapter.Join()
	if p.err != nil {
		return
	}
	for _, w := range p.writes(nil, false) {
		w.Joined = true
		plan.writes = append(plan.writes, w)
	}
	plan.Reports = append(plan.Reports, p.report)
}
