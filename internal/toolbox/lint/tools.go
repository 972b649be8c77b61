package lint

import (
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/internal/format/skillfile"
)

var ownTools = []string{"Read", "Grep", "Glob", "Edit", "Write", "Bash", "WebFetch", "WebSearch"}

// hostTools are the built-in tools that skills name: Skillgate's own, and then those of hosts.
var hostTools = slices.Concat(ownTools, []string{
	"Agent", "AskUserQuestion", "BashOutput", "EnterPlanMode", "ExitPlanMode", "KillShell", "LS", "LSP", "Monitor", "MultiEdit",
	"NotebookEdit", "NotebookRead", "PowerShell", "Skill", "SlashCommand", "Task", "TaskCreate", "TaskGet", "TaskList",
	"TaskOutput", "TaskStop", "TaskUpdate", "TodoRead", "TodoWrite", "ToolSearch",
})

func (f *file) checkTools() {
	f.checkToolList("allowed_tools", f.skill.AllowedTools)
	f.checkToolList("allowed-tools", f.skill.Preapproved)
	f.checkToolList("disallowed_tools", f.skill.Disallowed)

	if slices.Contains(f.skill.AllowedTools, "*") {
		f.warnf("least-privilege", f.lineOf("allowed_tools"), "* restricts nothing; list the tools that the skill needs")
	}
	if !slices.ContainsFunc(ownTools, func(tool string) bool { return !slices.Contains(f.skill.AllowedTools, tool) }) {
		f.warnf("least-privilege", f.lineOf("allowed_tools"), "every built-in tool is allowed; list only those that the skill needs")
	}
	if i := slices.IndexFunc(f.skill.Preapproved, approvesAnyCommand); i >= 0 {
		f.warnf("least-privilege", f.lineOf("allowed-tools"),
			"%s lets any command run unasked; name the commands, as in Bash(git status:*)", f.skill.Preapproved[i])
	}
}

func approvesAnyCommand(pattern string) bool {
	tool, command, _ := strings.Cut(pattern, "(")
	return tool == "*" || strings.EqualFold(tool, "Bash") &&
		slices.Contains([]string{"", "sh", "bash", "zsh", "sudo", "env", "eval"}, strings.TrimRight(command, ":* )"))
}

func (f *file) checkToolList(key string, patterns []string) {
	var unknown []string
	for _, pattern := range patterns {
		tool, err := policy.ToolOf(pattern)
		switch {
		case err != nil:
			f.warnf("tool", f.lineOf(key), "%v; correct it, as it now allows nothing", err)
		case slices.Contains(hostTools, tool) || strings.Contains(tool, "__") || strings.ContainsAny(tool, "*/"):
		case skillfile.Nearest(tool, hostTools) != "":
			f.warnf("tool", f.lineOf(key), "%s is not a tool's name; did you mean %s?", tool, skillfile.Nearest(tool, hostTools))
		default:
			unknown = append(unknown, tool)
		}
	}
	if len(unknown) > 0 {
		f.warnf("tool", f.lineOf(key), "there is no built-in tool %s; use Read, Grep, Glob, Edit, Write, Bash, WebFetch or WebSearch, or server__tool", few(unknown))
	}
}
