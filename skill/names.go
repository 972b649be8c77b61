package skill

import (
	"cmp"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/format/skillfile"
)

// A fullName is what has to be unique under a root.
type fullName struct{ plugin, name string }

func (s *Skill) fullName() fullName { return fullName{s.Plugin, s.Name} }

// distinguish drops further copies of a skill, and renames different skills that share a name.
func distinguish(root string, skills []*Skill, problems []Problem) []*Skill {
	markExamples(root, skills)
	holders := make(map[fullName]*Skill, len(skills))
	for _, s := range skills {
		if holder := holders[s.fullName()]; holder == nil || compareClaims(root, s, holder) < 0 {
			holders[s.fullName()] = s
		}
	}
	// A skill that is broken today must not be answered for by an example.
	for _, p := range problems {
		name := fullName{name: aliasOf(p.Path)}
		if holder := holders[name]; p.Severity == Error && holder != nil && holder.Within != "" {
			holders[name] = &Skill{}
		}
	}

	type content struct{ name, description, body string }
	kept := map[content][]Skill{}
	return slices.DeleteFunc(skills, func(s *Skill) bool {
		holder := holders[s.fullName()]
		if holder == s {
			return false
		}
		key := content{s.Name, s.Description, s.Body}
		if s.isCopyOf(*holder) || slices.ContainsFunc(kept[key], s.isCopyOf) {
			return true
		}
		kept[key] = append(kept[key], *s)

		qualified := qualifier(root, s) + ":" + s.Name
		s.Name = qualified
		for n := 2; holders[s.fullName()] != nil; n++ {
			s.Name = fmt.Sprintf("%s-%d", qualified, n)
		}
		holders[s.fullName()] = s
		return false
	})
}

// foldersOf returns the folders that lead from root to a skill's file, which lies under it.
func foldersOf(root string, s *Skill) []string {
	parts := strings.Split(strings.TrimPrefix(s.Path[len(root):], string(filepath.Separator)), string(filepath.Separator))
	return parts[:len(parts)-1]
}

// markExamples sets Within.
func markExamples(root string, skills []*Skill) {
	owners := make(map[string]*Skill, len(skills))
	for _, s := range skills {
		owners[s.Dir] = s
	}
	for _, s := range skills {
		for dir := s.Dir; len(dir) > len(root); {
			dir = filepath.Dir(dir)
			if owner := owners[dir]; owner != nil {
				s.Within = owner.Name
			} else if dir != root && skillfile.HoldsExamples(filepath.Base(dir)) {
				s.Within = filepath.Base(dir)
			}
		}
	}
}

// compareClaims orders two skills of one name by who should keep it. The usual answer is that neither comes first.
func compareClaims(root string, a, b *Skill) int {
	return slices.Compare(doubts(root, a), doubts(root, b))
}

// doubts scores the signs that a skill is not the real one of its name, the gravest first.
func doubts(root string, s *Skill) []int {
	folders := foldersOf(root, s)
	signs := []bool{
		s.Within != "",
		slices.ContainsFunc(folders, skillfile.HoldsCopies),
		s.Alias != s.Name, // as in ledger-old
		len(folders) > 1 && folders[0] != "skills" && slices.Contains(folders, "skills"), // as in providers/x/skills
	}
	scores := make([]int, len(signs))
	for i, sign := range signs {
		if sign {
			scores[i] = 1
		}
	}
	return scores
}

func (s *Skill) isCopyOf(other Skill) bool {
	other.Path, other.Dir, other.Alias, other.Within = s.Path, s.Dir, s.Alias, s.Within
	return reflect.DeepEqual(*s, other)
}

// qualifier names the folder that holds the skill. Where that is the root, the skill's own folder says more.
func qualifier(root string, s *Skill) string {
	parent := filepath.Dir(cmp.Or(s.Dir, s.Path))
	if parent == root && s.Alias != s.Name {
		return s.Alias
	}
	return filepath.Base(parent)
}
