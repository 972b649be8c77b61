package mcpserver

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/skillgate/skillgate/internal/core/gateway"
	"github.com/skillgate/skillgate/internal/format/wire"
)

// shownArguments is how many characters of a call's arguments an approval shows.
const shownArguments = 2000

// confirm asks the user to approve a use. Where several people may hold the
// same token, one's "always" lasts only for their own connection.
func (r *request) confirm(ctx context.Context, q gateway.Question) (gateway.Answer, error) {
	anonymous := r.shared && r.user == ""
	key := r.approvalKey(q)
	r.mu.Lock()
	approved := r.approved[key]
	r.mu.Unlock()
	if approved && !q.EveryTime {
		return gateway.Once, nil
	}

	canRemember := !q.EveryTime && (!anonymous || !r.stateless)
	answer, err := r.caller.Ask(ctx, elicit, approvalForm(q, canRemember))
	switch reply := wire.View(answer); {
	case err != nil, reply.Get("action").Str == "cancel": // as a host without a terminal answers
		return gateway.No, &gateway.Refusal{Reason: fmt.Sprintf("%s needs the user's approval, and the question went unanswered. "+
			`If this client cannot show it, the user can move the tool from "ask" to "allow" in %s.`, cmp.Or(q.Skill, q.Tool), r.g.Config().Files[0])}
	case reply.Get("action").Str != "accept":
		return gateway.No, nil
	case !canRemember, !reply.Get("content.always").Bool():
		return gateway.Once, nil
	case !anonymous:
		return gateway.Always, nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.approved[key] = true
	return gateway.Once, nil
}

// approvalKey binds a connection's "always" to the definitions of the tool and its server, as a stored one is.
func (r *request) approvalKey(q gateway.Question) [sha256.Size]byte {
	server := r.g.Config().Servers[q.Server].Key()
	return sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q %s", q.Tool, q.Skill, q.Grants, server, q.Definition))
}

func approvalForm(q gateway.Question, offerAlways bool) json.RawMessage {
	fields := object{}
	if offerAlways {
		fields["always"] = object{"type": "boolean", "title": "Always allow " + cmp.Or(q.Skill, q.Tool), "default": false}
	}
	return wire.Encode(object{
		"message":         strings.TrimSpace(describeUse(q) + "\n" + q.Note()),
		"requestedSchema": object{"type": "object", "properties": fields},
	})
}

func describeUse(q gateway.Question) string {
	switch {
	case q.Skill != "":
		return fmt.Sprintf("Allow the skill %s to load?", q.Skill)
	case q.Path != "":
		return fmt.Sprintf("Allow %q to be read?", q.Path)
	}
	arguments := string(wire.Encode(q.Arguments))
	if shown := fmt.Sprintf("%.*s", shownArguments, arguments); shown != arguments {
		arguments = fmt.Sprintf("%s… (%d more bytes are not shown)", shown, len(arguments)-len(shown))
	}
	return fmt.Sprintf("Allow %s to run with these arguments?\n%s", q.Tool, arguments)
}
