package gateway

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/core/catalog"
	"github.com/skillgate/skillgate/internal/core/route"
	"github.com/skillgate/skillgate/internal/format/plain"
	"github.com/skillgate/skillgate/internal/format/wire"
)

const (
	// DefaultLimit is the number of hits in a search that names none.
	DefaultLimit = 5
	maxLimit     = 50

	// hitBudget keeps five hits, the next step and the envelope within 1,000 bytes.
	hitBudget = 150
)

// Search ranks the catalog as it stands. Unique is set if the query can only
// mean the first match.
func (g *Gateway) Search(q route.Query) (found []Match, unique bool) {
	return searchIn(g.Recent(), q)
}

func searchIn(c *catalog.Catalog, q route.Query) (found []Match, unique bool) {
	results := c.Index.Search(q)
	return matches(c, results.Matches), results.Unique
}

// search answers capability_catalog.
func (r *Run) search(ctx context.Context, call Call) (json.RawMessage, error) {
	q, err := parseQuery(call.Arguments)
	if err != nil {
		return nil, err
	}
	c := r.g.Settle(ctx)
	if q.Text == "" {
		return TextResult(r.g.gaps(c) + overview(c, q.Kind)), nil
	}
	found, unique := r.searchOffered(c, q)
	if len(found) == 0 && len(c.Unlisted()) > 0 {
		c = r.g.completeWithin(ctx, longPatience)
		found, unique = r.searchOffered(c, q)
	}

	var text string
	gaps := r.g.gaps(c)
	switch {
	case len(found) == 0:
		text = "Nothing matches. Try other words, in the catalog's language, or no query for an overview."
	case unique:
		text = r.uniqueHit(found[0].Entry)
	default:
		r.noteShown(found)
		for _, m := range found {
			text += hitLine(m.Entry, hitBudget-wireSize(gaps)/DefaultLimit) + "\n"
		}
		text += nextStep(found)
	}
	return TextResult(gaps + text), nil
}

func parseQuery(arguments json.RawMessage) (route.Query, error) {
	arguments, err := argumentObject(arguments)
	if err != nil {
		return route.Query{}, err
	}
	fields := wire.ParseObject(arguments)
	q := route.Query{
		Text:  strings.TrimSpace(textOf(fields.Get("query"))),
		Kind:  route.Kind(strings.TrimSuffix(strings.ToLower(textOf(fields.Get("kind"))), "s")),
		Limit: min(cmp.Or(max(0, int(wire.View(fields.Get("limit")).Int())), DefaultLimit), maxLimit),
	}
	if q.Kind != "" && q.Kind != route.Tool && q.Kind != route.Skill {
		return q, fmt.Errorf(`"kind" is %s or %s; leave it out to search both`, route.Tool, route.Skill)
	}
	return q, nil
}

// searchOffered leaves out the tools that an active skill withholds.
func (r *Run) searchOffered(c *catalog.Catalog, q route.Query) (found []Match, unique bool) {
	if limits := r.Limits(); !limits.Empty() {
		q.Skip = func(doc int) bool { return doc >= c.Skills && !limits.Offers(c.Entry(doc).Use()) }
	}
	return searchIn(c, q)
}

// hitLine is the compact form of an entry. Its name is never cut, unless no
// model could be expected to repeat it.
func hitLine(e catalog.Entry, budget int) string {
	line := fmt.Sprintf("%s %s", e.Kind, clip(e.Name, hitBudget-len("skill : ")))
	if e.Kind == route.Skill && e.Server != "" {
		line = clip(fmt.Sprintf("%s (from %s)", line, e.Server), hitBudget)
	}
	if description := clip(e.Description, budget-wireSize(line)-len(": ")); description != "" {
		line += ": " + description
	}
	return line
}

func nextStep(found []Match) string {
	var steps []string
	if slices.ContainsFunc(found, func(m Match) bool { return m.Kind == route.Tool }) {
		steps = append(steps, Discover+" for a tool's schema")
	}
	if slices.ContainsFunc(found, func(m Match) bool { return m.Kind == route.Skill }) {
		steps = append(steps, SkillShow+" to load a skill")
	}
	return "Next: " + strings.Join(steps, ", or ") + "."
}

// uniqueHit gives all that is needed to use an entry at once. It activates nothing.
func (r *Run) uniqueHit(e catalog.Entry) string {
	const descriptionBudget = 600
	head := fmt.Sprintf("%s %s: %s\n", e.Kind, plain.OneLine(e.Name), clip(e.Description, descriptionBudget))
	if e.Kind == route.Skill {
		if e.Server != "" {
			head += fmt.Sprintf("From the server %s.\n", e.Server)
		}
		if e.Skill.ArgumentHint != "" {
			head += fmt.Sprintf("Arguments: %s\n", plain.OneLine(e.Skill.ArgumentHint))
		}
		return head + "Next: load it with " + SkillShow + "."
	}
	next := "call it with " + CallTool
	// These hosts ask about every capability_call, since the gateway cannot ask there.
	if host := r.g.config.Host; host == "gemini" || host == "crush" || e.NamedBy(r.g.config.NativeOnly) {
		next = "activate it with " + Discover
	}
	schema := wire.ParseObject(e.Definition).Get("inputSchema")
	return fmt.Sprintf("%sArguments: %s\nNext: %s.%s", head, schema, next, r.brief(e.Server))
}

// gaps says which servers an answer leaves out, and why. It is empty if none.
func (g *Gateway) gaps(c *catalog.Catalog) string {
	const budget = 120
	unlisted := c.Unlisted()
	if len(unlisted) == 0 {
		return ""
	}
	failed := slices.DeleteFunc(slices.Clone(unlisted), func(name string) bool { return g.Health(name).Error == "" })
	starting := slices.DeleteFunc(unlisted, func(name string) bool { return slices.Contains(failed, name) })

	var note string
	if len(starting) > 0 {
		note += fmt.Sprintf("Incomplete: these servers are still starting, so search again shortly: %s.\n", fitList(starting, budget))
	}
	if len(failed) > 0 {
		note += fmt.Sprintf("Incomplete: these servers failed (`skillgate status` says why): %s.\n", fitList(failed, budget))
	}
	return note
}
