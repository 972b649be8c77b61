// Package hosts lists the coding agents that Skillgate plugs into, and opens
// the configuration and the gateway with what is known of them.
package hosts

import (
	"github.com/skillgate/skillgate/internal/hosts/claude"
	"github.com/skillgate/skillgate/internal/hosts/claudedesktop"
	"github.com/skillgate/skillgate/internal/hosts/codex"
	"github.com/skillgate/skillgate/internal/hosts/copilot"
	"github.com/skillgate/skillgate/internal/hosts/crush"
	"github.com/skillgate/skillgate/internal/hosts/cursor"
	"github.com/skillgate/skillgate/internal/hosts/gemini"
	"github.com/skillgate/skillgate/internal/hosts/host"
	"github.com/skillgate/skillgate/internal/hosts/opencode"
	"github.com/skillgate/skillgate/internal/hosts/vscode"
	"github.com/skillgate/skillgate/internal/hosts/zed"
)

// All returns every host.
func All() []host.Host {
	return []host.Host{
		claude.Host(),
		codex.Host(),
		opencode.Host(),
		gemini.Host(),
		cursor.Host(),
		vscode.Host(),
		crush.Host(),
		copilot.Host(),
		claudedesktop.Host(),
		zed.Host(),
	}
}
