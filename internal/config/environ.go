package config

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Environ returns the environment of the server's process.
func (s Server) Environ() []string {
	env := Without(os.Environ(), s.Withhold)
	for _, name := range slices.Sorted(maps.Keys(s.Env)) {
		env = append(env, name+"="+s.Env[name])
	}
	return env
}

// Without returns an environment less the named variables, and less any copy of
// one under another name. Short values and paths are alike by chance, and stay.
func Without(environ, names []string) []string {
	const shortestCopy = 12
	withheld := map[string]bool{}
	for _, variable := range environ {
		name, value, _ := strings.Cut(variable, "=")
		if slices.Contains(names, name) && len(value) >= shortestCopy && !filepath.IsAbs(value) {
			withheld[value] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(environ), func(variable string) bool {
		name, value, _ := strings.Cut(variable, "=")
		return slices.Contains(names, name) || withheld[value]
	})
}
