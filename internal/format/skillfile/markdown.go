package skillfile

import (
	"iter"
	"strings"
)

// A Block is a stretch of a body: prose, or the lines between two code fences.
// The fences themselves count as prose, so the blocks add up to the body.
type Block struct {
	Text     string
	Offset   int
	Code     bool
	Language string // in lower case
}

// Blocks splits a body at its code fences, those in lists and quotations included.
func Blocks(body string) iter.Seq[Block] {
	return func(yield func(Block) bool) {
		var block Block
		var open string
		offset := 0
		for line := range strings.Lines(body) {
			end := -1
			fence, info := cutFence(line)
			switch {
			case fence == "":
			case !block.Code:
				open = fence
				end = offset + len(line)
			case info == "" && strings.HasPrefix(fence, open):
				end = offset
			}
			if end >= 0 {
				block.Text = body[block.Offset:end]
				if !yield(block) {
					return
				}
				block = Block{Offset: end, Code: !block.Code, Language: language(info)}
			}
			offset += len(line)
		}
		block.Text = body[block.Offset:]
		yield(block)
	}
}

func cutFence(line string) (fence, info string) {
	for line != "" && (line[0] <= '9' || line[0] == '>') && strings.IndexByte(" \t>-*+.)0123456789", line[0]) >= 0 {
		line = line[1:]
	}
	if !strings.HasPrefix(line, "```") && !strings.HasPrefix(line, "~~~") {
		return "", ""
	}
	info = strings.TrimLeft(line, line[:1])
	if line[0] == '`' && strings.Contains(info, "`") {
		return "", ""
	}
	return line[:len(line)-len(info)], strings.TrimSpace(info)
}

func language(info string) string {
	info = strings.TrimLeft(info, "{.")
	if end := strings.IndexAny(info, " \t,:{}"); end >= 0 {
		info = info[:end]
	}
	return strings.ToLower(info)
}

// CutSpan splits a line of prose around its first `code span`. Without one, all is in before.
func CutSpan(line string) (before, ticks, span, after string) {
	start := strings.IndexByte(line, '`')
	if start < 0 {
		return line, "", "", ""
	}
	rest := strings.TrimLeft(line[start:], "`")
	ticks = line[start : len(line)-len(rest)]
	span, after, closed := strings.Cut(rest, ticks)
	if !closed {
		return line, "", "", ""
	}
	return line[:start], ticks, span, after
}
