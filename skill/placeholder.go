package skill

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/skillgate/skillgate/internal/format/plugin"
	"github.com/skillgate/skillgate/internal/format/shell"
	"github.com/skillgate/skillgate/internal/platform/paths"
)

// placeholder is the shell.Lookup for a skill's variables. One backslash before a variable keeps it as typed.
func (r *renderer) placeholder(text string, at int) (shell.Value, int) {
	rest := text[at:]
	if strings.HasPrefix(rest, `\$`) && !strings.HasSuffix(text[:at], `\`) {
		used := r.usedArguments
		_, size := r.variable(rest[1:])
		r.usedArguments = used
		if size > 0 {
			return shell.Value{Text: rest[1 : 1+size], Source: true}, 1 + size
		}
	}
	return r.variable(rest)
}

// variable returns the value and the size of the variable that opens text.
func (r *renderer) variable(text string) (shell.Value, int) {
	name, size := variableAt(text)
	if size == 0 {
		return shell.Value{}, 0
	}
	switch name {
	case "ARGUMENTS":
		r.usedArguments = true
		if n, length := indexAt(text[size:]); length > 0 {
			return r.argument(n), size + length
		}
		return shell.Value{Text: r.values.Arguments, List: true}, size
	case "USER_MESSAGE":
		return shell.Value{Text: r.values.UserMessage}, size
	case "WORKING_DIR", "CLAUDE_PROJECT_DIR":
		return shell.Value{Text: r.values.WorkingDir}, size
	case "FILE_CONTEXT":
		return shell.Value{Text: r.values.FileContext}, size
	}
	if dir := r.folder(name); dir != "" {
		return shell.Value{Text: filepath.ToSlash(dir)}, size
	}
	if n := slices.Index(r.Arguments, name); n >= 0 {
		return r.argument(n), size
	}
	// A number is more often a price or a shell parameter, so it needs declared arguments and one to match.
	isPrice := len(text) > size+1 && text[size] == '.' && isDigit(text[size+1])
	if n, err := strconv.Atoi(name); err == nil && len(r.Arguments) > 0 && n < max(len(r.words), len(r.Arguments)) && !isPrice {
		return r.argument(n), size
	}
	return shell.Value{}, 0
}

func (r *renderer) argument(n int) shell.Value {
	r.usedArguments = true
	if n < len(r.words) {
		return shell.Value{Text: r.words[n]}
	}
	return shell.Value{}
}

// variableAt reads $name, ${name} or {baseDir}.
func variableAt(text string) (name string, size int) {
	if strings.HasPrefix(text, "{baseDir}") {
		return "CLAUDE_SKILL_DIR", len("{baseDir}")
	}
	if text[0] != '$' {
		return "", 0
	}
	rest, braced := strings.CutPrefix(text[1:], "{")
	end := 0
	for end < len(rest) && (isDigit(rest[end]) || rest[end] == '_' || 'a' <= rest[end]|0x20 && rest[end]|0x20 <= 'z') {
		end++
	}
	switch {
	case end == 0:
		return "", 0
	case !braced:
		return rest[:end], end + 1
	case strings.HasPrefix(rest[end:], "}"):
		return rest[:end], end + 3
	}
	return "", 0
}

// folderVariableAt returns the size of the variable for the skill's folder that opens text, or 0.
func folderVariableAt(text string) int {
	if name, size := variableAt(text); name == "CLAUDE_SKILL_DIR" || name == "CLAUDE_PLUGIN_ROOT" {
		return size
	}
	return 0
}

// indexAt reads [N].
func indexAt(text string) (n, size int) {
	inside, opens := strings.CutPrefix(text, "[")
	digits := inside[:len(inside)-len(strings.TrimLeft(inside, "0123456789"))]
	n, err := strconv.Atoi(digits)
	if !opens || err != nil || !strings.HasPrefix(inside[len(digits):], "]") {
		return 0, 0
	}
	return n, len(digits) + 2
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// folder returns the folder that a variable stands for. It is "" for any other variable, and for a skill that is not on disk.
func (r *renderer) folder(variable string) string {
	own := r.Dir
	if own == "" && filepath.IsAbs(r.Path) {
		own = filepath.Dir(r.Path)
	}
	switch {
	case own == "":
		return ""
	case variable == "CLAUDE_SKILL_DIR":
		return own
	case variable == "CLAUDE_PLUGIN_ROOT":
		return r.pluginRoot(own)
	case r.PluginRoot == "" || strings.HasPrefix(variable, "PLUGIN_") && strings.Contains(r.Body, variable+"="):
		return "" // the shell's own variable
	case variable == "PLUGIN_ROOT":
		return r.PluginRoot
	case variable == "PLUGIN_DATA" || variable == "CLAUDE_PLUGIN_DATA":
		return plugin.DataDir(r.PluginRoot)
	}
	return ""
}

func (r *renderer) pluginRoot(own string) string {
	if r.PluginRoot != "" {
		return r.PluginRoot
	}
	for dir := paths.Resolve("", own); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, ".claude-plugin")); err == nil {
			return dir
		}
	}
	// Copied out of its plugin, a skill still finds itself as <root>/skills/<name>.
	if parent := filepath.Dir(own); filepath.Base(parent) == "skills" && strings.Contains(r.Body, "CLAUDE_PLUGIN_ROOT}/skills/") {
		return filepath.Dir(parent)
	}
	return own
}
