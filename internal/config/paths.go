package config

import (
	"os"
	"os/user"
	"path/filepath"
	"strings"
)

// ProjectFileName is the name of a project's configuration.
const ProjectFileName = ".skillgate.json"

// Home returns the user's home folder.
func Home() string {
	if home, err := os.UserHomeDir(); err == nil {
		return home
	}
	if account, err := user.Current(); err == nil {
		return account.HomeDir
	}
	// An empty home would pass off the working folder's files as the user's.
	return os.DevNull
}

// UserConfigDir returns ~/.config, or what XDG_CONFIG_HOME puts in its place.
func UserConfigDir() string { return xdg("XDG_CONFIG_HOME", ".config") }

// UserFile returns the path of the user's configuration.
func UserFile() string { return filepath.Join(UserConfigDir(), "skillgate", "config.json") }

// CacheDir holds what can be made again: tool lists and indexes.
func CacheDir() string { return filepath.Join(xdg("XDG_CACHE_HOME", ".cache"), "skillgate") }

// StateDir holds what the user decided: trust, approvals, tokens, setup records.
func StateDir() string { return filepath.Join(xdg("XDG_STATE_HOME", ".local/state"), "skillgate") }

// UsageDir holds the record of what was used.
func UsageDir() string { return filepath.Join(StateDir(), "usage") }

// HistoryDir holds what the router has learnt from use.
func HistoryDir() string { return filepath.Join(StateDir(), "history") }

// ResultsDir holds the large results that were kept aside.
func ResultsDir() string { return filepath.Join(StateDir(), "results") }

// ModelDir holds the optional embedding model.
func ModelDir() string {
	return filepath.Join(xdg("XDG_DATA_HOME", ".local/share"), "skillgate", "model")
}

func xdg(variable, underHome string) string {
	if dir := os.Getenv(variable); filepath.IsAbs(dir) {
		return dir
	}
	return filepath.Join(Home(), underHome)
}

// ProjectDirs returns dir and its parents up to the repository root, nearest
// first. Outside a repository it returns dir alone.
func ProjectDirs(dir string) []string {
	var dirs []string
	for at := dir; ; at = filepath.Dir(at) {
		dirs = append(dirs, at)
		if _, err := os.Lstat(filepath.Join(at, ".git")); err == nil {
			return dirs
		}
		if at == filepath.Dir(at) {
			return dirs[:1]
		}
	}
}

// absolute resolves a path as typed in a file that speaks of base.
func absolute(base, path string) string {
	path = expandTilde(path)
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(base, path)
}

// Tilde shortens a path in the home folder, for people to read.
func Tilde(path string) string {
	if rest, ok := strings.CutPrefix(path, Home()+string(filepath.Separator)); ok {
		return filepath.Join("~", rest)
	}
	return path
}

func expandTilde(path string) string {
	if rest, ok := strings.CutPrefix(path, "~"); ok && (rest == "" || os.IsPathSeparator(rest[0])) {
		return filepath.Join(Home(), rest)
	}
	return path
}
