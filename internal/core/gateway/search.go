package gateway

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/core/catalog"
	"github.com/skillgate/skillgate/internal/core/live"
	"github.com/skillgate/skillgate/internal/core/results"
	"github.com/skillgate/skillgate/internal/core/route"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/servers/pool"
)

const (
	// DefaultLimit is the number of hits in a search that names none.
	DefaultLimit = 5
	maxLimit     = 50

	// hitsBudget keeps five hits, the next step and the envelope within 1,500 bytes.
	hitsBudget = 1220

	nothingFits     = "Nothing fits. Try other words, in the catalog's language, or do without."
	nothingFitsWell = "Nothing fits well. The nearest:"
	nearestShown    = 2
)

// A Match is a catalog entry and how well it answers a query or a prompt.
type Match struct {
	catalog.Entry
	route.Match
}

// Results are the matches of a query, best first.
type Results struct {
	Matches []Match
	Unique  bool // the query can only mean the first
	Weak    bool // none is likely to fit

	wording route.Wording
}

// Search ranks the catalog as it stands, less what the run may not use.
func (r *Run) Search(ctx context.Context, q route.Query) Results {
	answer := r.searchIn(r.g.Snapshot(ctx, live.Ranked), r.judge(Caller{}), q)
	if q.Text != "" {
		r.noteSearch(q.Text, answer)
	}
	return answer
}

func (r *Run) searchIn(s *live.Snapshot, j judge, q route.Query) Results {
	if q.Text == results.Name && r.keepsAside() {
		return Results{Matches: []Match{{Entry: resultReader()}}, Unique: true}
	}
	offered := offeredEntries{snapshot: s, judge: j}
	q.Skip = offered.skip
	q.Past = r.g.past()
	found := s.Index.Search(q)
	return Results{offered.matches(found.Matches), found.Unique, found.Weak, found.Wording}
}

// offeredEntries answers the router's question of which entries to skip, and
// keeps those that it has read for that.
type offeredEntries struct {
	snapshot *live.Snapshot
	judge    judge
	read     map[int]catalog.Entry
}

func (o *offeredEntries) entry(doc int) catalog.Entry {
	e, ok := o.read[doc]
	if !ok {
		e = o.snapshot.Entry(doc)
		if o.read == nil {
			o.read = map[int]catalog.Entry{}
		}
		o.read[doc] = e
	}
	return e
}

func (o *offeredEntries) skip(doc int) bool { return !o.judge.offers(o.entry(doc)) }

func (o *offeredEntries) matches(ranked []route.Match) []Match {
	found := make([]Match, len(ranked))
	for i, m := range ranked {
		found[i] = Match{o.entry(m.Doc), m}
	}
	return found
}

// search answers capability_catalog.
func (r *Run) search(ctx context.Context, call Call, caller Caller) (json.RawMessage, error) {
	queries, err := parseQueries(call.Arguments)
	if err != nil {
		return nil, err
	}
	need := live.Settled
	need.Ranking = true
	s := r.g.Snapshot(ctx, need)
	j := r.judge(caller)
	if queries[0].Text == "" {
		return TextResult(gaps(s) + r.g.overview(s, queries[0].Kind)), nil
	}

	answers := make([]Results, len(queries))
	for i, q := range queries {
		answers[i] = r.searchIn(s, j, q)
		if len(answers[i].Matches) == 0 && len(s.Unlisted()) > 0 {
			s = r.g.Snapshot(ctx, live.Need{List: live.Unlisted, Patience: pool.Long})
			answers[i] = r.searchIn(s, j, q)
		}
		r.noteSearch(q.Text, answers[i])
		if len(answers[i].Matches) == 0 {
			r.g.Snapshot(ctx, live.Need{List: live.Provisional}) // for the next search
		}
	}

	note := gaps(s)
	if len(queries) == 1 && answers[0].Unique {
		return TextResult(note + r.uniqueHit(answers[0].Matches[0].Entry)), nil
	}
	return TextResult(note + r.hitLists(queries, answers, (hitsBudget-wireSize(note))/DefaultLimit)), nil
}

// hitLists words the answers. An entry that two queries find is described once.
func (r *Run) hitLists(queries []route.Query, answers []Results, lineBudget int) string {
	var lines []string
	var shown []Match
	for i, answer := range answers {
		if len(queries) > 1 {
			lines = append(lines, "# "+clip(queries[i].Text, 80))
		}
		found := answer.Matches
		switch {
		case len(found) == 0:
			lines = append(lines, nothingFits)
		case answer.Unique:
			found = found[:1]
		case answer.Weak && queries[i].Limit <= DefaultLimit:
			lines = append(lines, nothingFitsWell)
			found = found[:min(len(found), nearestShown)]
		}
		for _, m := range found {
			if slices.ContainsFunc(shown, func(earlier Match) bool { return earlier.Kind == m.Kind && earlier.Name == m.Name }) {
				lines = append(lines, hitName(m.Entry)+", as above")
				continue
			}
			lines = append(lines, hitLine(m.Entry, lineBudget))
			shown = append(shown, m)
		}
	}
	if len(shown) > 0 {
		r.noteShown(shown)
		lines = append(lines, r.nextStep(shown))
	}
	return strings.Join(lines, "\n")
}

// parseQueries returns at least one query, which has no text if an overview is wanted.
func parseQueries(arguments json.RawMessage) ([]route.Query, error) {
	arguments, err := argumentObject(arguments)
	if err != nil {
		return nil, err
	}
	fields := wire.ParseObject(arguments)
	q := route.Query{
		Kind:  route.Kind(strings.TrimSuffix(strings.ToLower(textOf(fields.Get("kind"))), "s")),
		Limit: min(cmp.Or(max(0, int(wire.View(fields.Get("limit")).Int())), DefaultLimit), maxLimit),
	}
	if q.Kind != "" && q.Kind != route.Tool && q.Kind != route.Skill {
		return nil, fmt.Errorf(`"kind" is %s or %s; leave it out to search both`, route.Tool, route.Skill)
	}
	texts, err := oneOrSeveral(fields, "query", "queries")
	queries := slices.Repeat([]route.Query{q}, max(1, len(texts)))
	for i, text := range texts {
		queries[i].Text = strings.TrimSpace(text)
	}
	return queries, err
}

// overview answers a search without a query.
func (g *Gateway) overview(s *live.Snapshot, kind route.Kind) string {
	names := contents{mostUsed: g.mostUsed}
	if kind != route.Skill {
		names.servers = serversOf(s)
	}
	if kind != route.Tool {
		names.skills = g.modelSkills(s)
	}
	const leastBudget = 2000
	servers, skills := names.fit(max(leastBudget, s.Config.GuideBytes))
	text := cmp.Or(strings.TrimSpace(servers+skills.String()), "The catalog has nothing of that kind.")
	return text + "\nSearch with a query for details."
}

// gaps says which servers an answer leaves out, and why. It is empty if none.
func gaps(s *live.Snapshot) string {
	const budget = 120
	var starting, failed []string
	for _, name := range s.Unlisted() {
		if s.Pool.Get(name).Health().Error == "" {
			starting = append(starting, name)
		} else {
			failed = append(failed, name)
		}
	}

	var note string
	if len(starting) > 0 {
		note += fmt.Sprintf("Incomplete: these servers are still starting, so search again shortly: %s.\n", fitList(starting, budget))
	}
	if len(failed) > 0 {
		note += fmt.Sprintf("Incomplete: these servers failed (`skillgate status` says why): %s.\n", fitList(failed, budget))
	}
	return note
}
