// Package usage keeps a local record of which tools and skills are used. It
// holds counts, times and sizes, and never an argument, a result or a prompt.
//
// The record is a folder with one file of JSON lines for each day. Any number of
// processes add lines to today's file, which is summed up whenever it has grown.
package usage

import (
	"context"
	"sync"
	"time"
)

// The kinds of a [Tally].
const (
	Tool    = "tool"
	Skill   = "skill"
	Content = "content"  // a resource or a prompt; its name is the server's
	DeadEnd = "dead end" // a search that led nowhere; its name is the query
	Hint    = "hint"     // the hints for one prompt, whatever they named
	Context = "context"  // bytes kept out of the model's context; its name says how
)

// The ways in which the gateway changes the size of the context.
const (
	AtRest  = "at rest" // once for each conversation: the hidden catalog, less the guide
	Lookups = "lookups" // negative: hints, searches and schemas
	Results = "results" // what was kept aside, less what was read of it
)

// A Tally sums up the uses of one thing.
type Tally struct {
	Kind   string `json:"kind"`
	Name   string `json:"name,omitempty"`
	Uses   int    `json:"uses,omitempty"`
	Errors int    `json:"errors,omitempty"`
	Taken  int    `json:"taken,omitempty"` // of hints

	Took    time.Duration `json:"took,omitempty"`
	Bytes   int64         `json:"bytes,omitempty"`
	Largest int64         `json:"largest,omitempty"`
	Last    int64         `json:"last,omitempty"` // Unix time
	// Then is the tool or skill that was used after a dead end, if any was.
	Then string `json:"then,omitempty"`
}

type key struct{ kind, name string }

// tallies has one tally for each thing.
type tallies map[key]Tally

func (all tallies) add(t Tally) {
	k := key{t.Kind, t.Name}
	sum := all[k]
	t.Uses += sum.Uses
	t.Errors += sum.Errors
	t.Taken += sum.Taken
	t.Took += sum.Took
	t.Bytes += sum.Bytes
	t.Largest = max(t.Largest, sum.Largest)
	t.Last = max(t.Last, sum.Last)
	if t.Then == "" {
		t.Then = sum.Then
	}
	all[k] = t
}

const (
	writeDelay = time.Second // all that a killed process loses
	lockWait   = 2 * time.Second
)

// A Recorder adds to the record. It only counts in memory, and writes a moment
// later. It is safe for concurrent use, and a nil one records nothing.
type Recorder struct {
	record Record

	writing sync.Mutex // so that Flush also waits for a write under way
	mu      sync.Mutex
	pending tallies
}

// NewRecorder returns a recorder, which must be flushed before the program ends.
func NewRecorder(record Record) *Recorder { return &Recorder{record: record} }

// Used records a call of a [Tool] or the loading of a [Skill], and the size of what came back.
func (r *Recorder) Used(kind, name string, took time.Duration, bytes int, failed bool) {
	t := Tally{Kind: kind, Name: name, Uses: 1, Took: took, Bytes: int64(bytes), Largest: int64(bytes)}
	if failed {
		t.Errors = 1
	}
	r.add(t)
}

// DeadEnd records a search that led nowhere. Words that may be secret are left
// out, and so are the secrets that are known.
func (r *Recorder) DeadEnd(query string, secrets []string) {
	query = scrub(query, secrets)
	if query != "" {
		r.add(Tally{Kind: DeadEnd, Name: query, Uses: 1})
	}
}

// FoundLater records what the model went on to use after a dead end.
func (r *Recorder) FoundLater(query string, secrets []string, name string) {
	query = scrub(query, secrets)
	if query != "" {
		r.add(Tally{Kind: DeadEnd, Name: query, Then: name})
	}
}

// HintShown records that a prompt got hints, or a recommendation.
func (r *Recorder) HintShown() { r.add(Tally{Kind: Hint, Uses: 1}) }

// HintTaken records that the model used one of them. It counts once for a prompt.
func (r *Recorder) HintTaken() { r.add(Tally{Kind: Hint, Taken: 1}) }

// Saved records bytes that were kept out of the context or, if negative, added to it.
func (r *Recorder) Saved(how string, bytes int) {
	r.add(Tally{Kind: Context, Name: how, Uses: 1, Bytes: int64(bytes)})
}

func (r *Recorder) add(t Tally) {
	if r == nil {
		return
	}
	t.Last = time.Now().Unix()
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.pending == nil {
		r.pending = tallies{}
		time.AfterFunc(writeDelay, func() { _ = r.Flush() }) // no call may fail for the record's sake
	}
	r.pending.add(t)
}

// Flush writes what has been recorded so far.
func (r *Recorder) Flush() error {
	if r == nil {
		return nil
	}
	r.writing.Lock()
	defer r.writing.Unlock()
	r.mu.Lock()
	pending := r.pending
	r.pending = nil
	r.mu.Unlock()
	if pending == nil {
		return nil
	}

	ctx, cancel := context.WithTimeout(context.Background(), lockWait)
	defer cancel()
	return r.record.add(ctx, pending, time.Now())
}
