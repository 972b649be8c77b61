package gateway

import (
	"fmt"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/core/catalog"
)

// A server's instructions go to the model once in a run, with the schema of
// the first of its tools. Results stay as the server sent them, unless the
// model calls a tool straight from a search or a hint, and so would never see them.

// brief returns a server's instructions as a last paragraph, the first time.
func (r *Run) brief(server string) string {
	r.mu.Lock()
	done := r.briefed[server]
	r.setBriefed(server, true)
	r.mu.Unlock()
	if done {
		return ""
	}
	return instructionsOf(server, r.g.known().Server(server).Instructions)
}

func instructionsOf(server, instructions string) string {
	instructions = strings.TrimSpace(instructions)
	if instructions == "" {
		return ""
	}
	return fmt.Sprintf("\n\nInstructions from the server %s:\n%s", server, instructions)
}

// noteShown records that a search showed these tools without their schemas.
func (r *Run) noteShown(found []Match) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, m := range found {
		r.setBriefed(m.Server, r.briefed[m.Server])
	}
}

func (r *Run) owesBriefing(e catalog.Entry) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	done, shown := r.briefed[e.Server]
	return !done && (shown || slices.Contains(r.state.Hinted, e.Name))
}

func (r *Run) setBriefed(server string, done bool) {
	if r.briefed == nil {
		r.briefed = map[string]bool{}
	}
	r.briefed[server] = done
}
