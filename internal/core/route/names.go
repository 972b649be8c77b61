package route

import (
	"bytes"
	"iter"
	"slices"
	"strings"
)

// maxName is the longest text, in bytes, that is compared with names.
const maxName = 256

// nameTerms returns the terms under which a document is found by name.
func nameTerms(d *Doc) (terms []term) {
	for _, name := range append([]string{d.Name}, d.Aliases...) {
		terms = append(terms, nameTerm(name))
		terms = append(terms, typoTerms(name)...)
	}
	if d.Kind == Tool {
		terms = append(terms, qualifiedTerm(d.Server+ownName(d)))
	}
	return terms
}

// splitNames returns a document's server, and the rest of its names as stored.
func (ix *Index) splitNames(doc int) (server, names []byte) {
	server, names, _ = bytes.Cut(ix.part(ix.names, doc, recordNameEnd), []byte(separator))
	return server, names
}

func (ix *Index) server(doc int) string {
	server, _ := ix.splitNames(doc)
	return string(server)
}

// Name returns a document's catalog name.
func (ix *Index) Name(doc int) string {
	_, names := ix.splitNames(doc)
	name, _, _ := bytes.Cut(names, []byte(separator))
	return string(name)
}

// spellings yields a document's name, and then its aliases.
func (ix *Index) spellings(doc int) iter.Seq[[]byte] {
	_, names := ix.splitNames(doc)
	return splitStrings(names)
}

func (ix *Index) hasSpelling(doc int, matches func(spelling []byte) bool) bool {
	for spelling := range ix.spellings(doc) {
		if matches(spelling) {
			return true
		}
	}
	return false
}

// named returns the documents that have this name or alias, in any letter case.
func (ix *Index) named(name string) (docs []int) {
	folded := fold(name)
	for doc := range ix.docsUnder(nameTerm(name)) {
		if ix.hasSpelling(doc, func(spelling []byte) bool { return fold(string(spelling)) == folded }) {
			docs = append(docs, doc)
		}
	}
	return docs
}

// Lookup finds a document by its exact catalog name, a skill by an alias, or a
// tool by its server's name and its own, joined as hosts join them:
// mcp__git__git_log, mcp_git_git_log, git_git_log, git/git_log or git.git_log.
func (ix *Index) Lookup(name string, kind Kind) (doc int, ok bool) {
	docs := slices.DeleteFunc(ix.named(name), func(doc int) bool { return !ix.isKind(doc, kind) })
	for _, doc := range docs {
		if ix.Name(doc) == name {
			return doc, true
		}
	}
	for _, doc := range docs {
		if ix.is(doc, isSkill) && ix.hasSpelling(doc, func(alias []byte) bool { return string(alias) == name }) {
			return doc, true
		}
	}
	if tools := ix.qualified(name); len(tools) == 1 && kind != Skill {
		return tools[0], true
	}
	return 0, false
}

// qualifiedTerm is the same for a server's name and a tool's, however they are joined.
func qualifiedTerm(name string) term {
	return hash(qualifiedSeed, strings.Map(func(r rune) rune {
		if classOf(r) == other {
			return -1
		}
		return r
	}, name))
}

// qualified returns the tools that a name gives together with their servers.
func (ix *Index) qualified(name string) (tools []int) {
	for _, prefix := range []string{"", "mcp__", "mcp_"} {
		rest, found := strings.CutPrefix(name, prefix)
		if !found || len(name) > maxName {
			continue
		}
		for doc := range ix.docsUnder(qualifiedTerm(rest)) {
			if !ix.is(doc, isSkill) && ix.isJoined(doc, rest) && !slices.Contains(tools, doc) {
				tools = append(tools, doc)
			}
		}
	}
	return tools
}

// isJoined reports whether a name is that of a tool's server, a joint, and the tool's own.
func (ix *Index) isJoined(doc int, name string) bool {
	server := ix.server(doc)
	return ix.hasSpelling(doc, func(tool []byte) bool {
		toolStart := len(name) - len(tool)
		return toolStart > len(server) && isAmong(name[len(server):toolStart], " __ _ / . : ") &&
			isRespelling(name[:len(server)], server) && isRespelling(name[toolStart:], string(tool))
	})
}

// isRespelling compares names of one length. Hosts put _ for the punctuation that they do not allow.
func isRespelling(typed, name string) bool {
	for i := range len(name) {
		if typed[i] != name[i] && (typed[i] != '_' || classOf(rune(name[i])) != other) {
			return false
		}
	}
	return true
}

// Nearest returns up to n documents whose names are most like name, best first.
func (ix *Index) Nearest(name string, kind Kind, n int) []int {
	if n <= 0 {
		return nil
	}
	name = head(name, maxName)
	eligible := ix.offered(kind)
	near := slices.Concat(ix.named(name), ix.misnamed(name, eligible))
	for _, c := range ix.rank(ix.readWords(name), shortlisted, eligible) {
		near = append(near, c.doc)
	}
	var docs []int
	for _, doc := range near {
		if len(docs) < n && eligible(doc) && !slices.Contains(docs, doc) {
			docs = append(docs, doc)
		}
	}
	return docs
}
