package host

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/skillgate/skillgate/internal/core/gateway"
	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/internal/format/wire"
)

// A Call is the model's call of one of the tools that a host shows it.
type Call struct {
	Tool  string
	Input json.RawMessage
	Dir   string // the working folder
}

// Skill returns the name of the skill that the call loads, if it is of a host's own tool for that.
func (c Call) Skill() string {
	if name := fold(c.Tool); name != "skill" && name != "activateskill" {
		return ""
	}
	return strings.TrimPrefix(Text(wire.ParseObject(c.Input), "skill", "name"), "/")
}

// Check returns an error, worded for the model, if the limits forbid a call of
// one of the host's own tools. It passes those with which a host plans and asks.
func (h Host) Check(c Call, limits policy.Limits) error {
	if limits.Empty() || isHousekeeping(c.Tool) {
		return nil
	}
	uses := usesOf(c)
	err := checkAll(uses, limits)
	if err != nil && h.ReadsThroughShell && uses[0].Tool == "Bash" {
		if reads, ok := readsOf(uses[0]); ok && checkAll(reads, limits) == nil {
			return nil
		}
		if limits.Offers(policy.Use{Tool: "Read"}) {
			return fmt.Errorf("%w. To read or search, run %s, with plain arguments", err, readingCommands)
		}
	}
	return err
}

func checkAll(uses []policy.Use, limits policy.Limits) error {
	for _, use := range uses {
		if err := limits.Check(use); err != nil {
			return err
		}
	}
	return nil
}

// GatewayTool returns the gateway's name for a tool that the host knows by this
// one, and whether it is the gateway's at all.
func (h Host) GatewayTool(tool string) (name string, ok bool) {
	if h.ToolPrefix != "" {
		return strings.CutPrefix(tool, h.ToolPrefix)
	}
	name = strings.TrimLeft(strings.TrimPrefix(strings.TrimPrefix(tool, "MCP:"), "mcp_"), "_")
	if rest, ok := strings.CutPrefix(name, ServerName); ok && strings.IndexAny(rest, "_-:./") == 0 {
		return strings.TrimLeft(rest, "_-:./"), true
	}
	return name, gateway.IsCapability(name)
}

// fold makes read_file, readFile and ReadFile one name.
func fold(tool string) string { return strings.ToLower(strings.ReplaceAll(tool, "_", "")) }

// isHousekeeping reports whether a tool only plans, asks the user, follows
// work that was allowed to start, or finds tools and skills.
func isHousekeeping(tool string) bool {
	switch fold(tool) {
	case "todowrite", "todoread", "writetodos", "updatetodo", "managetodolist", "updateplan", "createplan", "updatetopic",
		"taskcreate", "taskget", "tasklist", "taskupdate", "completetask", "taskcomplete", "reportintent",
		"enterplanmode", "exitplanmode", "planenter", "planexit", "switchmode",
		"askuserquestion", "askquestion", "askuser", "question", "requestuserinput",
		"taskoutput", "taskstop", "bashoutput", "killshell", "getterminaloutput", "waitagent", "closeagent",
		"toolsearch", "skill", "activateskill", "structuredoutput":
		return true
	}
	return strings.HasPrefix(tool, "tracker_") || strings.HasSuffix(fold(tool), "askquestions") && !strings.HasPrefix(fold(tool), "mcp")
}

// commonName returns the name by which skills know a host's tool, or "".
func commonName(tool string) string {
	switch fold(tool) {
	case "read", "readfile", "readmanyfiles", "view", "viewimage", "notebookread":
		return "Read"
	case "grep", "grepsearch", "searchfilecontent", "semanticsearch", "rg":
		return "Grep"
	case "glob", "ls", "list", "listdir", "listdirectory", "filesearch":
		return "Glob"
	case "edit", "multiedit", "notebookedit", "replace", "strreplace", "applypatch", "patch", "delete", "editfiles",
		"replacestringinfile", "multireplacestringinfile", "inserteditintofile", "editnotebookfile":
		return "Edit"
	case "write", "writefile", "create", "createfile", "createdirectory":
		return "Write"
	case "bash", "shell", "shellcommand", "execcommand", "runshellcommand", "runinterminal", "powershell":
		return "Bash"
	case "webfetch", "fetchwebpage":
		return "WebFetch"
	case "websearch", "googlewebsearch":
		return "WebSearch"
	case "task", "agent", "spawnagent", "invokeagent", "runsubagent":
		return "Task"
	}
	return ""
}

// usesOf returns what a call does, as at least one use: one for each file or address.
func usesOf(c Call) []policy.Use {
	input := wire.ParseObject(c.Input)
	use := policy.Use{Tool: commonName(c.Tool), Aliases: []string{c.Tool}, Dir: c.Dir}
	switch use.Tool {
	case "":
		use.Tool = c.Tool
		use.Aliases = mcpAliases(c.Tool)
	case "Task":
		use.Aliases = append(use.Aliases, "Agent")
	case "Bash":
		use.Command = Text(input, "command", "cmd")
	case "WebFetch":
		// Some hosts take their addresses from a prompt.
		return each(use, addressesIn(Text(input, "url", "prompt")), func(u *policy.Use, url string) { u.URL = url })
	default:
		use.Path = Text(input, "file_path", "filePath", "notebook_path", "path", "dir_path")
		return each(use, patchedFiles(Text(input, "patchText", "command", "input")), func(u *policy.Use, path string) { u.Path = path })
	}
	return []policy.Use{use}
}

// each returns a copy of use for each value, or use alone if there are none.
func each(use policy.Use, values []string, set func(*policy.Use, string)) []policy.Use {
	uses := make([]policy.Use, max(1, len(values)))
	for i := range uses {
		uses[i] = use
		if i < len(values) {
			set(&uses[i], values[i])
		}
	}
	return uses
}

// mcpAliases returns the ways in which a skill may name a tool of a server that the host runs itself.
func mcpAliases(tool string) []string {
	name := strings.TrimLeft(strings.TrimPrefix(strings.TrimPrefix(tool, "MCP:"), "mcp_"), "_")
	server, own, ok := strings.Cut(name, "__")
	if !ok {
		server, own, ok = strings.Cut(name, "_")
	}
	if !ok {
		return nil
	}
	return []string{server + "__" + own, "mcp__" + server + "__" + own, server + "/" + own}
}

func addressesIn(text string) []string {
	var urls []string
	for word := range strings.FieldsSeq(text) {
		if strings.Contains(word, "://") {
			urls = append(urls, word)
		}
	}
	return urls
}

// patchedFiles returns the files that an apply_patch text touches.
func patchedFiles(patch string) []string {
	var files []string
	for line := range strings.Lines(patch) {
		for _, header := range []string{"*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:"} {
			if file, ok := strings.CutPrefix(strings.TrimSpace(line), header); ok {
				files = append(files, strings.TrimSpace(file))
			}
		}
	}
	return files
}
