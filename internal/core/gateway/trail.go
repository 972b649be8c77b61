package gateway

import (
	"slices"
	"sync"
	"time"

	"github.com/skillgate/skillgate/internal/core/route"
)

// A trail remembers so many searches, for so long.
const (
	maxLeads = 32
	leadLife = 10 * time.Minute
)

// A trail is the searches by which a run comes to what it uses.
type trail struct {
	mu      sync.Mutex
	leads   []lead // the latest last
	deadEnd lead   // the last search that found nothing, until something is used
}

// A lead is a search, and the names that it found.
type lead struct {
	query   string
	wording route.Wording
	found   []string
	made    time.Time
}

func (t *trail) add(l lead) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(l.found) == 0 {
		t.deadEnd = l
		return
	}
	t.leads = append(t.leads[max(0, len(t.leads)+1-maxLeads):], l)
}

// take returns, once each, the searches that led to the use of an entry: the
// last that found it, and one that found nothing just before.
func (t *trail) take(name string) []lead {
	t.mu.Lock()
	defer t.mu.Unlock()
	var taken []lead
	for i, l := range slices.Backward(t.leads) {
		if slices.Contains(l.found, name) {
			taken = append(taken, l)
			t.leads = slices.Delete(t.leads, i, i+1)
			break
		}
	}
	if t.deadEnd.query != "" {
		taken = append(taken, t.deadEnd)
		t.deadEnd = lead{}
	}
	return slices.DeleteFunc(taken, func(l lead) bool { return time.Since(l.made) > leadLife })
}
