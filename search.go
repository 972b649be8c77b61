package skillgate

import (
	"context"

	"github.com/skillgate/skillgate/internal/core/gateway"
	"github.com/skillgate/skillgate/internal/core/route"
)

// A Query asks for the entries that fit a text.
type Query struct {
	Text    string
	Kind    Kind // "" is both
	Limit   int  // 0 means 5
	Explain bool
}

// Results are the matches of a query, best first. There are none if nothing fits.
type Results struct {
	Matches []Match `json:"matches"`
	Unique  bool    `json:"unique"` // the query can only mean the first
	Weak    bool    `json:"weak"`   // none is likely to fit; they are only the nearest
}

// A Match is an entry and how well it fits.
type Match struct {
	Entry
	Score float64  `json:"score"`           // from 0 to 1
	Tier  string   `json:"tier,omitempty"`  // the kind of evidence: explicit, intent, keyword, description or extension
	Clear bool     `json:"clear,omitempty"` // a prompt clearly calls for it, and the others are hints
	Why   []Reason `json:"why,omitempty"`   // if an explanation was asked for
	// Shortfall says in plain words why an entry that came near was not named.
	Shortfall string `json:"shortfall,omitempty"`
}

// A Reason is one piece of evidence for a match.
type Reason struct {
	Signal string  `json:"signal"`
	Detail string  `json:"detail,omitempty"`
	Value  float64 `json:"value"`  // what was measured
	Amount float64 `json:"amount"` // what it added to the log odds
}

// String returns the reason as one line.
func (r Reason) String() string { return route.Reason(r).String() }

func matchOf(m gateway.Match) Match {
	match := Match{Entry: entryOf(m.Entry), Score: m.Score, Tier: string(m.Tier), Clear: m.Clear}
	for _, reason := range m.Why {
		match.Why = append(match.Why, Reason(reason))
	}
	return match
}

func matchesOf(found []gateway.Match) []Match {
	matches := make([]Match, len(found))
	for i, m := range found {
		matches[i] = matchOf(m)
	}
	return matches
}

// Search ranks the catalog as the model's search does.
func (g *Gateway) Search(ctx context.Context, q Query) (Results, error) {
	if err := g.readyToRank(ctx); err != nil {
		return Results{}, err
	}
	found := g.core.NewRun().Search(ctx, route.Query{Text: q.Text, Kind: route.Kind(q.Kind), Limit: q.Limit, Explain: q.Explain})
	return Results{matchesOf(found.Matches), found.Unique, found.Weak}, nil
}

// A Prompt is a user's message, to be routed.
type Prompt struct {
	Text    string
	Files   []string // that came with it
	Earlier []string // the conversation's earlier prompts, oldest first
	Explain bool
}

// An Outcome is what a prompt calls for.
type Outcome string

// The outcomes.
const (
	Activate  = Outcome(route.Activate)  // one tool clearly matches
	Recommend = Outcome(route.Recommend) // one skill clearly matches
	Hint      = Outcome(route.Hint)      // some are likely enough to be worth a line each
	None      = Outcome(route.None)
)

// A Decision is what the router makes of a prompt.
type Decision struct {
	Outcome  Outcome  `json:"outcome"`
	Matches  []Match  `json:"matches"`
	Missed   []Match  `json:"missed,omitempty"`  // the nearest of the rest, if an explanation was asked for
	Expanded []string `json:"expanded"`          // the skills that it invokes as /name or $name
	Refused  []string `json:"refused,omitempty"` // those of them that users may not invoke
}

// Route says what [Gateway.Begin] would do with a prompt. It activates nothing.
func (g *Gateway) Route(ctx context.Context, p Prompt) (Decision, error) {
	if err := g.readyToRank(ctx); err != nil {
		return Decision{}, err
	}
	run := g.core.NewRun()
	for _, earlier := range p.Earlier {
		run.Restore(run.State().After(run.Route(ctx, route.Prompt{Text: earlier})))
	}
	d := run.Route(ctx, route.Prompt{Text: p.Text, Files: p.Files, Explain: p.Explain})

	decision := Decision{Outcome: Outcome(d.Outcome), Matches: matchesOf(d.Matches), Expanded: namesOf(d.Invoked), Refused: namesOf(d.Refused)}
	for _, miss := range d.Missed {
		match := matchOf(miss.Match)
		match.Shortfall = miss.Shortfall
		decision.Missed = append(decision.Missed, match)
	}
	return decision, nil
}

func namesOf(invocations []gateway.Invocation) []string {
	names := make([]string, len(invocations))
	for i, invoked := range invocations {
		names[i] = invoked.Name
	}
	return names
}
