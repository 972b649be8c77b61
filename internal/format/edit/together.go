package edit

import (
	"cmp"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/format/wire"
)

// Together makes edits for the cost of reading the file a few times, and not once
// for each. They lead to the same text, and each is still a [Change] of its own.
// Until they are all made, the document reads as it did before.
func (d *Doc) Together(edits func()) {
	if d.queue != nil {
		edits()
		return
	}
	d.queue = []Change{}
	edits()
	waiting := d.queue
	d.queue = nil
	for len(waiting) > 0 && d.err == nil {
		waiting = d.makeRound(waiting)
	}
}

// makeRound makes the changes that are not in each other's way, and returns the others.
func (d *Doc) makeRound(changes []Change) (waiting []Change) {
	r := round{
		tree: &draft{entry: entry{value: &d.tree}}, patcher: d.syntax.patcher(d.state),
		edited: map[string]bool{}, around: map[string]bool{}, uses: map[string]use{},
	}
	for i, c := range changes {
		if d.removesLineComments || !r.take(c) {
			d.makePlanned(r.planned)
			if len(r.waiting) > 0 {
				return append(r.waiting, changes[i:]...)
			}
			d.edit(c)
			return changes[i+1:]
		}
	}
	d.makePlanned(r.planned)
	return r.waiting
}

// makePlanned goes through the text once, and reads it once.
func (d *Doc) makePlanned(all []plannedChange) {
	slices.SortStableFunc(all, func(a, b plannedChange) int { return cmp.Or(a.start-b.start, a.rank-b.rank) })
	text := newGapText(d.text)
	for _, p := range all {
		shift := text.len() - len(d.text)
		p.start += shift
		p.end += shift
		p.Splice = text.apply(p.patch)
		d.changes = append(d.changes, p.Change)
	}
	d.become(text.String())
}

// A round is changes that are all planned on one reading of the text.
type round struct {
	tree    *draft
	patcher patcher
	planned []plannedChange
	waiting []Change

	// By the ids of paths.
	edited map[string]bool // the entries that a change is about
	around map[string]bool // the objects and arrays that have one of those in them
	uses   map[string]use
}

type plannedChange struct {
	Change
	patch
}

// A use is what a round does to the entries of one object or array.
type use int

const (
	unused use = iota
	inserting
	removing
	closed // to all else
)

// take plans a change, or has it wait. It reports false for one that no patch can make.
func (r *round) take(c Change) bool {
	target, rest := r.tree.walk(c.Path)
	c.Depth = len(c.Path) - len(rest)
	container, identities := c.subject()
	if r.isInTheWay(container, identities) {
		r.wait(c)
		return true
	}
	parent, _ := r.tree.walk(container)

	switch exists := len(rest) == 0; {
	case !exists && c.New == nil:
		return true
	case !exists && target.kind() != '{':
		return false
	case !exists:
		c.Old = nil
		return r.insert(c, parent, []entry{nested(rest, c.New)})
	case c.Op == Add:
		return r.add(c, parent)
	case c.Op == Drop:
		return r.drop(c, parent)
	}
	c.Old = target.json()
	if c.New == nil {
		return r.remove(c, parent, target.key)
	}
	if wire.Equal(c.Old, c.New) {
		return true
	}
	p, ok := r.patcher.replace(c.Path, target.value, c.New)
	return ok && r.plan(c, p, unused)
}

func (r *round) add(c Change, parent *draft) bool {
	if byte(parent.kind()) != c.New[0] {
		return false
	}
	missing := slices.DeleteFunc(entriesIn(c.New), func(e entry) bool { return parent.child(e.identity()) != nil })
	return len(missing) == 0 || r.insert(c, parent, missing)
}

func (r *round) drop(c Change, parent *draft) bool {
	items := entriesIn(c.Old)
	if len(items) > 1 || items[0].named || parent.kind() != '[' {
		return false
	}
	identity := items[0].identity()
	return parent.child(identity) == nil || r.remove(c, parent, identity)
}

func (r *round) insert(c Change, parent *draft, entries []entry) bool {
	p, ok := r.patcher.insert(c.Path[:c.Depth], parent.value, entries)
	if !ok {
		return false
	}
	if r.mustWait(c, p, inserting) {
		r.wait(c)
		return true
	}
	if c.Op == Add && c.Depth == len(c.Path) {
		c.New = join(entries)
	}
	return r.plan(c, p, inserting)
}

func (r *round) remove(c Change, parent *draft, identity string) bool {
	if len(parent.byIdentity[identity]) > 1 {
		return false
	}
	p, ok := r.patcher.remove(parent.value, parent.child(identity).entry)
	if ok && r.mustWait(c, p, removing) {
		r.wait(c)
		return true
	}
	return ok && r.plan(c, p, removing)
}

// isInTheWay reports whether an earlier change is about one of these entries, or what is around or in one.
func (r *round) isInTheWay(container Path, identities []string) bool {
	for n := range len(container) + 1 {
		if r.edited[container[:n].id()] {
			return true
		}
	}
	return slices.ContainsFunc(identities, func(identity string) bool {
		id := container.To(identity).id()
		return r.edited[id] || r.around[id]
	})
}

// mustWait reports whether a patch depends on what earlier changes do to its neighbours.
func (r *round) mustWait(c Change, p patch, wanted use) bool {
	container, _ := c.subject()
	current := r.uses[container.id()]
	return current != unused && (current != wanted || p.alone) || p.rank == atTheEnd && len(r.waiting) > 0
}

func (r *round) plan(c Change, p patch, u use) bool {
	if p.alone {
		u = closed
	}
	r.claim(c, u)
	r.planned = append(r.planned, plannedChange{c, p})
	return true
}

func (r *round) wait(c Change) {
	r.claim(c, closed)
	r.waiting = append(r.waiting, c)
}

func (r *round) claim(c Change, u use) {
	container, identities := c.subject()
	for _, identity := range identities {
		r.edited[container.To(identity).id()] = true
	}
	for n := range len(container) + 1 {
		r.around[container[:n].id()] = true
	}
	r.uses[container.id()] = max(r.uses[container.id()], u)
}

// subject returns the object or array that c edits, and which of its entries.
func (c Change) subject() (container Path, identities []string) {
	if c.Op == Set || c.Depth < len(c.Path) {
		n := min(c.Depth, len(c.Path)-1)
		return c.Path[:n], c.Path[n : n+1]
	}
	for _, e := range entriesIn(slices.Concat(c.Old, c.New)) { // it has only one of them
		identities = append(identities, e.identity())
	}
	return c.Path, identities
}

func (p Path) id() string { return strings.Join(p.To(""), "\x00") }
