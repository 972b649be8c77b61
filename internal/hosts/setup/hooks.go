package setup

import (
	"encoding/json"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/skillgate/skillgate/internal/format/edit"
	"github.com/skillgate/skillgate/internal/format/wire"
)

// hookCommand returns the line that the host's shell runs.
func (p *planner) hookCommand() string {
	program, err := syntax.Quote(filepath.ToSlash(p.program), syntax.LangPOSIX)
	if err != nil || runtime.GOOS == "windows" && strings.HasPrefix(program, "'") {
		program = `"` + filepath.ToSlash(p.program) + `"` // cmd.exe knows no single quotes
	}
	return program + " hook " + p.host.Name
}

// groupedHook returns our hook in the shape that Claude Code, Codex and Gemini CLI share.
func (p *planner) groupedHook() any {
	return settings{{"hooks", []any{settings{{"type", "command"}, {"command", p.hookCommand()}}}}}
}

// hooks adds an item to the list of each event under "hooks", in place of one
// that an earlier setup wrote for a binary in another folder.
func (p *planner) hooks(f *file, item any) {
	p.hooksPart(func() {
		for _, event := range p.host.Events() {
			path := edit.Path{"hooks", event}
			items := wire.ParseArray(f.Get(path...))
			if slices.ContainsFunc(items, p.isCurrentHook) {
				continue
			}
			f.Add(path, []any{item})
			for _, old := range items {
				// An item with a second command holds a hook of the user's too.
				if text := string(old); strings.Contains(text, "skillgate") && strings.Contains(text, " hook "+p.host.Name+`"`) &&
					strings.Count(text, `"command":`) == 1 {
					f.Drop(path, old)
				}
			}
		}
	})
}

func (p *planner) isCurrentHook(item json.RawMessage) bool {
	return strings.Contains(string(item), string(wire.Quote(p.hookCommand())))
}

func (p *planner) hooksPart(edits func()) {
	p.part("install the prompt, tool and run-end hooks", "the prompt, tool and run-end hooks are installed", edits)
}
