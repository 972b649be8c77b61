package live

import "github.com/skillgate/skillgate/internal/servers/pool"

// A Need says how current a snapshot must be. The zero Need takes what is known.
type Need struct {
	Edits Check
	// Ranking asks for an index that can search and route, and not only find by
	// name. That takes longer to build. Every later snapshot has one too.
	Ranking bool
	// List picks the servers to list, once the changes that running servers have
	// announced are in. If it is nil, no server is started or waited for.
	List     func(*Snapshot) []string
	Patience pool.Patience
	// Insist lists even a server that is being left alone after a slow failure.
	Insist bool
	// Warm waits for a server that is warming up, until it offers something new.
	Warm bool
	// Only narrows the servers whose announced changes are waited for, so that a
	// hung one delays no other's calls.
	Only func(server string) bool
}

// A Check says when to look for edits of the skills on disk.
type Check int

// The checks.
const (
	Never  Check = iota
	Lately       // unless that was just done
	Now
)

// The usual needs.
var (
	// Known costs next to nothing.
	Known = Need{}
	// Recent has the edits on disk, and lacks the servers that are not listed yet.
	Recent = Need{Edits: Lately}
	// Ranked is like Recent, and can be searched.
	Ranked = Need{Edits: Lately, Ranking: true}
	// Settled is like Recent, but has every server but one that fails or seems to hang.
	Settled = Need{Edits: Lately, List: Unlisted, Patience: pool.Brief}
	// Complete has every server that does not fail.
	Complete = Need{Edits: Lately, List: Unlisted, Patience: pool.Forever}
)

// Unlisted picks the servers whose tools the catalog lacks.
func Unlisted(s *Snapshot) []string { return s.Unlisted() }

// Due picks those too, and the servers whose listings are old.
func Due(s *Snapshot) []string {
	unlisted := map[string]bool{}
	for _, name := range s.Unlisted() {
		unlisted[name] = true
	}
	return s.Pool.Names(func(server *pool.Server) bool { return unlisted[server.Name] || server.Due() })
}

// Provisional picks the servers that were still warming up when they were listed.
func Provisional(s *Snapshot) []string {
	return s.Pool.Names(func(server *pool.Server) bool { return server.Health().Provisional })
}

// Every picks all the servers.
func Every(s *Snapshot) []string { return s.Pool.Names(func(*pool.Server) bool { return true }) }
