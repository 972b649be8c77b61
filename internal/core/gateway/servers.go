package gateway

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/skillgate/skillgate/internal/core/catalog"
	"github.com/skillgate/skillgate/internal/servers/pool"
)

// Server returns a server whose resources, prompts and skills this run may read.
func (r *Run) Server(name string, caller Caller) (*pool.Server, error) {
	s := r.g.known()
	if err := r.judge(caller).server(name); err != nil {
		return nil, err
	}
	server := s.Pool.Get(name)
	switch {
	case server == nil:
		return nil, fmt.Errorf("no server is named %q", name)
	case s.Server(name).Closed:
		return nil, denied(catalog.ServerUse(name), s.Config.DefaultRuling(), ownRules)
	}
	return server, nil
}

// Request asks a server for anything but a tool call, which [Run.Call] makes.
func (r *Run) Request(ctx context.Context, name, method string, params json.RawMessage, caller Caller) (result json.RawMessage, err error) {
	began := time.Now()
	server, err := r.Server(name, caller)
	if err == nil {
		result, err = server.Request(ctx, method, params, caller.towards(name))
	}
	r.g.report(Event{Kind: ContentEvent, Name: method, Server: name, Bytes: len(result)}, began, err)
	return result, err
}

// Offers returns a test of whether this run may be shown an entry. It reads the rules once.
func (r *Run) Offers(caller Caller) func(catalog.Entry) bool { return r.judge(caller).offers }
