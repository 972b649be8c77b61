//go:build unix

package main

import (
	"fmt"
	"time"
)

// model measures what the embedding model adds.
func (b *bench) model() {
	if !b.hasModel {
		return
	}
	byWords := b.newHome(b.Replay(b.serverDir))
	byMeaning := home{Home: byWords.Home, withModel: true}
	run(byMeaning.Command(b.Skillgate, "model", "embed"))

	ours, ratel := b.contenders(byMeaning)
	our, their := ours.start(), ratel.start()
	ourMS, _ := ours.searches(our, b.queries)
	theirMS, _ := ratel.searches(their, b.queries)
	time.Sleep(restingTime)
	printHeader("with the model, over MCP", "Skillgate", "@ratel-ai/mcp-server", "better by", "target")
	printRow("one search, ms", ourMS, theirMS, 0)
	printRow("memory at rest, MiB", our.footprint().mib, their.footprint().mib, 3)
	our.close()
	their.close()

	b.writeSkills(byWords, usualSkills)
	embedding := run(byMeaning.Command(b.Skillgate, "model", "embed"))
	t := medians(2*len(b.queries), b.prompts(byWords), b.prompts(byMeaning))
	fmt.Println()
	printHeader("1,000 skills and the servers' tools", "by words", "with the model", "grows by", "target")
	printGrowth("`hook`, ms", t[0], t[1], 2)
	fmt.Printf("| embedding the skills, once, s | | %s | | |\n", figure(embedding.ms/1000))
}
