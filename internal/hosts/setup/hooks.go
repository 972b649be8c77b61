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

// A Shell is what a host runs its hooks in on Windows. Elsewhere all hosts use a POSIX shell.
type Shell int

// The shells.
const (
	Bash Shell = iota
	PowerShell
)

// HookCommand returns the line that the host's shell runs.
func (p *Planner) HookCommand(onWindows Shell) string {
	if runtime.GOOS != "windows" {
		onWindows = Bash
	}
	return onWindows.quote(filepath.ToSlash(p.Program)) + p.hookArguments()
}

func (p *Planner) hookArguments() string {
	if p.Sharing {
		return " hook " + p.Host.Name + " --shared" // it yields to a hook of the user's own
	}
	return " hook " + p.Host.Name
}

// quote returns a program's path as the start of a command.
func (s Shell) quote(program string) string {
	quoted, _ := syntax.Quote(program, syntax.LangBash) // only a null byte has no quoting, and no path has one
	if s == PowerShell && quoted != program {
		return "& '" + strings.ReplaceAll(program, "'", "''") + "'" // without &, a quoted path is only a string
	}
	return quoted
}

// GroupedHook returns our hook in the shape that several hosts share: a group of commands.
func (p *Planner) GroupedHook(onWindows Shell) Settings {
	return Object("hooks", []any{Object("type", "command").With("command", p.HookCommand(onWindows))})
}

// Hooks adds an item to the list of each event under "hooks", in place of one
// that an earlier setup wrote in another form or for a binary in another folder.
func (p *Planner) Hooks(f *File, item Settings) {
	want := wire.Encode(item)
	p.HooksPart(func() {
		for _, event := range p.Host.Events() {
			path := edit.Path{"hooks", event}
			ours := slices.DeleteFunc(wire.ParseArray(f.Get(path...)), func(item json.RawMessage) bool { return !p.IsOurHook(item) })
			if slices.ContainsFunc(ours, func(item json.RawMessage) bool { return hasTexts(item, want) }) {
				continue
			}
			f.Add(path, []any{item})
			for _, old := range ours {
				// An item with a second command holds a hook of the user's too.
				if strings.Count(string(old), `"command":`) <= 1 {
					f.Drop(path, old)
				}
			}
		}
	})
}

// IsOurHook reports whether an item of a host's hooks runs Skillgate's.
func (p *Planner) IsOurHook(item json.RawMessage) bool {
	text := string(item)
	return strings.Contains(text, p.hookArguments()+`"`) && (strings.Contains(text, programName) || strings.Contains(text, filepath.Base(p.Program)))
}

// hasTexts reports whether item has every string that want has. The user may have added a timeout to it.
func hasTexts(item, want json.RawMessage) bool {
	inner := wire.ParseArray(want)
	for _, member := range wire.ParseObject(want) {
		inner = append(inner, member.Value)
	}
	if inner == nil {
		return strings.Contains(string(item), string(want))
	}
	return !slices.ContainsFunc(inner, func(value json.RawMessage) bool { return !hasTexts(item, value) })
}

// VersionedHooks is [Planner.Hooks] for a file that must state the version of its format.
func (p *Planner) VersionedHooks(f *File, item Settings) {
	if f.Get("version") == nil {
		p.Edit(func() { f.Set(edit.Path{"version"}, 1) })
	}
	p.Hooks(f, item)
}

// HooksPart makes the edits that install the hooks.
func (p *Planner) HooksPart(edits func()) {
	p.Part("install the hooks", "the hooks are installed", edits)
}
