package metrics

import (
	"fmt"
	"maps"
	"runtime"
	runtimemetrics "runtime/metrics"
	"slices"
	"strconv"
	"strings"

	"github.com/skillgate/skillgate/internal/platform/version"
)

// ContentType is that of [Registry.Text].
const ContentType = "text/plain; version=0.0.4; charset=utf-8"

// A View says whose figures a reader gets, and adds those of this moment.
type View struct {
	// Sees reports whether the reader may know of a user and of what they used.
	Sees func(user string) bool

	Sessions, Waiting int
}

// Text returns the figures. People and names are in separate families, so that
// the series number their sum and not their product.
func (r *Registry) Text(v View) string {
	r.mu.Lock()
	requests := maps.Clone(r.requests)
	uses := maps.Clone(r.uses)
	refusals := maps.Clone(r.refusals)
	r.mu.Unlock()

	p := page{escaper: strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)}
	p.requests(requests)
	p.uses(uses, v.Sees)
	p.family("skillgate_http_refusals_total", "counter", "HTTP requests turned away for their token, their origin or a limit.")
	for _, status := range slices.Sorted(maps.Keys(refusals)) {
		p.sample("", p.labels("status", strconv.Itoa(status)), refusals[status])
	}
	p.gauge("skillgate_sessions", "Open sessions.", v.Sessions)
	p.gauge("skillgate_waiting_calls", "Calls that wait for their client to come back with an answer.", v.Waiting)
	p.family("skillgate_build_info", "gauge", "The running version.")
	p.sample("", p.labels("version", version.String()), 1)
	p.gauge("process_start_time_seconds", "When the server started, in Unix time.", r.started.Unix())
	p.gauge("go_goroutines", "Goroutines that exist.", runtime.NumGoroutine())
	heap := []runtimemetrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	runtimemetrics.Read(heap)
	p.gauge("go_memstats_heap_alloc_bytes", "Bytes of objects on the heap.", heap[0].Value.Uint64())
	return p.text.String()
}

type page struct {
	text    strings.Builder
	name    string // of the family that is being written
	escaper *strings.Replacer
}

func (p *page) requests(requests map[Request]histogram) {
	byLabels := map[string]histogram{}
	for request, h := range requests {
		byLabels[p.labels("method", request.Method, "outcome", request.Outcome)] = h
	}
	p.family("skillgate_request_duration_seconds", "histogram", "How long MCP requests took.")
	for _, labels := range slices.Sorted(maps.Keys(byLabels)) {
		h := byLabels[labels]
		for i, bound := range bounds {
			p.sample("_bucket", labels+","+p.labels("le", fmt.Sprint(bound)), h.within[i])
		}
		p.sample("_bucket", labels+`,le="+Inf"`, h.count)
		p.sample("_sum", labels, h.seconds)
		p.sample("_count", labels, h.count)
	}
}

func (p *page) uses(uses map[Use]totals, sees func(user string) bool) {
	byName := map[string]totals{}
	byUser := map[string]totals{}
	for use, t := range uses {
		if sees(use.User) {
			name := p.labels("kind", use.Kind, "server", use.Server, "name", use.Name, "outcome", use.Outcome)
			byName[name] = byName[name].plus(t)
			user := p.labels("user", use.User, "outcome", use.Outcome)
			byUser[user] = byUser[user].plus(t)
		}
	}
	count := func(t totals) any { return t.count }
	p.counter("skillgate_calls_total", "Uses of each tool, skill, prompt and server's resources.", byName, count)
	p.counter("skillgate_call_seconds_total", "The time that they took.", byName, func(t totals) any { return t.seconds })
	p.counter("skillgate_result_bytes_total", "The size of their results.", byName, func(t totals) any { return t.bytes })
	p.counter("skillgate_user_calls_total", "Uses by the holders of each token's name.", byUser, count)
}

func (p *page) counter(name, help string, byLabels map[string]totals, value func(totals) any) {
	p.family(name, "counter", help)
	for _, labels := range slices.Sorted(maps.Keys(byLabels)) {
		p.sample("", labels, value(byLabels[labels]))
	}
}

func (p *page) gauge(name, help string, value any) {
	p.family(name, "gauge", help)
	fmt.Fprintln(&p.text, name, value)
}

func (p *page) family(name, kind, help string) {
	p.name = name
	fmt.Fprintf(&p.text, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, kind)
}

func (p *page) sample(suffix, labels string, value any) {
	fmt.Fprintf(&p.text, "%s%s{%s} %v\n", p.name, suffix, labels, value)
}

// labels takes names and values in turn.
func (p *page) labels(pairs ...string) string {
	var parts []string
	for pair := range slices.Chunk(pairs, 2) {
		parts = append(parts, pair[0]+`="`+p.escaper.Replace(strings.ToValidUTF8(pair[1], "?"))+`"`)
	}
	return strings.Join(parts, ",")
}
