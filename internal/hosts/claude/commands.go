package claude

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/internal/format/skillfile"
	"github.com/skillgate/skillgate/internal/hosts/host"
	"github.com/skillgate/skillgate/internal/platform/store"
	"github.com/skillgate/skillgate/skill"
)

// commandGrants returns the allowed-tools of the command or skill that a prompt
// opens with. Claude Code applies them itself, but under the tools' old names.
func commandGrants(dir, prompt string) []string {
	command, ok := strings.CutPrefix(strings.TrimSpace(prompt), "/")
	words := strings.Fields(command)
	if !ok || len(words) == 0 {
		return nil
	}
	name := strings.ReplaceAll(words[0], ":", "/")
	if !filepath.IsLocal(name) {
		return nil
	}
	folders := []string{folder()}
	if readRules(dir).project.Get("hasTrustDialogAccepted").True() {
		folders = append(folders, host.InProject(dir, ".claude")...)
	}
	for _, file := range []string{filepath.Join("skills", name, "SKILL.md"), filepath.Join("commands", name+".md")} {
		for _, base := range folders {
			if text, err := store.ReadFile(filepath.Join(base, file), maxDefinition); err == nil {
				header, _ := skill.Frontmatter(text) // without one it grants nothing
				return slices.DeleteFunc(toolsIn(host.Value(header).Get("allowed-tools")), func(text string) bool {
					return !parsePermission(policy.Allow, text, nil).concernsGateway()
				})
			}
		}
	}
	return nil
}

// maxDefinition bounds the file of a command or a subagent.
const maxDefinition = 1 << 20

// toolsIn returns the tools that a field of a header lists, on one line or on several.
func toolsIn(field host.Value) []string {
	var tools []string
	for _, list := range field.Texts() {
		items, _ := skillfile.Split(list, ", ")
		tools = append(tools, items...)
	}
	return tools
}
