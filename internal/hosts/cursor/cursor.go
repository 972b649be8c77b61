// Package cursor describes Cursor.
package cursor

import (
	"cmp"
	"path/filepath"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/core/catalog"
	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/hosts/host"
	"github.com/skillgate/skillgate/internal/platform/paths"
)

// installer has the methods with which setup edits this host's files.
type installer struct{}

// Host returns the description of Cursor.
func Host() host.Host {
	return host.Host{
		Name:   "cursor",
		Title:  "Cursor",
		Folder: folder(),
		Skills: host.Skills{
			UserSkills:    []string{filepath.Join(folder(), "skills")},
			ProjectSkills: []string{".cursor/skills", ".codex/skills"},
			ListsSkill:    listsSkill,
		},
		Protocol: host.Protocol{Client: "cursor", Elicits: true},
		Hooks: host.Hooks{
			PromptEvent: "beforeSubmitPrompt",
			ToolEvent:   "preToolUse",
			EndEvents:   []string{"stop"},
			Sent:        sent,
			ReadEvent:   readEvent,
			WriteReply:  writeReply,
		},
		Rules:   func(dir string) host.Rules { return cache.Get(dir, read) },
		Servers: follow,
		Setup:   installer{},
	}
}

func folder() string { return filepath.Join(config.Home(), ".cursor") }

func listsSkill(dir string, e catalog.Entry) bool {
	inEach := []string{".cursor/skills", ".agents/skills", ".claude/skills", ".codex/skills"}
	folders := host.InProject(dir, inEach...)
	for _, name := range inEach {
		folders = append(folders, filepath.Join(config.Home(), name))
	}
	return host.ReachesSkill(folders, e.Skill)
}

func sent(fields wire.Object) bool { return host.Has(fields, "cursor_version", "conversation_id") }

func readEvent(fields wire.Object, e *host.Event) {
	e.Session = cmp.Or(host.Text(fields, "conversation_id"), e.Session)
	if roots := wire.ParseArray(fields.Get("workspace_roots")); len(roots) > 0 {
		e.Project = wire.Text(roots[0])
		e.Dir = cmp.Or(e.Dir, e.Project)
		for _, root := range roots[1:] {
			if _, inside := paths.Under(wire.Text(root), e.Dir); inside {
				e.RulesDir = wire.Text(root)
			}
		}
	}
	for _, item := range wire.ParseArray(fields.Get("attachments")) {
		attachment := wire.ParseObject(item)
		if host.Text(attachment, "type") == "file" {
			e.Files = append(e.Files, host.Text(attachment, "file_path", "filePath"))
		}
	}
}

func writeReply(e host.Event, r host.Reply) host.Object {
	switch {
	case e.When == host.BeforePrompt:
		return host.Object{"continue": true}
	case r.Verdict == policy.Deny:
		return host.Object{"permission": "deny", "user_message": r.Reason, "agent_message": r.Reason}
	case e.When == host.BeforeTool:
		// An answer without a permission does not fit its schema, and blocks the call.
		return host.Object{"permission": "allow"}
	}
	return host.Object{}
}
