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

// commands measures whole processes on 1,000 skills.
func (b *bench) commands() {
	const skills = 1000
	h, withTools := rig.Must(b.NewHome(nil)), rig.Must(b.NewHome(b.Replay(b.serverDir)))
	root, last := b.writeSkills(h, skills), skillName(skills-1)
	edited := filepath.Join(b.writeSkills(withTools, skills), last, "SKILL.md")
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
			return hook("$" + last).holding(mark).ms
		},
		func() float64 { return hook(b.queries[edits%len(b.queries)]).ms },
		func() float64 { return run(h.Command("node", tool("skills-ref-validate.mjs"), root)).ms },
		func() float64 { return run(h.Command(b.Skillgate, "lint", root)).ms },
	)

	printHeader("whole process, 1,000 skills of 4 KB", "Skillgate", "peer", "better by", "target")
	printRow("`list` beside `openskills list`, ms", t[2], t[0], 5)
	printRow("the same with an empty cache, ms", t[1], t[0], 0)
	printRow("`hook`, with the servers' tools too, beside `openskills list`, ms", t[4], t[0], 12)
	printRow("the same, first after a skill is edited, ms", t[3], t[0], 0)
	printRow("`lint` beside `skills-ref` as a library, ms", t[6], t[5], 5)
}

// hooks returns a function that runs the prompt hook, each time in a new conversation.
func (b *bench) hooks(h rig.Home) func(prompt string) sample {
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

// scale compares a very large catalog with one a tenth of its size.
func (b *bench) scale() {
	const limit = 12
	small, large := b.atScale(1_000, 10_000), b.atScale(10_000, 100_000)
	printHeader("", "1,000 skills, 10,000 tools", "10,000 skills, 100,000 tools", "grows by", "target")
	for i, what := range []string{
		"`search` with an empty cache, ms", "its peak memory, MiB", "`search`, ms", "its peak memory, MiB",
		"`hook`, ms", "`list --json`, ms", "one search over MCP, ms", "`serve` at rest, MiB",
	} {
		growth := large[i] / small[i]
		fmt.Printf("| %s | %s | %s | %.1fx | %dx, %s |\n", what, figure(small[i]), figure(large[i]), growth, limit, metOrMissed(growth <= limit))
	}
}

func (b *bench) atScale(skills, tools int) []float64 {
	h := rig.Must(b.NewHome(b.Replay(b.writeServers(tools))))
	b.writeSkills(h, skills)

	var latest sample
	search := func() float64 {
		latest = run(h.Command(b.Skillgate, "search", b.queries[0])).holding("__")
		return latest.ms
	}
	peak, hook := func() float64 { return latest.peakMB }, b.hooks(h)
	cold := medians(3, func() float64 { clearCache(h); return search() }, peak)
	warm := medians(7, search, peak,
		func() float64 { return hook("$" + skillName(0) + " " + b.queries[0]).holding(skillName(0)).ms },
		func() float64 { return run(h.Command(b.Skillgate, "list", "--json")).holding(skillName(skills - 1)).ms })

	ours, _ := b.contenders(h)
	c := ours.start()
	defer c.close()
	ms, _ := ours.searches(c, b.queries)
	time.Sleep(restingTime)
	return append(append(cold, warm...), ms, c.footprint().mib)
}

func clearCache(h rig.Home) { rig.Check(os.RemoveAll(filepath.Join(h.Dir, ".cache"))) }

func readQueries(path string) []string {
	var queries []string
	for line := range strings.Lines(string(rig.Must(os.ReadFile(path)))) {
		var row struct{ Query string }
		rig.Check(json.Unmarshal([]byte(line), &row))
		queries = append(queries, row.Query)
	}
	return queries
}
