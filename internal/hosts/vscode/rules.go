package vscode

import (
	"os"
	"path/filepath"

	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/internal/hosts/host"
)

// profileFolder holds the settings of the default profile.
func profileFolder() string {
	dir, _ := os.UserConfigDir() // fails only without a home
	return filepath.Join(dir, "Code", "User")
}

// rules are the few that VS Code keeps in a file. What the user has approved is in its own database.
type rules struct{ settings *host.File }

var cache host.Cache[*rules]

func read(files *host.Reader, _ string) *rules {
	return &rules{files.File(filepath.Join(profileFolder(), "settings.json"))}
}

// Judge returns what VS Code would do with a use.
func (r *rules) Judge(use policy.Use) policy.Ruling {
	const access, approveAll, eligible = "chat.mcp.access", "chat.tools.global.autoApprove", "chat.tools.eligibleForAutoApproval"
	switch {
	case use.Server != "" && r.settings.Get(access).Text() == "none":
		return r.settings.Ruling(policy.Deny, access, access)
	case use.ServerTool == "":
		return policy.Ruling{}
	}
	for _, name := range []string{use.Server + "/" + use.ServerTool, use.Server + "/*", use.ServerTool} {
		if r.settings.Get(eligible, name).False() {
			ruling := r.settings.Ruling(policy.Ask, eligible, eligible, name)
			ruling.EveryTime = true
			return ruling
		}
	}
	if r.settings.Get(approveAll).True() {
		return r.settings.Ruling(policy.Allow, approveAll, approveAll)
	}
	if host.Hint(use, "readOnlyHint").True() {
		return policy.Ruling{Verdict: policy.Allow, Rule: "VS Code runs a tool that calls itself read-only", ByDefault: true}
	}
	ruling := host.AskByDefault("VS Code")
	ruling.Yields = true
	return ruling
}

// Obstacle is empty, as there is no rule that would stop holding.
func (*rules) Obstacle(string) string { return "" }
