package setup

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/format/edit"
	"github.com/skillgate/skillgate/internal/hosts/host"
)

// switchedOff is where Claude Code lists the servers that the user has turned off in a repository, as /mcp does.
func switchedOff(project string) edit.Path {
	return edit.Path{"projects", filepath.ToSlash(project), "disabledMcpServers"}
}

// spareSharedFile leaves a server in a .mcp.json that other people or VS Code
// rely on. It moves as a copy, and the original is switched off for this user.
func (c *claude) spareSharedFile(p *planner, s *server) {
	vscode, _ := host.Named(host.VSCode)
	if !s.moves() || !slices.Contains(p.projects(), s.project) || !hasSettings(vscode) && !isCommitted(s.file.path) {
		return
	}
	if root := p.projects()[0]; root != s.project {
		s.stay("others use %s, and Claude Code could switch it off only for all of %s", tilde(s.file.path), tilde(root))
	}
	s.copied, s.leave = true, func() { c.state.Add(switchedOff(s.project), []string{s.name}) }
}

// hasCopy reports whether a project's server is switched off because the gateway runs it.
func (c *claude) hasCopy(p *planner, project, name string) bool {
	return slices.Contains(c.state.list(switchedOff(project)...), name) &&
		p.own.Get(p.scope(filepath.FromSlash(project), "mcpServers", name)...) != nil
}

// checkCopy tells the user when the shared entry and the gateway's have come apart.
func (*claude) checkCopy(p *planner, s *server) {
	// How a reference is written depends on whether its variable was set.
	plain := func(entry []byte) []byte { return bytes.ReplaceAll(entry, []byte(":-}"), []byte("}")) }
	if !edit.Equal(plain(s.entry.json()), plain(p.own.Get(p.scope(s.project, "mcpServers", s.name)...))) {
		p.todo("bring %s in %s up to date: it differs from the one in %s", s.name, tilde(p.own.path), tilde(s.file.path))
	}
}

// trusts reports whether Claude Code lets a layer allow things. A repository cannot vouch for itself.
func (c *claude) trusts(f *file) bool {
	if f.project == "" {
		return true
	}
	local := filepath.Base(f.path) == "settings.local.json"
	accepted := c.state.is("true", "projects", filepath.ToSlash(f.project), "hasTrustDialogAccepted")
	return (accepted || local && !isCommitted(f.path)) && !c.enclosesOthers(f.project)
}

// enclosesOthers reports whether a folder is above other projects. What Claude
// Code has for that folder alone would hold in them too under the gateway.
func (c *claude) enclosesOthers(dir string) bool {
	return holdsHome(dir) || !exists(filepath.Join(dir, ".git")) && slices.ContainsFunc(c.known, func(other string) bool {
		return strings.HasPrefix(other, filepath.ToSlash(dir)+"/")
	})
}

// approves reports whether the user has approved a server of .mcp.json.
func (c *claude) approves(s *server) bool {
	approved, rejected := false, false
	look := func(f *file, at edit.Path, trusted bool) {
		rejected = rejected || slices.Contains(f.list(at.To("disabledMcpjsonServers")...), s.name)
		named := f.is("true", at.To("enableAllProjectMcpServers")...) || slices.Contains(f.list(at.To("enabledMcpjsonServers")...), s.name)
		approved = approved || named && trusted
	}
	look(c.state, edit.Path{"projects", filepath.ToSlash(s.project)}, true)
	for _, f := range c.layers {
		if f.project == "" || f.project == s.project {
			look(f, nil, c.trusts(f))
		}
	}
	return approved && !rejected
}
