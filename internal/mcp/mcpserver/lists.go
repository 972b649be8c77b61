package mcpserver

import (
	"context"
	"encoding/json"
	"hash/fnv"
	"slices"
	"sync"
	"time"

	"github.com/skillgate/skillgate/internal/core/gateway"
)

// A list is one of the three that a client is told of changes to.
type list string

const (
	toolList     list = "tools"
	promptList   list = "prompts"
	resourceList list = "resources" // templates included
)

// A host that relists gets relistTime to do so, then absorbTime to take the list in.
const (
	relistTime = 2 * time.Second
	absorbTime = 100 * time.Millisecond
)

// A listState is how far a client's copy of a list is up to date.
type listState struct {
	known    uint64        // the digest of the list as it was last sent or announced
	relisted chan struct{} // nil unless a change was announced; closed when the client lists again
}

func digest(lists ...[]json.RawMessage) uint64 {
	hash := fnv.New64a()
	for _, item := range slices.Concat(lists...) {
		hash.Write(item)
	}
	return hash.Sum64()
}

// listResult returns a whole list at once, since some hosts ask for no second page.
func listResult(key string, items []json.RawMessage) json.RawMessage {
	result := []byte(`{"` + key + `":[`)
	for i, item := range items {
		if i > 0 {
			result = append(result, ',')
		}
		result = append(result, item...)
	}
	return append(result, "]}"...)
}

// digestOf returns the digest of a list as the sender would get it now.
func (r *request) digestOf(l list) uint64 {
	switch l {
	case toolList:
		return digest(r.tools())
	case promptList:
		return digest(r.prompts(r.g.NewRun()))
	}
	return digest(r.resources(r.g.NewRun()))
}

// noteListed records the list that the client is being sent.
func (c *client) noteListed(l list, digest uint64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if old := c.lists[l]; old.relisted != nil {
		close(old.relisted)
	}
	c.lists[l] = listState{known: digest}
}

// presumeListed has the client told of changes from now on, whether or not it lists.
func (r *request) presumeListed(lists ...list) {
	for _, l := range lists {
		current := r.digestOf(l)
		r.mu.Lock()
		if _, listed := r.lists[l]; !listed {
			r.lists[l] = listState{known: current}
		}
		r.mu.Unlock()
	}
}

// announce tells each client of those of these lists that have changed for it.
func (s *server) announce(lists ...list) {
	// Most lists are the same for all of a person's clients, and each is worked out once.
	type sameList struct {
		g         *gateway.Gateway
		list      list
		showsApps bool
	}
	var digests sync.Map
	for _, c := range s.attached() {
		c.later(func(ctx context.Context) {
			first := c.first.Load()
			for _, l := range lists {
				if !c.follows(l) {
					continue
				}
				current := sync.OnceValue(func() uint64 {
					// A change may make everybody's catalog anew, which must leave room for calls.
					s.announcing.Lock()
					defer s.announcing.Unlock()
					return first.digestOf(l)
				})
				if l != toolList || s.shared && c.g.Off() {
					earliest, _ := digests.LoadOrStore(sameList{c.g, l, first.showsApps}, current)
					current = earliest.(func() uint64)
				}
				c.announceList(ctx, l, current())
			}
		})
	}
}

func (c *client) follows(l list) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	_, listed := c.lists[l]
	return listed
}

// announceList sends list_changed, unless the client knows of this very list.
// If the client's copy is out of date, it returns a channel that is closed when
// the client lists again.
func (c *client) announceList(ctx context.Context, l list, digest uint64) <-chan struct{} {
	c.mu.Lock()
	state, listed := c.lists[l]
	changed := listed && state.known != digest
	if changed {
		state.known = digest
		if state.relisted == nil {
			state.relisted = make(chan struct{})
		}
		c.lists[l] = state
	}
	c.mu.Unlock()

	switch {
	case !changed:
	case c.first.Load().stateless:
		c.conn.ListChanged(ctx, string(l))
	default:
		c.notifyInSession(ctx, "notifications/"+string(l)+"/list_changed", nil)
	}
	return state.relisted
}

// awaitRelisting holds a result until the host has the tools that were
// announced, so that they are in its very next request to the model.
func awaitRelisting(ctx context.Context, relisted <-chan struct{}) {
	select {
	case <-relisted:
		time.Sleep(absorbTime)
	case <-time.After(relistTime):
	case <-ctx.Done():
	}
}
