//go:build unix

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/skillgate/skillgate/bench/rig"
)

const usualSkills = 1000

// commands measures whole processes on 1,000 skills.
func (b *bench) commands() {
	h := b.newHome(nil)
	root := b.writeSkills(h, usualSkills)
	last := skillName(usualSkills - 1)
	withTools := b.newHome(b.Replay(b.serverDir))
	edited := filepath.Join(b.writeSkills(withTools, usualSkills), last, "SKILL.md")
	run(withTools.Command(b.Skillgate, "list"))

	list := func() float64 { return run(h.Command(b.Skillgate, "list")).holding(last).ms }
	hook := b.hooks(withTools)
	edits := 0
	t := medians(15,
		func() float64 { return run(h.Command(tool("node_modules/.bin/openskills"), "list")).holding(last).ms },
		func() float64 { clearCache(h); return list() },
		list,
		func() float64 {
			edits++
			mark := fmt.Sprint("edit number ", edits)
			rig.Check(os.WriteFile(edited, fmt.Appendf(nil, "---\nname: %s\ndescription: Was edited.\n---\n%s\n", last, mark), 0o644))
			time.Sleep(100 * time.Millisecond) // a person is no quicker
			return hook("$" + last + " " + b.queries[edits%len(b.queries)]).holding(mark).ms
		},
		b.prompts(withTools),
		func() float64 { return run(h.Command("node", tool("skills-ref-validate.mjs"), root)).ms },
		func() float64 { return run(h.Command(b.Skillgate, "lint", root)).ms },
	)

	printHeader("whole process, 1,000 skills of 4 KB", "Skillgate", "peer", "better by", "target")
	printRow("`list` beside `openskills list`, ms", t[2], t[0], 5)
	printRow("the same with an empty cache, ms", t[1], t[0], 3)
	printRow("`hook`, with the servers' tools too, beside `openskills list`, ms", t[4], t[0], 12)
	printRow("the same, first after a skill is edited, ms", t[3], t[0], 8)
	printRow("`lint` beside `skills-ref` as a library, ms", t[6], t[5], 5)
}

// prompts returns a measurement that gives the hook each of the queries in turn.
func (b *bench) prompts(h home) func() float64 {
	hook := b.hooks(h)
	next := 0
	return func() float64 {
		next++
		return hook(b.queries[next%len(b.queries)]).ms
	}
}

// hooks returns a function that runs the prompt hook, each time in a new conversation.
func (b *bench) hooks(h home) func(prompt string) sample {
	conversations := 0
	return func(prompt string) sample {
		conversations++
		cmd := h.Command(b.Skillgate, "hook", "gemini")
		cmd.Stdin = bytes.NewReader(rig.Must(json.Marshal(map[string]string{
			"hook_event_name": "BeforeAgent", "session_id": fmt.Sprint(conversations), "cwd": h.Project, "prompt": prompt,
		})))
		return run(cmd)
	}
}

func clearCache(h home) { rig.Check(os.RemoveAll(filepath.Join(h.Dir, ".cache"))) }

func readQueries(path string) []string {
	var queries []string
	for line := range strings.Lines(string(rig.Must(os.ReadFile(path)))) {
		var row struct{ Query string }
		rig.Check(json.Unmarshal([]byte(line), &row))
		queries = append(queries, row.Query)
	}
	return queries
}
