package usage

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/skillgate/skillgate/internal/format/plain"
)

// An Offer is a tool or skill that could have been used.
type Offer struct {
	Kind, Name, Server string
	AlwaysOn           bool
	Builtin            bool // the user never chose it, so it is not missed
}

// A Report sets what was used in a period against what is on offer.
type Report struct {
	Days       int      `json:"days"`
	ActiveDays int      `json:"active_days"`
	Used       []Use    `json:"used"`
	Unused     []string `json:"unused"`
	DeadEnds   []string `json:"dead_ends"`
	Hints      Hints    `json:"hints"`
	Saved      Saving   `json:"saved"`
	Advice     []Advice `json:"advice"`

	// UnusedGroups are the unused by server, and under "" the user's own skills.
	UnusedGroups map[string]Group `json:"-"`
}

// A Use sums up one tool or skill.
type Use struct {
	Kind         string    `json:"kind"`
	Name         string    `json:"name"`
	Uses         int       `json:"uses"`
	Errors       int       `json:"errors"`
	LastUsed     time.Time `json:"last_used"`
	Milliseconds int64     `json:"total_ms"`
	Bytes        int64     `json:"total_bytes"`
	Largest      int64     `json:"largest_bytes"`
}

// Hints counts the prompts that got a hint, and those after which the model took one.
type Hints struct {
	Shown int `json:"shown"`
	Taken int `json:"taken"`
}

// A Saving is in bytes that did not enter the model's context.
type Saving struct {
	Conversations int   `json:"conversations"`
	AtRest        int64 `json:"at_rest"`
	Results       int64 `json:"results"`
	Lookups       int64 `json:"lookups"` // negative
	Total         int64 `json:"total"`
}

// A Group is what one server offers.
type Group struct {
	Unused  []string
	Offered int
}

// Advice is something to do, and why.
type Advice struct {
	Why string `json:"why"`
	Do  string `json:"do"`
}

// Report sums the period up. An offer may be given more than once.
func (p Period) Report(offers []Offer) Report {
	r := Report{
		Days: p.Days, ActiveDays: p.ActiveDays,
		Used: []Use{}, Unused: []string{}, DeadEnds: []string{}, Advice: []Advice{}, UnusedGroups: map[string]Group{},
	}
	used := map[key]bool{}
	for _, t := range p.Tallies {
		used[key{t.Kind, t.Name}] = true
		r.count(t)
	}

	offered := map[key]Offer{}
	for _, offer := range offers {
		k := key{offer.Kind, offer.Name}
		if _, seen := offered[k]; seen {
			continue
		}
		offered[k] = offer
		if offer.Builtin {
			continue
		}
		group := r.UnusedGroups[offer.Server]
		group.Offered++
		if !used[k] {
			group.Unused = append(group.Unused, offer.Name)
			r.Unused = append(r.Unused, offer.Name)
		}
		r.UnusedGroups[offer.Server] = group
	}
	for _, kind := range [][]Advice{r.serversToSwitchOff(used), r.toolsToMend(offered), r.toolsToKeepOn(offered), triggersToAdd(p.Tallies, offered)} {
		r.Advice = append(r.Advice, kind[:min(len(kind), mostAdvice)]...)
	}
	return r
}

func (r *Report) count(t Tally) {
	switch t.Kind {
	case Tool, Skill:
		r.Used = append(r.Used, Use{t.Kind, t.Name, t.Uses, t.Errors, time.Unix(t.Last, 0), t.Took.Milliseconds(), t.Bytes, t.Largest})
	case DeadEnd:
		r.DeadEnds = append(r.DeadEnds, t.Name)
	case Hint:
		r.Hints = Hints{Shown: t.Uses, Taken: min(t.Taken, t.Uses)}
	case Context:
		r.Saved.Total += t.Bytes
		switch t.Name {
		case AtRest:
			r.Saved.Conversations, r.Saved.AtRest = t.Uses, t.Bytes
		case Results:
			r.Saved.Results = t.Bytes
		case Lookups:
			r.Saved.Lookups = t.Bytes
		}
	}
}

// mostAdvice is how many pieces of each kind are given.
const mostAdvice = 3

func (r *Report) serversToSwitchOff(used map[key]bool) []Advice {
	var advice []Advice
	for _, server := range slices.Sorted(maps.Keys(r.UnusedGroups)) {
		group := r.UnusedGroups[server]
		if server != "" && len(r.Used) > 0 && len(group.Unused) == group.Offered && !used[key{Content, server}] {
			advice = append(advice, Advice{
				Why: fmt.Sprintf("Nothing of %s was used in %s of work. Switch it off:", server, plain.Count(r.ActiveDays, "day")),
				Do:  "skillgate mcp disable " + asWord(server),
			})
		}
	}
	return advice
}

// asWord quotes a name for a shell, if it needs that.
func asWord(name string) string {
	if plain.SafeName(name) == name {
		return name
	}
	return "'" + strings.ReplaceAll(name, "'", `'\''`) + "'"
}

func (u Use) mostlyFails() bool { return u.Errors >= 3 && 2*u.Errors > u.Uses }

func (r *Report) toolsToMend(offered map[key]Offer) []Advice {
	var advice []Advice
	for _, use := range r.Used {
		if offered[key{use.Kind, use.Name}].Server != "" && use.mostlyFails() {
			advice = append(advice, Advice{
				Why: fmt.Sprintf("%s failed %d times of %d. Check its server:", use.Name, use.Errors, use.Uses),
				Do:  "skillgate status --check",
			})
		}
	}
	return advice
}

// toolsToKeepOn names those that are called so often that looking them up costs more than listing them.
func (r *Report) toolsToKeepOn(offered map[key]Offer) []Advice {
	const leastUses, leastShare = 10, 0.1
	total := 0
	for _, use := range r.Used {
		total += use.Uses
	}
	var advice []Advice
	for _, use := range r.Used {
		offer := offered[key{use.Kind, use.Name}]
		isFrequent := use.Uses >= max(leastUses, r.Saved.Conversations/2) && float64(use.Uses) >= leastShare*float64(total)
		if isFrequent && offer.Kind == Tool && !offer.AlwaysOn && !offer.Builtin && !use.mostlyFails() {
			advice = append(advice, Advice{
				Why: fmt.Sprintf("%s was called %d times. Keep it listed, in the configuration:", use.Name, use.Uses),
				Do:  fmt.Sprintf(`"alwaysOn": [%q]`, use.Name),
			})
		}
	}
	return advice
}

func triggersToAdd(all []Tally, offered map[key]Offer) []Advice {
	var advice, unanswered []Advice
	for _, t := range all {
		if t.Kind != DeadEnd || strings.Contains(t.Name, Omitted) {
			continue
		}
		if offered[key{Tool, t.Then}].Name != "" || offered[key{Skill, t.Then}].Name != "" {
			advice = append(advice, Advice{
				Why: fmt.Sprintf("%q found nothing, and %s was used next. Add a trigger:", t.Name, t.Then),
				Do:  fmt.Sprintf(`"triggers": {%q: [%q]}`, t.Then, t.Name),
			})
		} else if unanswered == nil {
			unanswered = append(unanswered, Advice{
				Why: fmt.Sprintf("%q found nothing. If a tool or skill does that, give it a trigger:", t.Name),
				Do:  fmt.Sprintf(`"triggers": {"ITS_NAME": [%q]}`, t.Name),
			})
		}
	}
	return append(advice, unanswered...)
}
