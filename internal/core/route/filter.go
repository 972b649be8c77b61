package route

// A filter keeps skipped documents out of an answer. Asking whether to skip one
// is costly and seldom changes anything, so it asks about few, and once each.
type filter struct {
	eligible func(int) bool
	skip     func(int) bool // may be nil
	answers  map[int]bool
}

func newFilter(eligible, skip func(int) bool) filter { return filter{eligible, skip, map[int]bool{}} }

func (f filter) skips(doc int) bool {
	if _, asked := f.answers[doc]; !asked && f.skip != nil {
		f.answers[doc] = f.skip(doc)
	}
	return f.answers[doc]
}

// apply returns what choose does when no skipped document is eligible. It asks
// about what is chosen, and chooses again. If that keeps failing, so many are
// skipped that it is quicker to ask about every contender.
func (f filter) apply(choose func(eligible func(int) bool) []candidate) []candidate {
	const tries = 3
	for range tries {
		chosen := choose(func(doc int) bool { return f.eligible(doc) && !f.answers[doc] })
		clean := true
		for _, c := range chosen {
			if f.skips(c.doc) {
				clean = false
			}
		}
		if clean {
			return chosen
		}
	}
	return choose(func(doc int) bool { return f.eligible(doc) && !f.skips(doc) })
}
