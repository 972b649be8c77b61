package upstream

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/skillgate/skillgate/internal/format/wire"
)

// receive handles one message from the server. Where the link can tell which
// call it belongs to, that is origin.
func (s *session) receive(data []byte, origin *call) {
	m, err := wire.Parse(bytes.TrimPrefix(data, []byte("\ufeff")))
	switch {
	case err != nil && !errors.Is(err, wire.ErrNotRPC) && m.Method == "" && (m.Result != nil || m.Error != nil) && m.ID != nil:
		s.settle(callID(m.ID), nil, fmt.Errorf("its reply is %w", err))
	case err != nil:
		if len(data) > 0 {
			s.server.log(slog.LevelInfo, "skipped output that is not JSON-RPC", data)
		}
	case m.Method == "" && m.Error != nil:
		if wire.IsNull(m.ID) && origin != nil {
			s.settle(origin.id, nil, m.Error)
		}
		s.settle(callID(m.ID), nil, m.Error)
	case m.Method == "":
		s.settle(callID(m.ID), m.Result, nil)
	case m.ID == nil:
		s.notified(m, origin)
	default:
		s.asked(m, origin)
	}
}

// callID reads an id or progress token of ours, which some servers echo as a string.
func callID(raw json.RawMessage) int64 { return wire.View(raw).Int() }

func (s *session) notified(m wire.Message, origin *call) {
	params := wire.ParseObject(m.Params)
	switch {
	case m.Method == "notifications/progress":
		s.progressed(m, params)
	case m.Method == "notifications/cancelled":
		s.closeQuestion(params.Get("requestId"))
	case m.Method == "notifications/subscriptions/acknowledged":
		s.acknowledged(callID(wire.ParseObject(params.Get("_meta")).Get(wire.MetaSubscription)))
	case strings.HasSuffix(m.Method, "/list_changed"):
		s.relist()
	case m.Method == "notifications/resources/updated":
		m.Params = withoutMeta(params, wire.MetaSubscription).JSON()
		s.server.options.Host().notify(s.ctx, m)
	default:
		s.mu.Lock()
		owners, _ := s.owners(origin)
		toCaller := len(owners) > 0 && owners[0].caller.Notify != nil
		if toCaller {
			owners[0].note(m)
		}
		s.mu.Unlock()
		if !toCaller {
			s.server.options.Host().notify(s.ctx, m)
		}
	}
}

func (s *session) progressed(m wire.Message, params wire.Object) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c := s.calls[callID(params.Get("progressToken"))]; c != nil && c.token != nil {
		params.Set("progressToken", c.token)
		m.Params = params.JSON()
		c.heard = time.Now()
		c.note(m)
	}
}
