package setup

import (
	"bytes"
	"context"
	"path/filepath"
	"slices"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/format/edit"
	"github.com/skillgate/skillgate/internal/hosts/host"
)

// Undo plans taking setup back for the named hosts, or else for all.
func Undo(ctx context.Context, o Options) (*Plan, error) {
	m, err := newMachine(o)
	if err != nil {
		return nil, err
	}
	plan, left := m.planUndo(m.steps)
	plan.Reports = append(plan.Reports, m.unrecorded(ctx)...)
	if len(left) == len(m.steps) {
		return plan, nil
	}
	plan.apply = func(ctx context.Context) error {
		return withJournal(ctx, func(j *journal) error {
			return j.Update(ctx, func(steps *[]step) error {
				var current *Plan
				current, *steps = m.planUndo(*steps)
				return m.writeAll(ctx, current.writes)
			})
		})
	}
	return plan, nil
}

func (m *machine) hostsToUndo() []host.Host {
	if len(m.Hosts) > 0 {
		return m.Hosts
	}
	return m.Known
}

// undoes reports whether a step is one of those to take back. What the team has
// committed is no longer one user's, and goes only when that is asked for.
func (m *machine) undoes() func(step) bool {
	withProject := m.Sharing || m.Root != "" && !isCommitted(filepath.Join(m.Root, config.ProjectFileName))
	return func(s step) bool {
		if s.Shared == "" {
			return !m.Sharing
		}
		return withProject && s.Shared == m.Root
	}
}

// planUndo returns the plan, and the steps that remain after it.
func (m *machine) planUndo(steps []step) (*Plan, []step) {
	plan := &Plan{}
	chosen := m.undoes()
	// Later hosts go first, so that each finds Skillgate's configuration as it left it.
	for _, h := range slices.Backward(m.hostsToUndo()) {
		if !slices.ContainsFunc(steps, func(s step) bool { return s.Host == h.Name && chosen(s) }) {
			continue
		}
		neededByOthers := map[string]bool{}
		for _, s := range steps {
			if s.Host != h.Name && s.Host != "" {
				neededByOthers[s.Shared] = true
			}
		}
		mine := func(s step) bool { return chosen(s) && (s.Host == h.Name || s.Host == "" && !neededByOthers[s.Shared]) }

		u := undoer{report: newReport(h), files: newFiles(plan.writes), displaced: map[string]bool{}}
		for _, s := range slices.Backward(steps) {
			if mine(s) {
				u.undo(s)
			}
		}
		if u.err != nil {
			plan.Reports = slices.Insert(plan.Reports, 0, failedReport(h, u.err))
			continue
		}
		m.reportLostRules(&u.report, steps)
		plan.Reports = slices.Insert(plan.Reports, 0, u.report)
		plan.writes = u.earlier
		steps = slices.DeleteFunc(slices.Clone(steps), mine)
	}
	return plan, steps
}

// An undoer takes back one host's steps.
type undoer struct {
	files
	report    Report
	displaced map[string]bool // the servers that cannot go back, and so stay in Skillgate's configuration
}

func (u *undoer) undo(s step) {
	current, err := u.read(s.Path)
	u.Fail(err)
	if current == nil && s.Created != "" {
		return
	}
	if current == nil && !Exists(filepath.Dir(s.Path)) {
		u.folderIsGone(s)
		return
	}
	content, err := u.revert(s, current)
	u.Fail(err)
	if bytes.Equal(content, current) && (content == nil) == (current == nil) {
		return
	}
	redo := func(current []byte) ([]byte, error) { return u.revert(s, current) }
	u.earlier = append(slices.Clip(u.earlier), write{step: s, before: current, content: content, redo: redo})
	if path := config.Tilde(s.Path); !slices.Contains(u.report.Files, path) {
		u.report.Changes = []string{"take back what setup changed"}
		u.report.Files = append(u.report.Files, path)
	}
}

// folderIsGone leaves a project's servers where they are. To make its folder again would put their secrets where nobody looks.
func (u *undoer) folderIsGone(s step) {
	for _, c := range s.Changes {
		if name := c.Path[len(c.Path)-1]; c.Op == edit.Set && c.New == nil {
			u.displaced[name] = true
			u.report.Incomplete = true
			u.report.toDo("%q cannot go back to %s, whose folder was moved or deleted", name, config.Tilde(s.Path))
		}
	}
}

// revert returns a file's content without a step, or nil if the file goes.
func (u *undoer) revert(s step, current []byte) ([]byte, error) {
	if s.Whole != nil {
		return u.revertWhole(s, current), nil
	}
	content, err := u.revertChanges(s, current)
	if len(content) == 0 && s.Created != "" {
		return nil, err
	}
	return content, err
}

func (u *undoer) revertChanges(s step, current []byte) ([]byte, error) {
	if digest(current) == s.Result && len(u.displaced) == 0 {
		return edit.Rewind(current, s.Changes), nil
	}
	doc, err := edit.Parse(config.Tilde(s.Path), current)
	if err != nil {
		return current, err
	}
	var ordinary, special []edit.Change
	for _, c := range s.Changes {
		if u.staysBehind(s, c) || s.addsVersion(c) {
			special = append(special, c)
		} else {
			ordinary = append(ordinary, c)
		}
	}
	for _, c := range slices.Backward(append(special, doc.RevertBulk(ordinary)...)) {
		u.revertChange(s, doc, c)
	}
	return doc.Bytes(), doc.Err()
}

func (u *undoer) revertWhole(s step, current []byte) []byte {
	if bytes.Equal(current, s.Whole.New) {
		return s.Whole.Old
	}
	if !bytes.Equal(current, s.Whole.Old) {
		u.report.toDo("delete %s if you no longer want it: it was edited after setup wrote it", config.Tilde(s.Path))
	}
	return current
}

func (u *undoer) revertChange(s step, doc *edit.Doc, c edit.Change) {
	name := c.Path[len(c.Path)-1]
	if u.staysBehind(s, c) {
		u.report.toDo("find the %q that setup moved in %s, where it stays", name, config.Tilde(s.Path))
		return
	}
	if s.addsVersion(c) && len(doc.Keys()) > 1 {
		return // what the user has added to the file needs it
	}
	if doc.Revert(c) || s.Host == "" || doc.Get(c.Path...) == nil {
		return
	}
	switch {
	case name == host.ServerName && c.Old == nil:
		doc.Remove(c.Path) // whatever was added to the gateway's entry is of no use without it
	case c.New == nil && !s.isOwn():
		u.displaced[name] = true // the host has another of this name by now
	default:
		u.report.toDo("look at %q in %s: it was edited after setup, so it is left as it is", name, config.Tilde(s.Path))
	}
}

// staysBehind reports whether a change moved in a server that cannot go back.
func (u *undoer) staysBehind(s step, c edit.Change) bool {
	return c.Op == edit.Set && u.displaced[c.Path[len(c.Path)-1]] && s.isOwn()
}

// addsVersion reports whether a change gave a new file its version.
func (s step) addsVersion(c edit.Change) bool {
	return s.Created != "" && slices.Equal(c.Path, edit.Path{"version"})
}

// isOwn reports whether the step is in Skillgate's configuration.
func (s step) isOwn() bool {
	return s.Path == config.UserFile() || s.Path == filepath.Join(s.Shared, config.ProjectFileName)
}
