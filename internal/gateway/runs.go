package gateway

import (
	"container/list"
	"sync"
)

// Runs keeps hosts' runs apart by their ids. Past its capacity the run that
// has been idle longest is ended. It is safe for concurrent use.
type Runs struct {
	g        *Gateway
	capacity int

	mu     sync.Mutex
	byID   map[string]*list.Element
	recent list.List // of namedRun, the latest first
}

type namedRun struct {
	id string
	*Run
}

// NewRuns returns an empty set of at most capacity runs.
func (g *Gateway) NewRuns(capacity int) *Runs {
	return &Runs{g: g, capacity: capacity, byID: map[string]*list.Element{}}
}

// Get returns the run with this id, and begins it if there is none.
func (rs *Runs) Get(id string) *Run {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	if element, ok := rs.byID[id]; ok {
		rs.recent.MoveToFront(element)
		return element.Value.(namedRun).Run
	}
	if len(rs.byID) >= rs.capacity {
		rs.remove(rs.recent.Back())
	}
	run := rs.g.NewRun()
	rs.byID[id] = rs.recent.PushFront(namedRun{id, run})
	return run
}

// End ends and forgets the run with this id, if there is one.
func (rs *Runs) End(id string) {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	if element, ok := rs.byID[id]; ok {
		rs.remove(element)
	}
}

func (rs *Runs) remove(element *list.Element) {
	run := rs.recent.Remove(element).(namedRun)
	delete(rs.byID, run.id)
	run.End()
}
