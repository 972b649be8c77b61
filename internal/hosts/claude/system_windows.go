package claude

import (
	"golang.org/x/sys/windows/registry"

	"github.com/skillgate/skillgate/internal/hosts/host"
)

// systemPolicy returns where the registry holds the administrator's settings, or "".
func systemPolicy(*host.Reader) string {
	const path = `SOFTWARE\Policies\ClaudeCode`
	for _, hive := range []registry.Key{registry.LOCAL_MACHINE, registry.CURRENT_USER} {
		if key, err := registry.OpenKey(hive, path, registry.QUERY_VALUE); err == nil {
			_ = key.Close() // it was only opened
			return "the registry, under " + path + ","
		}
	}
	return ""
}
