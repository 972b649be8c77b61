package config

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/joho/godotenv"

	"github.com/skillgate/skillgate/internal/format/plain"
	"github.com/skillgate/skillgate/internal/platform/store"
)

// ErrUnset is the error of a ${NAME} that has no value.
var ErrUnset = errors.New("is not set")

const unsetRemedy = "set the variable, or give it a default as in ${NAME:-default}"

// An expander replaces ${NAME} and ${NAME:-default}, and $${ with a plain ${.
// ${NAME?} becomes the text ${NAME} if the variable is unset, as some hosts leave it.
// A bare $NAME stays, as it is often meant for a shell or part of a password.
type expander struct {
	projectDir string
	stored     func() (map[string]string, error) // variables that come before the environment's
	values     []string                          // taken from the environment
	err        error                             // the first from inPlace
}

func (r scope) expander() *expander { return &expander{projectDir: r.at.projectDir} }

func (e *expander) lookup(name string) (value string, set bool) {
	switch name {
	case "projectDir", "workspaceFolder":
		return e.projectDir, true
	case "userHome":
		return Home(), true
	}
	if e.stored != nil {
		variables, err := e.stored()
		e.err = cmp.Or(e.err, err)
		if value, set := variables[name]; set {
			return value, true
		}
	}
	return os.LookupEnv(name)
}

func (e *expander) expand(typed string) (string, error) {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(typed, "${")
		out.WriteString(before)
		if !found {
			return out.String(), nil
		}
		if strings.HasSuffix(before, "$") {
			out.WriteString("{")
			typed = after
			continue
		}
		reference, rest, closed := strings.Cut(after, "}")
		if !closed {
			return "", errors.New("a ${ is never closed; write $${ for the plain text")
		}
		name, fallback, optional := strings.Cut(reference, ":-")
		name = strings.TrimPrefix(name, "env:") // as editors spell it
		name, mayStay := strings.CutSuffix(name, "?")
		if mayStay {
			fallback, optional = "${"+name+"}", true
		}
		value, set := e.lookup(name)
		if !set && !optional {
			return "", fmt.Errorf("${%s} %w", name, ErrUnset)
		}
		e.values = append(e.values, value)
		if value == "" && (!set || !mayStay) {
			value = fallback
		}
		out.WriteString(value)
		typed = rest
	}
}

func (e *expander) inPlace(texts ...*string) {
	for _, text := range texts {
		expanded, err := e.expand(*text)
		*text = expanded
		e.err = cmp.Or(e.err, err)
	}
}

// privateVariablesIn returns the variables that a text names, but for those that every program needs.
func privateVariablesIn(text string) []string {
	common := []string{"PATH", "HOME", "USER", "LANG", "SHELL", "PWD", "TMPDIR", "TEMP", "TMP", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "SYSTEMROOT"}
	var names []string
	for _, reference := range strings.Split(text, "${")[1:] {
		name := strings.TrimPrefix(reference, "env:")
		name = name[:max(0, strings.IndexAny(name, "}:?"))]
		if !slices.Contains(common, strings.ToUpper(name)) && !strings.HasPrefix(name, "XDG_") {
			names = append(names, name)
		}
	}
	return names
}

func readEnvFile(path string) (map[string]string, error) {
	data, err := store.ReadFile(path, maxFileSize)
	if err != nil {
		return nil, err
	}
	env, err := godotenv.UnmarshalBytes(plain.Decode(data))
	if err != nil {
		// The parser's own error quotes the line, which may hold a secret.
		return nil, fmt.Errorf("%s: not a file of NAME=value lines", path)
	}
	return env, nil
}
