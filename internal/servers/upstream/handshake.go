package upstream

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/format/wire"
)

// optionalWait bounds an exchange that the session can do without.
const optionalWait = 2 * time.Second

// A greeting is a server's answer to initialize or server/discover.
type greeting struct {
	title, instructions string
	capabilities        json.RawMessage
}

// offers returns the server's capability at this path.
func (s *session) offers(path string) gjson.Result {
	return wire.View(s.greeting.Load().capabilities).Get(path)
}

// declared returns the client capabilities for a session that c opens.
func declared(host, c Caller) json.RawMessage {
	all := wire.ParseObject(host.Capabilities)
	for _, capability := range wire.ParseObject(c.Capabilities) {
		// Roots hold for the whole session, so no one of several clients sets them.
		if all.Get(capability.Key) == nil && (capability.Key != "roots" || c.ID == "") {
			all.Set(capability.Key, capability.Value)
		}
	}
	return all.JSON()
}

func (s *session) clientInfo() json.RawMessage {
	return wire.Object{
		{Key: "name", Value: wire.Quote("skillgate")},
		{Key: "version", Value: wire.Quote(cmp.Or(s.server.options.Version, "dev"))},
	}.JSON()
}

// start opens the link and agrees on a revision.
func (s *session) start() error {
	ctx, cancel := context.WithTimeout(s.ctx, s.server.def.StartTimeout)
	defer cancel()
	err := s.connect(ctx, s.server.def.Type)
	if s.server.def.Type == config.HTTP && mayBeSSE(err) {
		s.link.close()
		if sseErr := s.connect(ctx, config.SSE); sseErr == nil || needsLogin(sseErr) {
			err = sseErr
		}
	}
	switch {
	case err == nil:
		return nil
	case s.ctx.Err() != nil:
		return context.Cause(s.ctx)
	case ctx.Err() != nil:
		err = fmt.Errorf(`timed out: did not start within %v (its "startTimeout")`, s.server.def.StartTimeout)
	default:
		err = fmt.Errorf("cannot start: %w", err)
	}
	if s.link != nil {
		err = s.link.explain(err)
	}
	return err
}

func (s *session) connect(ctx context.Context, transport string) (err error) {
	switch transport {
	case config.HTTP:
		return s.connectHTTP(ctx)
	case config.SSE:
		err = dialSSE(ctx, s)
	default:
		err = startProcess(s)
	}
	if err != nil {
		return err
	}
	return s.negotiate(ctx)
}

// negotiate tries initialize before server/discover. Older servers may hang or
// die at a method that they do not know, whereas a server of the stateless
// revision alone must refuse initialize at once. So no start waits on a probe.
func (s *session) negotiate(ctx context.Context) error {
	err := s.initialize(ctx)
	refusal, refused := errors.AsType[*wire.Error](err)
	if !refused && !mayBeSSE(err) {
		return err
	}
	if probeErr := s.discover(ctx); probeErr == nil || refused && refusal.Code == wire.CodeUnsupportedVersion {
		return probeErr
	}
	return err
}

func (s *session) initialize(ctx context.Context) error {
	result, err := s.call(ctx, "initialize", wire.Object{
		{Key: "protocolVersion", Value: wire.Quote(wire.Handshake)},
		{Key: "capabilities", Value: s.capabilities},
		{Key: "clientInfo", Value: s.clientInfo()},
	}, nil)
	if err != nil {
		return err
	}
	fields := wire.ParseObject(result)
	s.revision.Store(min(cmp.Or(wire.Text(fields.Get("protocolVersion")), wire.Handshake), wire.Handshake))
	s.greet(fields, fields.Get("serverInfo"))
	return s.link.send(ctx, wire.Message{Method: "notifications/initialized"}, nil)
}

// discover moves the session to the stateless revision, if the server has it.
func (s *session) discover(ctx context.Context) error {
	before := s.agreedRevision()
	s.revision.Store(wire.Stateless)
	result, err := s.call(ctx, "server/discover", nil, nil)
	fields := wire.ParseObject(result)
	supported := fields.Get("supportedVersions")
	if refusal, ok := errors.AsType[*wire.Error](err); ok && refusal.Code == wire.CodeUnsupportedVersion {
		supported = wire.ParseObject(refusal.Data).Get("supported")
		err = nil
	}
	ours := func(revision json.RawMessage) bool { return wire.Text(revision) == wire.Stateless }
	if err == nil && (result == nil || !slices.ContainsFunc(wire.ParseArray(supported), ours)) {
		err = fmt.Errorf("it speaks only the protocol revisions %s", supported)
	}
	if err != nil {
		s.revision.Store(before)
		return err
	}
	s.greet(fields, wire.ParseObject(fields.Get("_meta")).Get(wire.MetaServerInfo))
	return nil
}

func (s *session) greet(fields wire.Object, serverInfo json.RawMessage) {
	info := wire.ParseObject(serverInfo)
	s.greeting.Store(&greeting{
		title:        cmp.Or(wire.Text(info.Get("title")), wire.Text(info.Get("name"))),
		instructions: wire.Text(fields.Get("instructions")),
		capabilities: fields.Get("capabilities"),
	})
}
