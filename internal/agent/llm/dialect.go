package llm

import (
	"net/http"
	"reflect"
	"slices"

	"github.com/skillgate/skillgate/internal/format/wire"
)

// A dialect is how one model's server wants its requests. Servers that share an
// API contradict each other and announce nothing, so it is learnt from refusals.
type dialect struct {
	// sendsStale says to send reasoning back although what came before it has
	// changed. Some servers insist on that, and others find its signature broken.
	sendsStale bool
	// reasoningOff is for a model that takes tools only so.
	reasoningOff bool
	// replyAfterResults is for a server that lets only the model speak after a tool.
	replyAfterResults bool
	// refused are extra fields that the server sends but does not take back.
	refused []string
}

func (d dialect) equal(other dialect) bool { return reflect.DeepEqual(d, other) }

// alternatives returns the dialects in which a refused request might succeed, the likeliest first.
func (d dialect) alternatives(r Request, refusal statusError) []dialect {
	if refusal.status != http.StatusBadRequest && refusal.status != http.StatusUnprocessableEntity {
		return nil
	}
	var others []dialect
	try := func(change func(*dialect)) {
		other := d
		change(&other)
		others = append(others, other)
	}
	if !d.reasoningOff && refusal.names("reasoning_effort") {
		try(func(other *dialect) { other.reasoningOff = true })
	}
	if !d.replyAfterResults && refusal.says("after role 'tool'", "roles must alternate") {
		try(func(other *dialect) { other.replyAfterResults = true })
	}
	if named := namedFields(d.fit(r), refusal); len(named) > 0 {
		try(func(other *dialect) { other.refused = slices.Concat(d.refused, named) })
	}
	hasStale := slices.ContainsFunc(r.Messages, func(m Message) bool { return m.Stale && (m.Signed != nil || m.Extra != nil) })
	if hasStale && refusal.says("signature", "thinking") {
		try(func(other *dialect) { other.sendsStale = !d.sendsStale })
	}
	return others
}

// namedFields returns the extra fields of a request that its refusal names.
func namedFields(r Request, refusal statusError) []string {
	var names []string
	for _, m := range r.Messages {
		fields := slices.Clone(m.Extra)
		for _, call := range m.Calls {
			fields = append(fields, call.Extra...)
		}
		for _, field := range fields {
			if !slices.Contains(names, field.Key) && refusal.names(field.Key) {
				names = append(names, field.Key)
			}
		}
	}
	return names
}

// fit returns the request without the reasoning that the server does not want back.
func (d dialect) fit(r Request) Request {
	wanted := func(fields wire.Object) wire.Object {
		fields = slices.Clone(fields)
		fields.Delete(d.refused...)
		return fields
	}
	r.Messages = slices.Clone(r.Messages)
	for i := range r.Messages {
		m := &r.Messages[i]
		if m.Stale && !d.sendsStale {
			m.Signed = nil
			m.Extra = nil
		}
		m.Extra = wanted(m.Extra)
		m.Calls = slices.Clone(m.Calls)
		for j, call := range m.Calls {
			m.Calls[j].Extra = wanted(call.Extra)
		}
	}
	return r
}
