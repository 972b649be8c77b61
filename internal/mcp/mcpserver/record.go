package mcpserver

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/skillgate/skillgate/internal/core/gateway"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/mcp/metrics"
)

// Neither the log nor the metrics get arguments, results, URIs or the texts of
// errors, which may hold secrets.

// recordUse logs who used what and which rule decided, and counts it.
func (s *server) recordUse(e gateway.Event) {
	if strings.HasPrefix(e.User, unnamedPrefix) {
		e.User = ""
	}
	use := metrics.Use{User: e.User, Kind: e.Kind, Server: e.Server, Name: e.Name, Outcome: "ok"}
	switch {
	case e.Refused:
		use.Outcome = "refused"
		use.Name = "" // a caller can make up any number of these
	case e.Failed:
		use.Outcome = "error"
	}
	if s.metrics != nil {
		s.metrics.CountUse(use, e.Took, e.Bytes)
	}
	ctx := context.Background()
	if !s.log.Enabled(ctx, slog.LevelInfo) {
		return
	}
	attributes := []slog.Attr{
		slog.String("user", e.User), slog.String("kind", e.Kind), nameAttribute(e.Name), slog.String("server", e.Server),
		slog.String("verdict", string(e.Ruling.Verdict)), slog.String("rule", e.Ruling.Rule),
		slog.String("outcome", use.Outcome), timeAttribute(e.Took), slog.Int("bytes", e.Bytes),
	}
	if e.Ruling.File != "" {
		attributes = append(attributes, slog.String("file", e.Ruling.File), slog.Int("line", e.Ruling.Line))
	}
	s.log.LogAttrs(ctx, slog.LevelInfo, "use", attributes...)
}

// record logs and counts a request that has been answered.
func (r *request) record(ctx context.Context, started time.Time, result json.RawMessage, err error) {
	if r.metrics == nil && !r.log.Enabled(ctx, slog.LevelInfo) {
		return
	}
	took := time.Since(started)
	outcome := "ok"
	switch {
	case ctx.Err() != nil:
		outcome = "cancelled"
	case err != nil:
		outcome = fmt.Sprintf("error %d", r.wireError(err).Code)
	case wire.View(result).Get("isError").Bool():
		outcome = "tool error"
	}
	if r.metrics != nil {
		withoutCode := strings.TrimRight(outcome, " -0123456789")
		r.metrics.CountRequest(metrics.Request{Method: r.method, Outcome: withoutCode}, took)
	}
	r.log.LogAttrs(ctx, slog.LevelInfo, "request", r.logID(), slog.String("user", r.user),
		slog.String("method", r.method), nameAttribute(r.subject()), slog.String("outcome", outcome), timeAttribute(took))
}

func nameAttribute(name string) slog.Attr { return slog.String("name", fmt.Sprintf("%.200s", name)) }

func timeAttribute(took time.Duration) slog.Attr {
	return slog.Float64("ms", float64(took.Microseconds())/1000)
}
