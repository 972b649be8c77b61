// Package metrics counts what a shared gateway does, and writes that in
// Prometheus's text format. Prometheus's own client would add a millisecond to
// the start of every command and 3 MB to its memory.
package metrics

import (
	"sync"
	"time"
)

// A Request is a kind of MCP request, with how it ended.
type Request struct{ Method, Outcome string }

// A Use is somebody's use of a tool, skill, prompt or resource, with how it ended.
type Use struct{ User, Kind, Server, Name, Outcome string }

// A Registry holds the counts since the start. It is safe for concurrent use.
type Registry struct {
	started time.Time

	mu       sync.Mutex
	requests map[Request]histogram
	uses     map[Use]totals
	refusals map[int]int64 // by HTTP status
}

// New returns an empty registry.
func New() *Registry {
	return &Registry{started: time.Now(), requests: map[Request]histogram{}, uses: map[Use]totals{}, refusals: map[int]int64{}}
}

// bounds are the upper ends of a histogram's buckets, in seconds.
var bounds = [...]float64{0.001, 0.005, 0.025, 0.1, 0.25, 1, 2.5, 10, 60}

type histogram struct {
	within  [len(bounds)]int64 // how many took no longer than each bound
	count   int64
	seconds float64
}

type totals struct {
	count, bytes int64
	seconds      float64
}

func (t totals) plus(other totals) totals {
	return totals{t.count + other.count, t.bytes + other.bytes, t.seconds + other.seconds}
}

// CountRequest records one request.
func (r *Registry) CountRequest(request Request, took time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	h := r.requests[request]
	h.count++
	h.seconds += took.Seconds()
	for i, bound := range bounds {
		if took.Seconds() <= bound {
			h.within[i]++
		}
	}
	r.requests[request] = h
}

// CountUse records one use, and the size of its result.
func (r *Registry) CountUse(use Use, took time.Duration, bytes int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.uses[use] = r.uses[use].plus(totals{1, int64(bytes), took.Seconds()})
}

// CountRefusal records an HTTP request that was turned away.
func (r *Registry) CountRefusal(status int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.refusals[status]++
}
