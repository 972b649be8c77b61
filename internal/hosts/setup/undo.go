package setup

import (
	"context"
	"fmt"
	"slices"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/format/edit"
	"github.com/skillgate/skillgate/internal/hosts/host"
)

// Undo plans taking setup back for these hosts, or for all if there are none.
func Undo(hosts []host.Host) (*Plan, error) {
	steps, err := openJournal().Read()
	if err != nil {
		return nil, err
	}
	plan, left := planUndo(hosts, steps)
	if len(left) == len(steps) {
		return plan, nil
	}
	plan.apply = func(ctx context.Context) error {
		return withJournal(ctx, func(j *journal) error {
			return j.Update(ctx, func(steps *[]step) error {
				var current *Plan
				current, *steps = planUndo(hosts, *steps)
				return doAll(current.writes)
			})
		})
	}
	return plan, nil
}

// planUndo returns the plan, and the steps that remain after it.
func planUndo(hosts []host.Host, steps []step) (*Plan, []step) {
	if len(hosts) == 0 {
		hosts = host.All()
	}
	plan := &Plan{}
	// Later hosts go first, so that each finds Skillgate's configuration as it left it.
	for _, h := range slices.Backward(hosts) {
		if !slices.ContainsFunc(steps, func(s step) bool { return s.Host == h.Name }) {
			continue
		}
		last := !slices.ContainsFunc(steps, func(s step) bool { return s.Host != h.Name && s.Host != "" })
		mine := func(s step) bool { return s.Host == h.Name || s.Host == "" && last }

		u := undoer{report: newReport(h), all: files{earlier: plan.writes}}
		for _, s := range slices.Backward(steps) {
			if mine(s) {
				u.undo(s)
			}
		}
		if u.all.err != nil {
			u.report = newReport(h)
			u.report.Error = u.all.err.Error()
		} else {
			plan.writes, steps = u.all.earlier, slices.DeleteFunc(slices.Clone(steps), mine)
		}
		plan.Reports = slices.Insert(plan.Reports, 0, u.report)
	}
	return plan, steps
}

// An undoer takes back one host's steps.
type undoer struct {
	all       files
	report    Report
	displaced []string // the servers that cannot go back, as their names are taken
}

func (u *undoer) undo(s step) {
	current, err := u.all.read(s.Path)
	if u.all.fail(err); current == nil && s.Created != "" {
		return
	}
	w := write{step: s}
	switch {
	case s.Whole == nil:
		w.content = u.revert(s, current)
	case string(current) == string(s.Whole.New):
		w.content = s.Whole.Old
	case string(current) != string(s.Whole.Old):
		u.report.ToDo = append(u.report.ToDo, fmt.Sprintf("delete %s if you no longer want it: it was edited after setup wrote it", tilde(s.Path)))
		return
	default:
		return
	}
	if len(w.content) == 0 && s.Created != "" {
		w.content = nil
	}
	u.all.earlier = append(slices.Clip(u.all.earlier), w)
	if path := tilde(s.Path); !slices.Contains(u.report.Files, path) {
		u.report.Changes = []string{"take back what setup changed"}
		u.report.Files = append(u.report.Files, path)
	}
}

func (u *undoer) revert(s step, current []byte) []byte {
	doc, err := edit.Parse(tilde(s.Path), current)
	if err != nil {
		u.all.fail(err)
		return nil
	}
	for _, c := range slices.Backward(s.Changes) {
		switch name := c.Path[len(c.Path)-1]; {
		case s.Path == config.UserFile() && slices.Contains(u.displaced, name):
			u.report.ToDo = append(u.report.ToDo, fmt.Sprintf("find the %q that setup moved in %s: the host has another by now", name, tilde(s.Path)))
		case name == "version" && len(c.Path) == 1 && s.Created != "" && len(doc.Keys()) > 1:
			// What the user has added to the file needs it.
		case doc.Revert(c), s.Host == "", doc.Get(c.Path...) == nil:
		case name == host.ServerName && c.Old == nil:
			doc.Remove(c.Path) // whatever was added to the gateway's entry is of no use without it
		case c.New == nil:
			u.displaced = append(u.displaced, name)
		default:
			u.report.ToDo = append(u.report.ToDo, fmt.Sprintf("look at %q in %s: it was edited after setup, so it is left as it is", name, tilde(s.Path)))
		}
	}
	u.all.fail(doc.Err())
	return doc.Bytes()
}
