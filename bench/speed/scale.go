//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/skillgate/skillgate/bench/rig"
)

// growth measures the commands whose time must not follow the size of their input, or no more than follow it.
func (b *bench) growth() {
	printHeader("ms", "small", "large", "grows by", "target")
	compare := func(what string, rounds int, limit float64, small, large func() float64) {
		t := medians(rounds, small, large)
		printGrowth(what, t[0], t[1], limit)
	}
	compare("`hook`, from 1,000 tools to 100,000", len(b.queries), 3, b.hookAmong(1_000), b.hookAmong(100_000))
	compare("`status`, from 800 skills to 8,000", 3, 12, b.statusOf(800), b.statusOf(8_000))
	compare("`setup`, from 8 projects that share a server's name to 80", 3, 12, b.setupOf(8), b.setupOf(80))
}

func (b *bench) hookAmong(tools int) func() float64 {
	h := b.newHome(b.Replay(b.writeServers(tools)))
	run(h.Command(b.Skillgate, "list", "--json")).holding(fmt.Sprint("_", tools-1))
	return b.prompts(h)
}

func (b *bench) statusOf(skills int) func() float64 {
	h := b.newHome(nil)
	b.writeSkills(h, skills)
	return func() float64 { return run(h.Command(b.Skillgate, "status", "--json")).holding(fmt.Sprint(skills)).ms }
}

// setupOf moves the servers of Claude Code, each project of which has another under one name.
func (b *bench) setupOf(projects int) func() float64 {
	server := b.Replay(b.writeServers(10))["server0"]
	return func() float64 {
		h := b.newHome(nil)
		state := map[string]any{}
		for i := range projects {
			dir := filepath.Join(h.Dir, fmt.Sprint("project", i))
			rig.Check(os.MkdirAll(filepath.Join(dir, ".git"), 0o755))
			own := map[string]any{"command": server.Command, "args": server.Args, "env": map[string]string{"PROJECT": dir}}
			state[dir] = map[string]any{"mcpServers": map[string]any{"db": own}}
		}
		rig.Check(rig.WriteFile(filepath.Join(h.Dir, ".claude.json"), rig.Must(json.Marshal(map[string]any{"projects": state}))))
		took := run(h.Command(b.Skillgate, "setup", "claude", "--yes")).ms
		sample{output: string(rig.Must(os.ReadFile(h.Config)))}.holding(fmt.Sprint("project", projects-1))
		return took
	}
}

// scale compares a very large catalog with one a tenth of its size.
func (b *bench) scale() {
	small := b.atScale(1_000, 10_000)
	large := b.atScale(10_000, 100_000)
	printHeader("", "1,000 skills, 10,000 tools", "10,000 skills, 100,000 tools", "grows by", "target")
	for i, what := range []string{
		"`search` with an empty cache, ms", "its peak memory, MiB", "`search`, ms", "its peak memory, MiB",
		"`hook`, ms", "`list --json`, ms", "one search over MCP, ms", "`serve` at rest, MiB",
	} {
		printGrowth(what, small[i], large[i], 12)
	}
}

func (b *bench) atScale(skills, tools int) []float64 {
	h := b.newHome(b.Replay(b.writeServers(tools)))
	b.writeSkills(h, skills)

	forgetPeak()
	var latest sample
	search := func() float64 {
		latest = run(h.Command(b.Skillgate, "search", b.queries[0])).holding("__")
		return latest.ms
	}
	peak := func() float64 { return latest.peakMB }
	hook := b.hooks(h)
	cold := medians(3, func() float64 { clearCache(h); return search() }, peak)
	warm := medians(5, search, peak,
		func() float64 { return hook("$" + skillName(0) + " " + b.queries[0]).holding(skillName(0)).ms },
		func() float64 { return run(h.Command(b.Skillgate, "list", "--json")).holding(skillName(skills - 1)).ms })

	ours, _ := b.contenders(h)
	c := ours.start()
	defer c.close()
	ms, _ := ours.searches(c, b.queries)
	time.Sleep(restingTime)
	return append(append(cold, warm...), ms, c.footprint().mib)
}
