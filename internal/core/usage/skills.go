package usage

import (
	"cmp"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/skillgate/skillgate/internal/platform/store"
)

const (
	maxRankedSkills = 500
	halfLife        = 30 * 24 * time.Hour
)

// A ranking scores skills by their uses, of which the older count less.
type ranking struct {
	At     time.Time
	Scores map[string]float64
}

func (r Record) rankingFile() store.Entry {
	return store.Entry{Path: filepath.Join(r.Dir, "skills"), Version: 1}
}

func (r Record) ranking() ranking {
	stored := ranking{Scores: map[string]float64{}}
	_ = r.rankingFile().ReadJSON(&stored) // without one, no skill has been used
	return stored
}

func (r ranking) names() []string {
	return slices.SortedFunc(maps.Keys(r.Scores), func(a, b string) int {
		return cmp.Or(cmp.Compare(r.Scores[b], r.Scores[a]), strings.Compare(a, b))
	})
}

// TopSkills returns the names of the skills that were used, the most used of
// late first. It reads one small file.
func (r Record) TopSkills() []string { return r.ranking().names() }

// rankSkills adds the skills among some tallies to the ranking.
func (r Record) rankSkills(all tallies, now time.Time) error {
	loads := map[string]int{}
	for _, t := range all {
		if t.Kind == Skill && t.Uses > t.Errors {
			loads[t.Name] = t.Uses - t.Errors
		}
	}
	if len(loads) == 0 {
		return nil
	}

	ranked := r.ranking()
	fading := math.Exp2(-max(0, now.Sub(ranked.At).Hours()) / halfLife.Hours())
	for name := range ranked.Scores {
		ranked.Scores[name] *= fading
	}
	for name, count := range loads {
		ranked.Scores[name] += float64(count)
	}
	names := ranked.names()
	for _, name := range names[min(len(names), maxRankedSkills):] {
		delete(ranked.Scores, name)
	}
	ranked.At = now
	_, err := r.rankingFile().WriteJSON(ranked)
	return err
}
