package route

// An action is a set of the kinds of thing that a tool does, or that a text asks for.
type action uint8

const (
	getting action = 1 << iota
	finding
	creating
	changing
	removing

	writing = creating | changing | removing
)

// actionOf returns what a word asks for, or says that a tool does.
func actionOf(folded string) action {
	switch {
	case isAmong(folded, " get read show view fetch retrieve describe see check what whats "):
		return getting
	case isAmong(folded, " search find look lookup query list which any where "):
		return finding
	case isAmong(folded, " create add new make write post send open put generate publish save tell "):
		return creating
	case isAmong(folded, " update edit change set patch modify mark move rename close "):
		return changing
	case isAmong(folded, " delete remove drop archive stop kill cancel uninstall "):
		return removing
	}
	return 0
}

// toolAction returns the action of the first verb in a tool's name.
func toolAction(d *Doc) action {
	if d.Kind != Tool {
		return 0
	}
	for _, word := range nameWords(ownName(d)) {
		if a := actionOf(word); a != 0 {
			return a
		}
	}
	return 0
}
