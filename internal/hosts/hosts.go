// Package hosts names the coding agents that Skillgate plugs into, and opens
// the configuration and the gateway with what is known of them.
package hosts

import (
	"cmp"
	"os"
	"path/filepath"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/core/gateway"
)

func described() []config.Host {
	home, xdgConfig := config.Home(), config.UserConfigDir()
	return []config.Host{
		{Name: "claude", UserSkills: []string{filepath.Join(cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), filepath.Join(home, ".claude")), "skills")}, SharedProjectSkills: []string{".claude/skills"}},
		{Name: "codex", UserSkills: []string{filepath.Join(cmp.Or(os.Getenv("CODEX_HOME"), filepath.Join(home, ".codex")), "skills")}, ProjectSkills: []string{".codex/skills"}},
		{Name: "opencode", UserSkills: []string{
			filepath.Join(xdgConfig, "opencode", "skills"), filepath.Join(xdgConfig, "opencode", "skill"),
			filepath.Join(home, ".opencode", "skills"), filepath.Join(home, ".opencode", "skill"),
		}, ProjectSkills: []string{".opencode/skills", ".opencode/skill"}},
		{Name: "gemini", UserSkills: []string{filepath.Join(home, ".gemini", "skills")}, ProjectSkills: []string{".gemini/skills"}},
		{Name: "cursor", UserSkills: []string{filepath.Join(home, ".cursor", "skills")}, ProjectSkills: []string{".cursor/skills", ".codex/skills"}},
		{Name: "vscode", UserSkills: []string{filepath.Join(home, ".copilot", "skills")}, ProjectSkills: []string{".github/skills"}},
		{Name: "crush", UserSkills: []string{filepath.Join(xdgConfig, "agents", "skills"), filepath.Join(xdgConfig, "crush", "skills")}, ProjectSkills: []string{".crush/skills", ".cursor/skills"}},
	}
}

// Names returns the name of every host.
func Names() []string {
	var names []string
	for _, h := range described() {
		names = append(names, h.Name)
	}
	return names
}

// Load reads the configuration, with all that the hosts add to it.
func Load(o config.Options) (*config.Config, error) {
	o.Hosts = described()
	return config.Load(o)
}

// Open opens a gateway that follows the host which the options name, if they name one.
func Open(o gateway.Options) (*gateway.Gateway, error) {
	o.Load = Load
	return gateway.Open(o)
}
