package setup

import "slices"

// RecordedHosts returns the hosts that the user has set up for themselves, and not undone.
func RecordedHosts() []string {
	steps, _ := openJournal().Read() // status reports a journal that cannot be read
	var names []string
	for _, s := range steps {
		if s.Host != "" && s.Shared == "" && !slices.Contains(names, s.Host) {
			names = append(names, s.Host)
		}
	}
	return names
}
