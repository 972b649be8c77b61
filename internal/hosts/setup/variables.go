package setup

import (
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/format/plugin"
)

// The folders that Skillgate's configuration can refer to.
const (
	ProjectFolder = "${workspaceFolder}"
	HomeFolder    = "${userHome}"
)

// A Dialect is how a host writes variables in a server's entry. In the zero value, text is taken as it is.
type Dialect struct {
	// References matches each one.
	References *regexp.Regexp
	// Translate returns a match and its groups as Skillgate writes it, or "" if Skillgate has nothing like it.
	Translate func(s *Server, match []string) string
}

// Required refers to a variable without which the server does not start.
func Required(name string) string { return "${" + name + "}" }

// Optional refers to a variable that is empty if it is not set.
func Optional(name string) string { return "${" + name + ":-}" }

// BracedDialect has ${NAME} and ${NAME:-default}. A reference to a variable that is not set stays as text.
func BracedDialect() Dialect {
	return Dialect{
		References: regexp.MustCompile(`\$\{([A-Za-z_]\w*)(:-[^}]*)?\}`),
		Translate: func(s *Server, match []string) string {
			switch {
			case isOwnName(match[1]):
				return asUnset(match[0], match[2])
			case match[2] == "":
				return s.Kept(match[1])
			}
			return match[0]
		},
	}
}

// DollarDialect is [BracedDialect] with $NAME too.
func DollarDialect() Dialect {
	return Dialect{
		References: regexp.MustCompile(`\$(\w+)|\$\{([^}]+?)(:-[^}]*)?\}`),
		Translate: func(_ *Server, match []string) string {
			switch {
			case isOwnName(match[1] + match[2]):
				return asUnset(match[0], match[3])
			case match[1] != "":
				return "${" + match[1] + ":-" + match[0] + "}"
			case match[3] == "":
				return "${" + match[2] + "?}"
			}
			return match[0]
		},
	}
}

// isOwnName reports whether Skillgate gives a name a value by itself. To a host it is an unset variable like any other.
func isOwnName(name string) bool {
	return name == "workspaceFolder" || name == "projectDir" || name == "userHome"
}

// asUnset returns what a host makes of a reference to an unset variable, with or without a ":-default".
func asUnset(reference, fallback string) string {
	if fallback == "" {
		return plugin.Literal(reference)
	}
	return plugin.Literal(strings.TrimPrefix(fallback, ":-"))
}

// Kept refers to a variable whose reference stays as text if it is not set.
func (s *Server) Kept(name string) string {
	// Where the user has it set, to lose it is a mistake that deserves a clear error.
	if _, set := os.LookupEnv(name); set && !s.shared {
		return Required(name)
	}
	return "${" + name + "?}"
}

// translate rewrites a text from the host's dialect to Skillgate's.
func (d Dialect) translate(s *Server, text string) string {
	if d.References == nil {
		return plugin.Literal(text)
	}
	var out strings.Builder
	end := 0
	for _, span := range d.References.FindAllStringIndex(text, -1) {
		plain, reference := text[end:span[0]], text[span[0]:span[1]]
		ours := d.Translate(s, d.References.FindStringSubmatch(reference))
		if strings.HasSuffix(plain, "$") {
			s.Stay("only the host knows what the $$ in one of its values means")
		} else if ours == "" {
			form, _, _ := strings.Cut(reference, ":") // the rest may be a secret
			s.Stay("only the host can fill in its %s…", form)
		}
		out.WriteString(plugin.Literal(plain) + ours)
		end = span[1]
	}
	return out.String() + plugin.Literal(text[end:])
}

// variablesIn returns the variables of the environment that text in Skillgate's dialect refers to.
func variablesIn(text string) []string {
	var names []string
	for _, after := range strings.Split(strings.ReplaceAll(text, "$${", ""), "${")[1:] {
		reference, _, _ := strings.Cut(after, "}")
		if !isOwnName(reference) {
			name, _, _ := strings.Cut(strings.TrimPrefix(reference, "env:"), ":-")
			names = append(names, strings.TrimSuffix(name, "?"))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func isUnset(name string) bool {
	_, set := os.LookupEnv(name)
	return !set
}
