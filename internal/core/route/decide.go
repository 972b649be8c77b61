package route

import (
	"cmp"
	"slices"
)

// The chances at which the router acts.
const (
	uniqueChance = 0.95 // a search shows the match alone
	clearChance  = 0.83 // activate or recommend
	aloneChance  = 0.7  // the same, if nothing else comes into question
	hintChance   = 0.7  // of the hinted together
	maxHints     = 3
)

// A verdict is what one tier makes of a prompt.
type verdict struct {
	tier  Tier
	list  []candidate // one if clear, else those worth a hint
	clear bool
}

// Route decides what a prompt calls for.
func (ix *Index) Route(p Prompt) Decision {
	d := Decision{Outcome: None}
	text := clip(ix.invoke(&d, p.Text))
	r := ix.read(text)
	files := slices.Concat(p.Files, FilesIn(text))
	eligible := ix.eligible("", func(doc int) bool {
		return invokes(d.Invoked, doc) || invokes(d.Refused, doc) || p.Skip != nil && p.Skip(doc)
	})

	// Built-in skills get their turn only when nothing else is clear.
	var v verdict
	for _, builtin := range []bool{false, true} {
		next := ix.decide(text, r, files, func(doc int) bool { return ix.is(doc, isBuiltin) == builtin && eligible(doc) })
		if next.clear || len(v.list) == 0 {
			v = next
		}
		if v.clear {
			break
		}
	}
	switch {
	case len(v.list) == 0:
		return d
	case !v.clear:
		d.Outcome = Hint
	case ix.is(v.list[0].doc, isSkill):
		d.Outcome = Recommend
	default:
		d.Outcome = Activate
	}
	d.Matches = ix.matches(r, v.list, v.tier, p.Explain)
	d.Matches[0].Clear = v.clear
	return d
}

// decide returns the first clear verdict, or else the first hint.
func (ix *Index) decide(text string, r reading, files []string, eligible func(int) bool) verdict {
	ranked := ix.rank(text, r, Shortlisted, eligible)
	var hint verdict
	for _, v := range []verdict{
		judge(Explicit, ix.mistyped(text, eligible)),
		judge(Description, namedAlone(ranked)),
		judge(Intent, ix.intended(r, ranked)),
		judge(Keyword, ix.share(ix.triggered(text, eligible))),
		judge(Description, ranked),
		judge(Extension, ix.share(ix.globbed(files, eligible))),
	} {
		if v.clear {
			return v
		}
		if len(hint.list) == 0 {
			hint = v
		}
	}
	return hint
}

// judge turns a tier's candidates, best first, into its verdict.
func judge(tier Tier, list []candidate) verdict {
	if len(list) == 0 {
		return verdict{}
	}
	if list[0].chance >= clearChance || list[0].chance >= aloneChance && unrivalled(list) {
		return verdict{tier, list[:1], true}
	}
	// Many equals are as good a sign as three, so all of them count.
	var together float64
	n := 0
	for n < len(list) && list[n].chance >= list[0].chance/4 && (n < maxHints || list[n].strength >= list[0].strength) {
		together += list[n].chance
		n++
	}
	if together < hintChance {
		return verdict{}
	}
	return verdict{tier, list[:min(n, maxHints)], false}
}

// unrivalled reports whether the only doubt about the leader is whether anything is wanted.
func unrivalled(list []candidate) bool {
	rivals := 0.0
	for _, c := range list[1:] {
		rivals += c.chance
	}
	return rivals < list[0].chance/50
}

// mistyped returns the skill that a slash command misses by one typo. It is
// recommended and not invoked, since the command may be the host's own.
func (ix *Index) mistyped(text string, eligible func(int) bool) []candidate {
	name, _, ok := slashCommand(text)
	if !ok {
		return nil
	}
	docs, typo := ix.meant(name, true, func(doc int) bool { return ix.is(doc, isSkill) && eligible(doc) })
	if !typo {
		return nil
	}
	return []candidate{{doc: docs[0], chance: 1, outright: "/" + name + " is one typo from its name, and from no other"}}
}

// namedAlone returns the leader if the prompt names it, which outranks every tier.
func namedAlone(ranked []candidate) []candidate {
	if len(ranked) == 0 || ranked[0].named == "" || ranked[0].chance < clearChance {
		return nil
	}
	return ranked[:1]
}

// intended weighs again, by when_to_use alone, the candidates that have one
// and that the other evidence does not leave far behind.
func (ix *Index) intended(r reading, ranked []candidate) []candidate {
	var list []candidate
	for _, c := range ranked {
		if ix.mass(c.doc, recordIntentMass) > 0 && c.signals[signalLead] >= 0.6 {
			list = append(list, candidate{doc: c.doc})
		}
	}
	ix.weigh(r, list, Intent)
	ix.applyPriority(list)
	return list
}

// share divides the chance among the candidates whose rules fired most strongly.
func (ix *Index) share(list []candidate) []candidate {
	slices.SortStableFunc(list, func(a, b candidate) int { return cmp.Compare(b.strength, a.strength) })
	if weak := slices.IndexFunc(list, func(c candidate) bool { return c.strength < nearEqual*list[0].strength }); weak >= 0 {
		list = list[:weak]
	}
	for i := range list {
		list[i].chance = 1 / float64(len(list))
	}
	ix.applyPriority(list)
	return list
}
