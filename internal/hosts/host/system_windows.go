package host

import "golang.org/x/sys/windows/registry"

// SystemPolicy returns where the system holds an administrator's settings, which
// cannot be read, or "". On macOS they are of this domain, and on Windows under this key, if any.
func SystemPolicy(_ *Reader, _, key string) string {
	if key == "" {
		return ""
	}
	path := `SOFTWARE\Policies\` + key
	for _, hive := range []registry.Key{registry.LOCAL_MACHINE, registry.CURRENT_USER} {
		if opened, err := registry.OpenKey(hive, path, registry.QUERY_VALUE); err == nil {
			_ = opened.Close() // nothing was written through it
			return "the registry's " + path
		}
	}
	return ""
}
