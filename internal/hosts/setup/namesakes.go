package setup

import (
	"iter"
	"path"
	"path/filepath"
	"slices"
)

// Namesakes yields the pairs of servers that have one name, and of which the wider
// applies wherever the narrower does. Two of one scope come both ways round.
// The widest come first.
func Namesakes(servers []*Server) iter.Seq2[*Server, *Server] {
	type place struct{ name, project string }
	at := map[place][]*Server{}
	for _, s := range servers {
		key := place{s.Name, filepath.ToSlash(s.Project)}
		at[key] = append(at[key], s)
	}
	sorted := slices.Clone(servers)
	slices.SortStableFunc(sorted, func(a, b *Server) int { return len(a.Project) - len(b.Project) })

	return func(yield func(wider, narrower *Server) bool) {
		for _, narrower := range sorted {
			for _, scope := range scopesAround(narrower.Project) {
				for _, wider := range at[place{narrower.Name, scope}] {
					if wider != narrower && !yield(wider, narrower) {
						return
					}
				}
			}
		}
	}
}

// scopesAround returns the user's scope, a project, and every folder above that.
func scopesAround(project string) []string {
	scopes := []string{""}
	for dir := filepath.ToSlash(project); dir != "" && !slices.Contains(scopes, dir); dir = path.Dir(dir) {
		scopes = append(scopes, dir)
	}
	return scopes
}

// KeepLayered keeps the servers that more than one file speaks of, for a host in which their settings combine.
func KeepLayered(servers []*Server) {
	for wider, narrower := range Namesakes(servers) {
		wider.Stay("%s has settings for it too", narrower.File.Name())
		narrower.Stay("%s has settings for it too", wider.File.Name())
	}
}

// SwitchTogether is for a host in which to switch off one of the user's servers switches
// off a project's of its name too, if isSwitched says so. The gateway follows such an
// entry. Where it cannot, or the servers are of one scope, both stay.
func SwitchTogether(servers []*Server, isSwitched func(*Server) bool) {
	for wider, narrower := range Namesakes(servers) {
		canFollow := narrower.Moves() || narrower.off
		if wider.Project == "" && narrower.Project != "" && canFollow && isSwitched(narrower) {
			narrower.Followed = true
			narrower.Behind = true
			narrower.carried = true
		}
	}
	KeepLayered(slices.DeleteFunc(slices.Clone(servers), func(s *Server) bool { return s.carried }))
}

// settleNamesakes keeps a server that hides another in the host, which would come
// to light. For one that hides a server of the gateway, see [Follower.YieldTo].
func settleNamesakes(servers []*Server) {
	for wider, narrower := range Namesakes(servers) {
		if !wider.Moves() && !wider.off && !wider.Behind {
			narrower.Stay("a server of the same name stays in %s", wider.File.Name())
		}
	}
}
