package claude

import (
	"bytes"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/internal/hosts/host"
	"github.com/skillgate/skillgate/internal/platform/store"
	"github.com/skillgate/skillgate/skill"
)

// agentForbids reports whether the definition of a subagent withholds a tool by its old name.
func agentForbids(dir, agent string, use policy.Use) bool {
	for _, agents := range append(host.InProject(dir, ".claude/agents"), filepath.Join(folder(), "agents")) {
		header := findAgent(agents, agent)
		if header == nil {
			continue
		}
		return slices.ContainsFunc(toolsIn(header.Get("disallowedTools")), func(text string) bool {
			return policy.Matches(parsePermission(policy.Deny, text, nil).tool, hostName(use))
		})
	}
	return false
}

// findAgent returns the header of the subagent of this name in a folder, or nil.
func findAgent(agents, name string) (header host.Value) {
	// The separator at the end has a linked folder entered.
	_ = filepath.WalkDir(agents+string(filepath.Separator), func(path string, _ fs.DirEntry, _ error) error {
		if filepath.Ext(path) != ".md" {
			return nil
		}
		text, _ := store.ReadFile(path, maxDefinition) // Claude Code skips what it cannot read
		if !bytes.Contains(text, []byte(name)) {
			return nil
		}
		fields, _ := skill.Frontmatter(text)
		if host.Value(fields).Get("name").Text() == name {
			header = host.Value(fields)
			return filepath.SkipAll
		}
		return nil
	})
	return header
}
