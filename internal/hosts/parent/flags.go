package parent

import (
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/format/skillfile"
)

// Flags are the values on a command line, by the flag that they follow.
type Flags map[string][]string

// ParseFlags gives each flag the words up to the next one. A flag with none is there
// too. The word after one of the flags that take a text is its value, even if it begins with a dash.
func ParseFlags(commandLine []string, takeText ...string) Flags {
	flags := Flags{}
	var flag, previous string
	for _, word := range commandLine {
		isText := slices.Contains(takeText, previous)
		previous = ""
		if strings.HasPrefix(word, "-") && !isText {
			previous = word
			flag, word, _ = strings.Cut(word, "=")
			if flags[flag] == nil {
				flags[flag] = []string{}
			}
		}
		if flag != "" && word != "" {
			flags[flag] = append(flags[flag], word)
		}
	}
	return flags
}

// Items returns the items of the lists that follow any of the flags. A list is
// split at the commas and spaces that are not in parentheses.
func (f Flags) Items(names ...string) []string {
	var all []string
	for _, name := range names {
		for _, list := range f[name] {
			items, _ := skillfile.Split(list, ", ")
			all = append(all, items...)
		}
	}
	return all
}
