package claude

import (
	"strings"

	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/hosts/host"
	"github.com/skillgate/skillgate/internal/hosts/parent"
	"github.com/skillgate/skillgate/internal/platform/paths"
)

const flagsName = "Claude Code's command line"

// flagLayers returns the settings that Claude Code was given as flags, which
// is also how its SDK passes them.
func flagLayers(files *host.Reader, dir string, commandLine []string) host.Layers {
	flags := parent.ParseFlags(commandLine)
	var layers host.Layers
	if settings := flags["--settings"]; len(settings) > 0 {
		if strings.HasPrefix(strings.TrimSpace(settings[0]), "{") {
			layers = append(layers, host.ParseFile(flagsName, []byte(settings[0])))
		} else {
			layers = files.Files(paths.Resolve(dir, settings[0]))
		}
	}
	lists := host.Object{
		"allow": flags.Items("--allowedTools", "--allowed-tools"),
		"deny":  flags.Items("--disallowedTools", "--disallowed-tools"),
	}
	return append(layers, host.ParseFile(flagsName, wire.Encode(host.Object{"permissions": lists})))
}
