// Package vscode describes the agent of VS Code.
package vscode

import (
	"cmp"
	"os"
	"path/filepath"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/core/catalog"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/hosts/host"
)

// installer has the methods with which setup edits this host's files.
type installer struct{}

// Host returns the description of VS Code.
func Host() host.Host {
	return host.Host{
		Name:   "vscode",
		Title:  "VS Code",
		Folder: folder(),
		Skills: host.Skills{
			UserSkills:    []string{filepath.Join(folder(), "skills")},
			ProjectSkills: []string{".github/skills"},
			ListsSkill:    listsSkill,
		},
		Protocol: host.Protocol{
			Client:       "visual studio code",
			Elicits:      true,
			DropsGuide:   true, // its newer runtime does
			IdentifyCall: identifyCall,
		},
		Hooks: host.Hooks{
			PromptEvent: "UserPromptSubmit",
			ToolEvent:   "PreToolUse",
			EndEvents:   []string{"Stop"},
			Sent:        sent,
			ReadEvent:   readEvent,
			Settle:      host.AllowOrAsk,
			WriteReply:  writeReply,
		},
		Rules:   func(dir string) host.Rules { return cache.Get(dir, read) },
		Servers: follow,
		Setup:   installer{},
	}
}

func folder() string {
	return cmp.Or(os.Getenv("COPILOT_HOME"), filepath.Join(config.Home(), ".copilot"))
}

// listsSkill goes by the folders that both of its runtimes read.
func listsSkill(dir string, e catalog.Entry) bool {
	folders := append(host.InProject(dir, ".github/skills"), filepath.Join(folder(), "skills"))
	isOn := !cache.Get(dir, read).Rules.settings.Get("chat.useAgentSkills").False()
	return isOn && e.Skill.Dir != "" && host.HasSkill(folders, e.Skill.Alias)
}

func identifyCall(meta wire.Object) (conversation, turn string) {
	return host.Text(meta, "vscode.conversationId"), host.Text(meta, "vscode.requestId")
}

func sent(fields wire.Object) bool {
	return host.Has(fields, "timestamp") && !host.Has(fields, "permission_mode")
}

// readEvent ignores the events of GitHub's command line, which runs the same hooks, if that has one of its own.
func readEvent(_ wire.Object, e *host.Event) {
	if os.Getenv("COPILOT_CLI") == "" {
		return
	}
	for _, hooks := range append(host.InProject(e.Dir, ".github/hooks"), filepath.Join(folder(), "hooks")) {
		if _, err := os.Stat(filepath.Join(hooks, "skillgate-cli.json")); err == nil {
			e.When = 0
		}
	}
}

func writeReply(e host.Event, r host.Reply) host.Object {
	answer := host.CommonReply(e, r)
	if r.Verdict != "" { // the newer of its two runtimes reads the top level
		answer["permissionDecision"] = r.Verdict
		answer["permissionDecisionReason"] = r.Reason
	}
	return answer
}
