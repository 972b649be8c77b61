//go:build !windows

package claude

import (
	"os"
	"path/filepath"

	"github.com/skillgate/skillgate/internal/hosts/host"
)

// systemPolicy returns where a configuration profile holds the administrator's settings, or "".
func systemPolicy(files *host.Reader) string {
	const profiles, name = "/Library/Managed Preferences", "com.anthropic.claudecode.plist"
	folder := host.SystemPath(profiles, profiles, "")
	for _, path := range []string{filepath.Join(folder, name), filepath.Join(folder, os.Getenv("USER"), name)} {
		if files.Exists(path) {
			return path
		}
	}
	return ""
}
