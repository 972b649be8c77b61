package claude

import (
	"strings"

	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/hosts/host"
	"github.com/skillgate/skillgate/internal/platform/paths"
)

const flagsName = "Claude Code's command line"

// flagLayers returns the settings that Claude Code was given as flags, which
// is also how its SDK passes them.
func flagLayers(files *host.Reader, dir string, commandLine []string) host.Layers {
	var (
		layers host.Layers
		flag   string // the one that the next value belongs to
		lists  = map[string][]string{}
	)
	for _, word := range commandLine {
		if strings.HasPrefix(word, "-") {
			flag, word, _ = strings.Cut(word, "=")
		}
		switch {
		case word == "":
		case flag == "--allowedTools", flag == "--allowed-tools":
			lists["allow"] = append(lists["allow"], splitRules(word)...)
		case flag == "--disallowedTools", flag == "--disallowed-tools":
			lists["deny"] = append(lists["deny"], splitRules(word)...)
		case flag == "--settings" && strings.HasPrefix(strings.TrimSpace(word), "{"):
			layers = append(layers, host.ParseFile(flagsName, []byte(word)))
			flag = ""
		case flag == "--settings":
			layers = append(layers, files.Files(paths.Resolve(dir, word))...)
			flag = ""
		}
	}
	if len(lists) > 0 {
		layers = append(layers, host.ParseFile(flagsName, wire.Encode(host.Object{"permissions": lists})))
	}
	return layers
}

// splitRules splits at the commas and spaces that are not in parentheses.
func splitRules(text string) []string {
	var (
		rules []string
		start int
		open  bool
	)
	for i, c := range text + " " {
		switch {
		case c == '(', c == ')':
			open = c == '('
		case (c == ',' || c == ' ') && !open:
			if i > start {
				rules = append(rules, text[start:i])
			}
			start = i + 1
		}
	}
	return rules
}
