package setup

import (
	"slices"
	"strings"
)

// after returns the globs that the rest of a name must match, given that it starts with prefix.
func after(glob, prefix string) []string {
	var rests []string
	var walk func(glob, prefix string)
	seen := map[[2]int]bool{}
	walk = func(glob, prefix string) {
		at := [2]int{len(glob), len(prefix)}
		if seen[at] || glob == "" {
			return
		}
		switch seen[at] = true; {
		case prefix == "":
			rests = append(rests, glob)
		case glob[0] == '*':
			walk(glob, prefix[1:])
			walk(glob[1:], prefix)
		case glob[0] == prefix[0]:
			walk(glob[1:], prefix[1:])
		}
	}
	walk(glob, prefix)
	return rests
}

// matches reports whether glob matches name. If name is a glob too, it reports
// whether glob matches all that name does.
func matches(glob, name string) bool {
	const end = "\x00"
	return slices.ContainsFunc(after(glob+end, name), func(rest string) bool { return strings.TrimLeft(rest, "*") == end })
}

// overlap reports whether some name matches both globs.
func overlap(a, b string) bool {
	if !strings.Contains(a, "*") || !strings.Contains(b, "*") {
		return matches(a, b) || matches(b, a)
	}
	x, y := strings.Split(a, "*"), strings.Split(b, "*")
	endX, endY := x[len(x)-1], y[len(y)-1]
	return (strings.HasPrefix(x[0], y[0]) || strings.HasPrefix(y[0], x[0])) &&
		(strings.HasSuffix(endX, endY) || strings.HasSuffix(endY, endX))
}
