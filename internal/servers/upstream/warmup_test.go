package upstream

import (
	"sync"
	"testing"
	"time"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/testenv"
)

// A memoryCache stands where the gateway's cache of listings would.
type memoryCache struct {
	mu     sync.Mutex
	stored []Listing
}

func (c *memoryCache) put(l Listing) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.stored = append(c.stored, l)
}

func (c *memoryCache) get() (Listing, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.stored) == 0 {
		return Listing{}, false
	}
	return c.stored[len(c.stored)-1], true
}

func (c *memoryCache) open(t *testing.T, def config.Server, warmUp time.Duration) *Server {
	s := open(t, def, Options{OnListing: c.put, Cached: c.get})
	s.warmUpTime = warmUp
	return s
}

func TestToolsThatComeLateReachTheCache(t *testing.T) {
	t.Parallel()
	def, journal := stdio.fake(t, "-generate", "3", "-warm-up", "300ms")
	var cache memoryCache
	if first := mustList(t, cache.open(t, def, time.Hour)); !first.Provisional {
		t.Errorf("%q is not provisional", names(first.Tools))
	}
	testenv.Eventually(t, "the rest is cached", func() bool {
		l, _ := cache.get()
		return len(l.Tools) == 3
	})
	if starts := journal.Starts(); len(starts) != 1 {
		t.Errorf("started %v", starts)
	}
}

func TestAListIsConfirmedAtTheEndOfTheWarmUp(t *testing.T) {
	t.Parallel()
	def, _ := stdio.fake(t)
	var cache memoryCache
	s := cache.open(t, def, 50*time.Millisecond)
	mustList(t, s)
	testenv.Eventually(t, "the server stops", func() bool { return !s.Running() })
	if l, _ := cache.get(); l.Provisional {
		t.Error("the list is still provisional")
	}
	if mustList(t, cache.open(t, def, time.Hour)).Provisional {
		t.Error("the same list became provisional again")
	}
}

func TestAShortFirstListDoesNotReplaceAWholeOne(t *testing.T) {
	t.Parallel()
	whole, _ := stdio.fake(t, "-generate", "3")
	late, _ := stdio.fake(t, "-generate", "3", "-warm-up", "200ms")
	var cache memoryCache
	mustList(t, cache.open(t, whole, time.Hour))

	mustCall(t, cache.open(t, late, time.Hour), "tool_2", "{}", Caller{})
	mustList(t, cache.open(t, late, time.Hour))
	cache.mu.Lock()
	defer cache.mu.Unlock()
	for _, l := range cache.stored {
		if len(l.Tools) != 3 {
			t.Errorf("cached %q", names(l.Tools))
		}
	}
}

func TestAToolThatIsReallyGoneLeavesTheCache(t *testing.T) {
	t.Parallel()
	before, _ := stdio.fake(t, "-generate", "3")
	after, _ := stdio.fake(t, "-generate", "2")
	var cache memoryCache
	mustList(t, cache.open(t, before, time.Hour))
	listed := mustList(t, cache.open(t, after, 100*time.Millisecond))
	if cached, _ := cache.get(); len(listed.Tools) != 2 || len(cached.Tools) != 2 {
		t.Errorf("listed %q, cached %q", names(listed.Tools), names(cached.Tools))
	}
}

func TestListWarmWaitsForMore(t *testing.T) {
	t.Parallel()
	def, _ := stdio.fake(t, "-generate", "3", "-warm-up", "200ms")
	short, _ := stdio.fake(t, "-generate", "1")
	var cache memoryCache
	mustList(t, cache.open(t, short, time.Hour))
	l, err := cache.open(t, def, time.Hour).ListWarm(t.Context())
	if err != nil || len(l.Tools) != 3 {
		t.Errorf("got %q, %v", names(l.Tools), err)
	}
}

func TestAWarmUpDoesNotDelayACallerOfOtherCapabilities(t *testing.T) {
	t.Parallel()
	def, _ := stdio.fake(t)
	s := new(memoryCache).open(t, def, time.Hour)
	mustList(t, s)
	testenv.Contains(t, mustCall(t, s, "inspect", "{}", new(person).caller()), "elicitation")
}
