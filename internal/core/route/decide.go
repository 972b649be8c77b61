package route

import (
	"cmp"
	"slices"
)

// The chances at which the router activates or recommends.
const (
	clearChance = 0.84
	aloneChance = 0.7 // if nothing else comes into question
)

// Route decides what a prompt calls for.
func (ix *Index) Route(p Prompt) Decision {
	d := Decision{Outcome: None}
	text := clip(ix.invoke(&d, p.Text), maxQuery)
	r := ix.read(text, p.Earlier, p.Past)
	d.Wording = r.wording()
	d.FollowsUp = r.followsUp()
	files := slices.Concat(p.Files, FilesIn(text))
	offered := ix.offered("")
	uninvoked := func(doc int) bool { return offered(doc) && !invokes(d.Invoked, doc) && !invokes(d.Refused, doc) }

	weights := ix.weightsFor(r)
	var likely []candidate
	f := newFilter(uninvoked, p.Skip)
	chosen := f.apply(func(eligible func(int) bool) []candidate {
		measured := ix.candidates(r, shortlisted, eligible)
		likely = ix.order(measured, &weights.Hint, eligible)
		return r.withHints(ix.byTiers(r, measured, files, eligible), worthALine(likely, weights.HintChance))
	})
	for _, c := range chosen {
		d.Matches = append(d.Matches, ix.match(r, c, p.Explain))
	}
	d.Outcome = ix.outcome(chosen)
	if p.Explain {
		d.Missed = ix.misses(r, likely, chosen, f.skips)
	}
	return d
}

func (ix *Index) outcome(chosen []candidate) Outcome {
	switch {
	case len(chosen) == 0:
		return None
	case !chosen[0].clear:
		return Hint
	case ix.is(chosen[0].doc, isSkill):
		return Recommend
	}
	return Activate
}

// byTiers returns the clear match, if there is one, and then what a name or a
// rule has put forward. Built-in skills get their turn only when nothing else is clear.
func (ix *Index) byTiers(r *reading, measured []candidate, files []string, eligible func(int) bool) (found []candidate) {
	for _, builtin := range []bool{false, true} {
		inTurn := func(doc int) bool { return ix.is(doc, isBuiltin) == builtin && eligible(doc) }
		own := ix.contenders(r, measured, inTurn)
		ranked := ix.order(own, &ix.weightsFor(r).Rank, inTurn)
		for _, tier := range []struct {
			name   Tier
			list   []candidate
			isRule bool // its candidates are worth a hint even if none is clear
		}{
			{Explicit, ix.mistypedCommand(r.text, inTurn), true},
			{Description, surelyNamed(ranked), true},
			{Description, namedLeader(ranked), false},
			{Intent, ix.intended(r, ranked), false},
			{Keyword, ix.share(ix.triggered(r.text, inTurn)), true},
			{Description, ranked, false},
			{Extension, ix.share(ix.globbed(files, inTurn)), true},
		} {
			for i := range tier.list {
				tier.list[i].tier = tier.name
			}
			if isClear(tier.list) {
				leader := tier.list[0]
				leader.clear = true
				return append([]candidate{leader}, found...)
			}
			if tier.isRule {
				found = append(found, tier.list...)
			}
			if len(found) > 0 && found[0].sure {
				return found
			}
		}
	}
	return found
}

// contenders returns the candidates that may be a clear match in one turn, measured against each other.
func (ix *Index) contenders(r *reading, measured []candidate, inTurn func(int) bool) []candidate {
	list := make([]candidate, 0, len(measured))
	for _, c := range measured {
		if inTurn(c.doc) {
			c.signals = new(*c.signals)
			// Use earns a hint sooner than a clear match.
			c.signals[signalLearned] /= 2
			c.signals[signalLearnedShare] /= 2
			list = append(list, c)
		}
	}
	ix.compare(r, list)
	return list
}

// isClear reports whether the first of a tier's candidates is the one wanted.
func isClear(list []candidate) bool {
	if len(list) == 0 {
		return false
	}
	unrivalled := totalChance(list[1:]) < list[0].chance/50
	return list[0].chance >= clearChance || list[0].chance >= aloneChance && unrivalled
}

// mistypedCommand returns the skill that a slash command misses by one typo. It
// is recommended and not invoked, since the command may be the host's own.
func (ix *Index) mistypedCommand(text string, eligible func(int) bool) []candidate {
	name, _, ok := slashCommand(text)
	if !ok {
		return nil
	}
	doc, ok := ix.mistyped(name, func(doc int) bool { return ix.is(doc, isSkill) && eligible(doc) })
	if !ok {
		return nil
	}
	return []candidate{{doc: doc, chance: 1, note: "/" + name + " is one typo from its name, and from no other"}}
}

// namedLeader returns the leader if the prompt names it, which outranks the later tiers.
func namedLeader(ranked []candidate) []candidate {
	if len(ranked) == 0 || !isNamed(ranked[0]) || ranked[0].chance < clearChance {
		return nil
	}
	return ranked[:1]
}

// intended weighs again, by when_to_use alone, the candidates that have one
// and that the other evidence does not leave far behind.
func (ix *Index) intended(r *reading, ranked []candidate) []candidate {
	var list []candidate
	for _, c := range ranked {
		if ix.record(c.doc, recordIntentMass) > 0 && c.signals[signalLead] >= 0.6 {
			list = append(list, candidate{doc: c.doc})
		}
	}
	ix.measureAll(r, list, Intent)
	list = weigh(list, &ix.weightsFor(r).Rank)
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
