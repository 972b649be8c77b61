package upstream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/servers/oauth"
)

// An sse is the link to a server on the HTTP transport of 2024: one event
// stream brings everything, and names the address to post to.
type sse struct {
	remote
	endpoint string
}

func dialSSE(ctx context.Context, s *session) error {
	l := &sse{remote: newRemote(s)}
	s.link = l
	streamCtx, hangUp := context.WithCancel(s.ctx)
	defer context.AfterFunc(ctx, hangUp)()
	response, err := l.do(streamCtx, http.MethodGet, s.server.def.URL, http.Header{"Accept": {eventStreamType}}, nil)
	if err != nil {
		return err
	}
	if !isEventStream(response) {
		_ = response.Body.Close()
		return errNoStream
	}
	announced := make(chan struct{})
	go l.read(response, announced)
	return s.await(ctx, announced)
}

func (l *sse) read(response *http.Response, announced chan struct{}) {
	defer response.Body.Close()
	err := new(eventStream).read(response.Body, func(name string, data []byte) {
		if isMessage(name) {
			l.session.receive(data, nil)
		} else if name == "endpoint" && !isClosed(announced) {
			base := response.Request.URL
			endpoint, err := base.Parse(string(data))
			if err != nil || !trusted(base, endpoint) {
				l.session.end(fmt.Errorf("names an endpoint outside %s, which is not given its credentials", oauth.Origin(base)))
				return
			}
			l.endpoint = endpoint.String()
			close(announced)
		}
	})
	l.session.end(fmt.Errorf("its event stream ended: %w", cmp.Or(err, io.EOF)))
}

func (l *sse) send(ctx context.Context, m wire.Message, c *call) error {
	if c == nil {
		return l.post(ctx, m)
	}
	go func() {
		// The reply can overtake the end of the post, which should still finish.
		ctx, cancel := context.WithTimeout(l.session.ctx, l.session.server.def.Timeout)
		defer cancel()
		switch err := l.post(ctx, m); {
		case errors.Is(err, oauth.ErrLoginChanged):
			// Only this call may be sent again: the others lose their replies with the stream.
			l.session.endSparing(c, err)
		case err != nil && l.session.ctx.Err() == nil:
			l.session.settle(c.id, nil, err)
		}
	}()
	return nil
}

func (l *sse) post(ctx context.Context, m wire.Message) error {
	response, err := l.do(ctx, http.MethodPost, l.endpoint, nil, m.Append(nil))
	if err != nil {
		return err
	}
	_, _ = io.CopyN(io.Discard, response.Body, 1<<10) // a body left unread costs the connection
	return response.Body.Close()
}

func (l *sse) close() { l.pool.CloseIdleConnections() }
