package setup

import (
	"path/filepath"
	"regexp"
	"strings"

	"github.com/skillgate/skillgate/internal/format/plugin"
)

// EditorFormat is that of the editors whose settings have ${env:NAME} and
// ${workspaceFolder}. They start a project's servers in its folder and the
// user's in the home folder, and read ~ as the home folder in arguments too.
func EditorFormat() Format {
	return Format{
		Dialect: Dialect{References: regexp.MustCompile(`\$\{(env:)?([^}]*)\}`), Translate: translateForEditor},
		Read: func(s *Server) {
			s.Take("envFile", &s.Entry.EnvFile)
			s.Ignore("gallery", "version") // where it was installed from
		},
		Finish: startAsEditor,
	}
}

func translateForEditor(s *Server, match []string) string {
	switch name := match[2]; {
	case match[1] != "":
		return Optional(name)
	case name == "userHome":
		return HomeFolder
	case name == "workspaceFolder" || name == "workspaceRoot":
		return ProjectFolder
	case name == "pathSeparator" || name == "/":
		return "/" // which Windows reads too
	case name == "workspaceFolderBasename" && s.Project != "" && !s.shared:
		return plugin.Literal(filepath.Base(s.Project))
	}
	return ""
}

func startAsEditor(s *Server) {
	e := &s.Entry
	if e.Command == "" {
		return
	}
	for i, arg := range e.Args {
		if arg == "~" || strings.HasPrefix(arg, "~/") || strings.HasPrefix(arg, `~\`) {
			e.Args[i] = HomeFolder + arg[1:]
		}
	}
	base := ProjectFolder
	if s.Project == "" {
		base = HomeFolder
	}
	if isRelative(e.Cwd) {
		e.Cwd = strings.TrimSuffix(base+"/"+e.Cwd, "/")
	}
	if e.EnvFile != "" && isRelative(e.EnvFile) {
		if s.Project == "" {
			s.Stay("only the host knows where its envFile is")
		}
		e.EnvFile = base + "/" + e.EnvFile
	}
}

func isRelative(path string) bool {
	return !filepath.IsAbs(path) && !strings.HasPrefix(path, "~") && !strings.HasPrefix(path, "${")
}
