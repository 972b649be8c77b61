package upstream

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/testenv"
)

func TestHeadersAreSentAndNeverShown(t *testing.T) {
	for _, transport := range []string{config.HTTP, config.SSE} {
		def, _ := dialect{transport, wire.Handshake}.fake(t, "-header", "Authorization: Bearer right-key")
		def.Headers = map[string]string{"authorization": "Bearer right-key"}
		mustCall(t, open(t, def, Options{}), "echo", "{}", Caller{})

		def.Headers = map[string]string{"authorization": "Bearer wrong-key"}
		_, err := open(t, def, Options{}).List(t.Context())
		wantError(t, err, "HTTP 401", "Bearer [redacted]")
	}
}

func TestStatelessRequestsAreMirroredInHeaders(t *testing.T) {
	def, _ := dialect{config.HTTP, wire.Stateless}.fake(t)
	header := gjson.Get(mustCall(t, open(t, def, Options{}), "inspect", `{"region":"é"}`, Caller{}), "header")
	for name, want := range map[string]string{"Mcp-Protocol-Version": wire.Stateless, "Mcp-Name": "inspect", "Mcp-Param-Region": "=?base64?w6k=?="} {
		if got := header.Get(name + ".0").Str; got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
}

func TestVariantsOfStreamableHTTP(t *testing.T) {
	for _, c := range []struct {
		revision, fault string
		stateless       bool
	}{
		{wire.Handshake, "json-replies", false},
		{wire.Handshake, "broken-streams", false},
		{wire.Handshake, "no-sessions", false},
		{wire.Handshake, "no-sessions,mute-at-unknown", false},
		{"all", "", false},
		{"all", "no-sessions", true},
	} {
		def, journal := dialect{config.HTTP, c.revision}.fake(t, "-fault", c.fault)
		got := gjson.Get(mustCall(t, open(t, def, Options{}), "inspect", "{}", Caller{}), "stateless").Bool()
		if calls := journal.Lines("tools/call"); got != c.stateless || len(calls) != 1 {
			t.Errorf("%+v: stateless is %v after %q", c, got, calls)
		}
	}
}

func TestAnSSEServerNeedsNoType(t *testing.T) {
	def, _ := dialect{config.SSE, "2024-11-05"}.fake(t)
	def.Type = config.HTTP
	mustCall(t, open(t, def, Options{}), "echo", "{}", Caller{})
}

func TestClosingEndsTheHTTPSession(t *testing.T) {
	def, journal := dialect{config.HTTP, wire.Handshake}.fake(t)
	s := open(t, def, Options{})
	mustList(t, s)
	_ = s.Close()
	testenv.Eventually(t, "the session is deleted", func() bool { return journal.Lines("deleted") != nil })
}

func TestWrongAddressesAreExplainedAndGetNoCredentials(t *testing.T) {
	var strays atomic.Int32
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { strays.Add(1) }))
	defer elsewhere.Close()
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/page":
			fmt.Fprint(w, "<html>Welcome</html>")
		case "/moved":
			http.Redirect(w, r, elsewhere.URL, http.StatusTemporaryRedirect)
		case "/sse":
			w.Header().Set("Content-Type", eventStreamType)
			fmt.Fprintf(w, "event: endpoint\ndata: %s\n\n", elsewhere.URL)
		default:
			http.NotFound(w, r)
		}
	}))
	defer site.Close()
	for _, c := range []struct{ transport, path, want string }{
		{config.HTTP, "/page", "text/html"},
		{config.HTTP, "/missing", "HTTP 404"},
		{config.HTTP, "/moved", "redirects to " + elsewhere.URL},
		{config.SSE, "/sse", "endpoint outside"},
	} {
		_, err := open(t, config.Server{Type: c.transport, URL: site.URL + c.path}, Options{}).List(t.Context())
		wantError(t, err, c.want)
	}
	if strays.Load() > 0 {
		t.Error("a request went to another origin")
	}
}

func TestEachServerKeepsItsCookies(t *testing.T) {
	for _, transport := range []string{config.HTTP, config.SSE} {
		def, _ := dialect{transport, wire.Handshake}.fake(t, "-fault", "sticky")
		cookie := func(s *Server) string {
			return gjson.Get(mustCall(t, s, "inspect", "{}", Caller{}), "header.Cookie.0").Str
		}
		first, second := open(t, def, Options{}), open(t, def, Options{})
		kept := cookie(first)
		first.running().end(errStopped)
		if kept == "" || cookie(first) != kept || cookie(second) == kept {
			t.Errorf("%s: %q became %q, and the other server has %q", transport, kept, cookie(first), cookie(second))
		}
	}
}

func readEvents(text string, slowly bool) (events []string, stream eventStream) {
	body := iotest.DataErrReader(strings.NewReader(text))
	if slowly {
		body = iotest.OneByteReader(body)
	}
	_ = stream.read(body, func(name string, data []byte) { events = append(events, name+"|"+string(data)) })
	return events, stream
}

func TestEventStream(t *testing.T) {
	got, stream := readEvents(": comment\r\nid: 1\r\ndata:\r\n\r\nevent: a\ndata:x\ndata:  y\nretry: 5\n\nid: 2\ndata: last", false)
	if diff := cmp.Diff([]string{"a|x\n y", "|last"}, got); diff != "" || stream.retry.Milliseconds() != 5 {
		t.Error(diff, stream)
	}
}

func FuzzEventStream(f *testing.F) {
	f.Add("event: a\r\ndata: x\ndata\n\nid: 1\nretry: 1\n")
	f.Fuzz(func(t *testing.T, text string) {
		whole, _ := readEvents(text, false)
		pieces, _ := readEvents(text, true)
		if diff := cmp.Diff(whole, pieces); diff != "" {
			t.Fatal(diff)
		}
	})
}
