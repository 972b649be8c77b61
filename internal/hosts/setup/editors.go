package setup

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/format/edit"
)

// Editors start the user's servers outside the project, so the gateway is told where that is.
func (p *planner) editorEntry() settings {
	env := references("${env:%s}", p.forwarded())
	return slices.Concat(settings{{"type", "stdio"}}, p.command("--dir", "${workspaceFolder}"), settings{{"env", env}})
}

func (p *planner) editorHooks(f *file, item any) {
	if f.Get("version") == nil {
		p.changedBy(func() { f.Set(edit.Path{"version"}, 1) })
	}
	p.hooks(f, item)
	p.inEffect(p.host.Title + " keeps its own skill index, and its hooks cannot add advice to a prompt")
}

func readEditorServer(s *server) {
	if s.take("envFile", &s.entry.EnvFile) && s.project == "" && filepath.IsLocal(s.entry.EnvFile) && !strings.HasPrefix(s.entry.EnvFile, "$") {
		s.stay("only the host knows where its envFile is")
	}
	// Where it was installed from.
	s.take("gallery", new(any))
	s.take("version", new(any))
}
