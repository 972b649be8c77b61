package setup

import (
	"path/filepath"
	"slices"

	"github.com/skillgate/skillgate/internal/config"
)

// RecordedHosts returns the hosts that the user has set up for themselves, and not undone.
func RecordedHosts() []string {
	steps, _ := openJournal().Read() // status reports a journal that cannot be read
	var names []string
	for _, s := range steps {
		if s.Host != "" && s.Shared == "" && !s.Joined && !slices.Contains(names, s.Host) {
			names = append(names, s.Host)
		}
	}
	return names
}

// OnlyHost returns the one host that the user has set up or, failing any, the one
// that the team has set up in the project at dir. It is "" if there is not just one.
func OnlyHost(dir string) string {
	names := RecordedHosts()
	if len(names) == 0 {
		names = sharedHosts(dir)
	}
	if len(names) != 1 {
		return ""
	}
	return names[0]
}

// sharedHosts returns the hosts that have a scope in the configuration of the project at dir.
func sharedHosts(dir string) []string {
	dir, _ = filepath.Abs(dir) // without a working folder there is no project
	all := newFiles(nil)
	var names []string
	for _, project := range ProjectsOf(dir) {
		names = append(names, all.Peek(project, config.ProjectFileName).Keys("hosts")...)
	}
	return names
}
