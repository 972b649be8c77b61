package route

import (
	"bytes"
	"math"
	"slices"
	"strings"
)

// describeServers records which tools are on one server, and how typical of it each is.
func describeServers(analyses []analysis) {
	for start := 0; start < len(analyses); {
		end := start + 1
		for end < len(analyses) && onOneServer(&analyses[start], &analyses[end]) {
			end++
		}
		tools := analyses[start:end]
		if !isUnchanged(tools) {
			for i, typical := range typicality(tools) {
				tools[i].record[recordTypical] = uint32(100 * typical)
			}
		}
		for i := range tools {
			tools[i].record[recordServerStart] = uint32(start)
			tools[i].record[recordServerEnd] = uint32(end)
		}
		start = end
	}
}

// isUnchanged reports whether the tools are just those of a server in the earlier index.
func isUnchanged(tools []analysis) bool {
	start := tools[0].record[recordServerStart]
	return !slices.ContainsFunc(tools, func(a analysis) bool {
		return a.record[recordServerStart] != start || a.record[recordServerEnd] != start+uint32(len(tools))
	})
}

func onOneServer(a, b *analysis) bool {
	server := a.names[:bytes.Index(a.names, []byte(separator))+1]
	return a.isTool() && b.isTool() && bytes.HasPrefix(b.names, server)
}

func (a *analysis) isTool() bool { return a.record[recordFlags]&isSkill == 0 }

func (a *analysis) lastName() string {
	names := bytes.TrimSuffix(a.names, []byte(separator))
	return string(names[bytes.LastIndex(names, []byte(separator))+1:])
}

// typicality says, from 0 to 1, how common among a server's tools the rarest
// word of each name is. People ask for get_issue more than for get_issue_watchers.
func typicality(tools []analysis) []float64 {
	shares := make([]float64, len(tools))
	if !tools[0].isTool() {
		return shares
	}
	names := make([][]string, len(tools))
	counts := map[string]int{}
	for i := range tools {
		names[i] = nameWords(tools[i].lastName())
		for j, word := range names[i] {
			names[i][j] = strings.TrimSuffix(word, "s")
			counts[names[i][j]]++
		}
	}
	for i, name := range names {
		rarest := len(tools)
		for _, word := range name {
			if counts[word] < rarest && !isAction(word) {
				rarest = counts[word]
			}
		}
		shares[i] = math.Sqrt(float64(rarest) / float64(len(tools)))
	}
	return shares
}

// serverEvidence says how far the words point to a tool's server as a whole. A word
// does when many of its tools have it, and few other documents do.
func (ix *Index) serverEvidence(clues []clue, doc int) (sum float64) {
	start := int(ix.record(doc, recordServerStart))
	end := int(ix.record(doc, recordServerEnd))
	for i := range clues {
		c := &clues[i]
		if c.kind != wordClue {
			continue
		}
		inside := float64(c.postings.before(end) - c.postings.before(start))
		ofServer := inside / float64(end-start+2)
		ofCatalog := inside / float64(c.postings.len()+1)
		sum += c.worth * ofCatalog * math.Sqrt(ofServer)
	}
	return sum
}
