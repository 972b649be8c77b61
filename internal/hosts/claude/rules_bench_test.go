package claude

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/skillgate/skillgate/internal/hosts/host"
	"github.com/skillgate/skillgate/internal/testenv/hostfiles"
)

// A call or a search pays for the stats once, and for a ruling on each tool. A
// hook pays for the reading.
func BenchmarkRules(b *testing.B) {
	m := hostfiles.New(b, Host)
	projects := object{}
	var allowed []string
	for i := range 500 {
		projects[m.Path(fmt.Sprint("~/", i))] = object{"history": slices.Repeat([]string{"an earlier prompt of the user's"}, 60)}
		allowed = append(allowed, fmt.Sprintf("Bash(make %d:*)", i), fmt.Sprintf("mcp__db__tool%d", i))
	}
	m.Write("~/.claude.json", object{"projects": projects})
	m.Write("~/.claude/settings.json", lists("allow", allowed...))
	time.Sleep(50 * time.Millisecond) // a file that has just changed is read again

	b.Run("reading", func(b *testing.B) {
		for b.Loop() {
			new(host.Cache[*rules]).Get(m.Project, read)
		}
	})
	b.Run("stats", func(b *testing.B) {
		for b.Loop() {
			readRules(m.Project)
		}
	})
	b.Run("ruling", func(b *testing.B) {
		r, use := readRules(m.Project), hostfiles.DB("tool250")
		for b.Loop() {
			r.Judge(use)
		}
	})
}
