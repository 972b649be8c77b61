//go:build !windows

package host

import (
	"os"
	"path/filepath"
)

// SystemPolicy returns where the system holds an administrator's settings, which
// cannot be read, or "". On macOS they are of this domain, and on Windows under this key.
func SystemPolicy(files *Reader, domain, _ string) string {
	const profiles = "/Library/Managed Preferences"
	folder := SystemPath(profiles, profiles, "")
	for _, path := range []string{filepath.Join(folder, domain+".plist"), filepath.Join(folder, os.Getenv("USER"), domain+".plist")} {
		if files.Exists(path) {
			return path
		}
	}
	return ""
}
