package policy

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A kind says what a tool works on, and so what its patterns hold in parentheses.
type kind int

const (
	otherTool kind = iota
	shellTool
	readTool
	writeTool
	fetchTool
	searchTool
)

func kindOf(tool string) kind {
	switch strings.ToLower(tool) {
	case "bash":
		return shellTool
	case "read", "grep", "glob":
		return readTool
	case "edit", "write", "multiedit", "notebookedit":
		return writeTool
	case "webfetch":
		return fetchTool
	case "websearch":
		return searchTool
	}
	return otherTool
}

// A pattern is Tool or Tool(spec). A malformed one lets nothing through, and
// holds back the whole tool.
type pattern struct {
	tool string
	spec string // empty for every use of the tool
	err  error
}

// ToolOf returns the tool, or the glob of tools, that a pattern names, and an
// error if the pattern is malformed.
func ToolOf(text string) (string, error) {
	p := parse(text)
	if p.err != nil {
		return p.tool, fmt.Errorf("pattern %q: %w", text, p.err)
	}
	return p.tool, nil
}

func parse(text string) pattern {
	tool, rest, open := strings.Cut(strings.TrimSpace(text), "(")
	spec, closed := strings.CutSuffix(rest, ")")
	p := pattern{tool: strings.TrimSpace(tool), spec: strings.TrimSpace(spec)}
	switch {
	case p.tool == "":
		p.err = errors.New("it names no tool")
	case open != closed || strings.Contains(tool, ")"):
		p.err = errors.New("its parentheses do not pair up")
	case strings.Contains(tool, ","):
		p.err = errors.New("give each tool an entry of its own")
	case open && p.spec == "":
		p.err = errors.New("its parentheses are empty; leave them out to mean every use")
	case p.spec == "*":
		p.spec = ""
	case open:
		p.err = p.checkSpec()
	}
	return p
}

func (p pattern) checkSpec() error {
	switch kindOf(p.tool) {
	case shellTool:
		return nil
	case readTool, writeTool:
		return checkPathSpec(p.spec)
	case fetchTool:
		return checkDomainSpec(p.spec)
	}
	return errors.New("only Bash, WebFetch and the file tools take a pattern in parentheses")
}

// names reports whether the pattern is about u's tool. To hold a use back it
// may be spelt loosely: in any letter case, and as any host would write it.
func (p pattern) names(u Use, loosely bool) bool {
	matches := func(name string) bool { return p.matchesName(name, loosely) }
	return matches(u.Tool) || slices.ContainsFunc(u.Aliases, matches) || loosely && p.plainlyMeans(u)
}

// plainlyMeans reports whether the pattern is another spelling of a server's
// tool, such as db.drop or mcp__skillgate__db__drop, or is the server's name.
func (p pattern) plainlyMeans(u Use) bool {
	if u.Server == "" || kindOf(p.tool) != otherTool {
		return false
	}
	glob := strings.ToLower(p.tool)
	server := strings.ToLower(u.Server)
	tool := strings.ToLower(u.ServerTool)
	for _, prefix := range []string{"", "mcp__", "mcp_", "mcp__skillgate__", "mcp_skillgate_", "skillgate__", "skillgate_"} {
		rest, ok := strings.CutPrefix(glob, prefix)
		if !ok {
			continue
		}
		if rest == server || Matches(rest, strings.ToLower(u.Tool)) {
			return true
		}
		for _, separator := range []string{".", "_", ":"} {
			if toolGlob, ok := strings.CutPrefix(rest, server+separator); ok && Matches(toolGlob, tool) {
				return true
			}
		}
	}
	return false
}

func (p pattern) matchesName(name string, anyCase bool) bool {
	glob := p.tool
	if anyCase || kindOf(name) != otherTool {
		glob, name = strings.ToLower(glob), strings.ToLower(name)
	}
	if glob == "edit" && kindOf(name) == writeTool {
		return true
	}
	if server, ok := strings.CutPrefix(glob, "mcp__"); ok && !strings.Contains(server, "__") {
		glob += "__*" // mcp__server stands for all of its tools
	}
	return Matches(glob, name)
}

// reaches is names, except that Read(path) also speaks for the tools that search that path.
func (p pattern) reaches(u Use, loosely bool) bool {
	if p.spec != "" && strings.EqualFold(p.tool, "Read") && kindOf(u.Tool) == readTool {
		return true
	}
	return p.names(u, loosely)
}

type patterns []pattern

func parseAll(texts []string) patterns {
	ps := make(patterns, len(texts))
	for i, text := range texts {
		ps[i] = parse(text)
	}
	return ps
}

// cover reports whether all of u is certain to match.
func (ps patterns) cover(u Use) bool {
	var commands []string
	for _, p := range ps {
		if p.err != nil || !p.reaches(u, false) {
			continue
		}
		switch kind := kindOf(p.tool); {
		case p.spec == "",
			kind == fetchTool && coversURL(p.spec, u.URL),
			(kind == readTool || kind == writeTool) && coversPath(p.spec, u):
			return true
		case kind == shellTool:
			commands = append(commands, p.spec)
		}
	}
	return len(commands) > 0 && ps.coverLine(commands, u)
}

// touch reports whether any part of u may match.
func (ps patterns) touch(u Use) bool {
	var commands []string
	for _, p := range ps {
		if !p.reaches(u, true) {
			continue
		}
		switch kind := kindOf(p.tool); {
		case p.spec == "", p.err != nil,
			kind == fetchTool && touchesURL(p.spec, u.URL),
			(kind == readTool || kind == writeTool) && touchesPath(p.spec, u):
			return true
		case kind == shellTool:
			commands = append(commands, p.spec)
		}
	}
	return len(ps) > 0 && kindOf(u.Tool) == shellTool && ps.touchLine(commands, u)
}

// touchAll reports whether every use of u's tool matches.
func (ps patterns) touchAll(u Use) bool {
	return slices.ContainsFunc(ps, func(p pattern) bool {
		return (p.spec == "" || p.err != nil) && p.reaches(u, true)
	})
}

// Matches reports whether a glob, in which * is any text and nothing else is special, matches all of a name.
func Matches(glob, name string) bool {
	if !strings.Contains(glob, "*") {
		return glob == name
	}
	return match(strings.Split(glob, "*"), name)
}

// match reports whether text is the pieces in order, with anything between them.
func match(pieces []string, text string) bool {
	last := len(pieces) - 1
	if last == 0 {
		return text == pieces[0]
	}
	text, ok := strings.CutPrefix(text, pieces[0])
	for i := 1; ok && i < last; i++ {
		_, text, ok = strings.Cut(text, pieces[i])
	}
	return ok && strings.HasSuffix(text, pieces[last])
}
