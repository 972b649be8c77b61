package setup

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/config"
)

// A dialect is how a host writes variables in a server's entry.
type dialect struct {
	// references matches each one. It is nil where text is taken as it is.
	references *regexp.Regexp
	// translate returns a match as Skillgate writes it, or "" if Skillgate has nothing like it.
	translate func(s *server, match []string) string
	// keepsUnset is set if a reference to an unset variable stays in an argument as text.
	keepsUnset bool
}

// The two ways to refer to a variable, which differ when it is not set.
func required(name string) string { return "${" + name + "}" }
func optional(name string) string { return "${" + name + ":-}" }

// escape keeps text from being read as a reference.
func escape(text string) string { return strings.ReplaceAll(text, "${", "$${") }

// bracedDialect has ${NAME} and ${NAME:-default}, as Skillgate has.
func bracedDialect() dialect {
	return dialect{
		references: regexp.MustCompile(`\$\{([A-Za-z_]\w*)(:-[^}]*)?\}`),
		translate: func(_ *server, match []string) string {
			if _, set := os.LookupEnv(match[1]); !set && match[2] == "" {
				return optional(match[1]) // the host starts the server without it, so the gateway must too
			}
			return match[0]
		},
		keepsUnset: true,
	}
}

// shellDialect has $NAME too. Its other forms, such as $(command), cannot move.
func shellDialect() dialect {
	return dialect{
		references: regexp.MustCompile(`\$([A-Za-z_]\w*)|\$\{([A-Za-z_]\w*)(:-[^}$]*)?\}|\$[{(]`),
		translate: func(_ *server, match []string) string {
			if name := match[1] + match[2]; name != "" && match[3] == "" {
				return optional(name)
			} else if name == "" {
				return ""
			}
			return match[0]
		},
		keepsUnset: true,
	}
}

func opencodeDialect() dialect {
	return dialect{
		references: regexp.MustCompile(`\{env:([^}]+)\}|\{file:[^}]+\}`),
		translate: func(_ *server, match []string) string {
			if match[1] == "" {
				return ""
			}
			return optional(match[1])
		},
	}
}

// editorDialect is that of Cursor and VS Code.
func editorDialect() dialect {
	return dialect{
		references: regexp.MustCompile(`\$\{(env:)?([^}]*)\}`),
		translate: func(s *server, match []string) string {
			switch name := match[2]; {
			case match[1] != "":
				return optional(name)
			case name == "userHome":
				return escape(config.Home())
			case name == "pathSeparator" || name == "/":
				return string(filepath.Separator)
			case name == "workspaceFolder":
				return escape(s.project)
			case name == "workspaceFolderBasename" && s.project != "":
				return escape(filepath.Base(s.project))
			}
			return ""
		},
	}
}

// translateVariables rewrites the entry from the host's dialect to Skillgate's.
func (s *server) translateVariables() {
	e := &s.entry
	for _, text := range []*string{&e.Command, &e.Cwd, &e.URL, &e.EnvFile} {
		*text = s.translate(*text)
	}
	for i, arg := range e.Args {
		e.Args[i] = s.translate(arg)
		if s.dialect.keepsUnset && strings.Contains(arg, " ") && len(unsetIn(e.Args[i])) > 0 {
			s.stay("an argument has a variable that is not set here, and that may be meant for a shell")
		}
	}
	for _, table := range []map[string]string{e.Env, e.Headers} {
		for _, key := range slices.Sorted(maps.Keys(table)) {
			table[key] = s.translate(table[key])
		}
	}
}

func (s *server) translate(text string) string {
	if s.dialect.references == nil {
		return escape(text)
	}
	var out strings.Builder
	end := 0
	for _, span := range s.dialect.references.FindAllStringIndex(text, -1) {
		plain, reference := text[end:span[0]], text[span[0]:span[1]]
		ours := s.dialect.translate(s, s.dialect.references.FindStringSubmatch(reference))
		if strings.HasSuffix(plain, "$") {
			s.stay("only the host knows what the $$ in one of its values means")
		} else if ours == "" {
			form, _, _ := strings.Cut(reference, ":") // the rest may be a secret
			s.stay("only the host can fill in its %s…", form)
		}
		out.WriteString(escape(plain) + ours)
		end = span[1]
	}
	return out.String() + escape(text[end:])
}

// variablesIn returns the variables that text in Skillgate's dialect refers to.
func variablesIn(text string) []string {
	var names []string
	for _, after := range strings.Split(strings.ReplaceAll(text, "$${", ""), "${")[1:] {
		name, _, _ := strings.Cut(after, "}")
		name, _, _ = strings.Cut(strings.TrimPrefix(name, "env:"), ":-")
		names = append(names, name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func unsetIn(text string) []string {
	return slices.DeleteFunc(variablesIn(text), func(name string) bool {
		_, set := os.LookupEnv(name)
		return set
	})
}
