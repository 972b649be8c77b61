package route

import (
	"cmp"
	"slices"
	"strings"
)

// maxPurpose is the most bytes that [Purpose] returns.
const maxPurpose = 80

// actions are the verbs that nearly every server's tools have, so they tell none apart.
const actions = " add apply batch call check close create delete describe do download edit execute fetch find generate get handle list " +
	"make manage move open patch post put read remove retrieve run save search send set show start stop take update upload use view write "

func isAction(folded string) bool { return isAmong(folded, actions) }

// A subject is what some of a server's tools act on.
type subject struct {
	label string
	tools int
}

// Purpose says in a few words what one server's tools are for: the things that
// they act on, such as "pull requests, issues, repositories". A few tools are
// each named in plain words, and one alone is described in its own.
func Purpose(tools []Doc) string {
	const fewTools, mostParts = 3, 6
	if len(tools) == 0 {
		return ""
	}
	if opening := openingWords(tools[0].Description); len(tools) == 1 && opening != "" {
		return opening
	}
	var parts []string
	for _, s := range subjectsOf(tools) {
		parts = append(parts, s.label)
	}
	if len(tools) <= fewTools || len(parts) < 2 {
		parts = nil
		for i := range tools {
			parts = append(parts, strings.Join(nameWords(ownName(&tools[i])), " "))
		}
	}
	var purpose string
	for _, part := range parts[:min(len(parts), mostParts)] {
		longer := strings.TrimPrefix(purpose+", "+part, ", ")
		if len(longer) <= maxPurpose {
			purpose = longer
		}
	}
	return purpose
}

// openingWords returns a description's first sentence, or as many whole words of it as fit.
func openingWords(description string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(description), "\n")
	sentence := strings.TrimRight(line[:sentenceEnd(line)], ". \r")
	if len(sentence) <= maxPurpose {
		return sentence
	}
	cut := head(sentence, maxPurpose-len("…"))
	if space := strings.LastIndexByte(cut, ' '); space > 0 {
		cut = cut[:space]
	}
	return cut + "…"
}

// subjectsOf returns the subjects of the tools' names, the commonest first.
// Those that open with the same word are one: "issue" and "issue comments".
func subjectsOf(tools []Doc) []subject {
	prefixes := sharedPrefixes(tools)
	var order []term
	phrases := map[term][][]string{}
	add := func(phrase []string) {
		t := wordTerm(phrase[0])
		if phrases[t] == nil {
			order = append(order, t)
		}
		phrases[t] = append(phrases[t], phrase)
	}
	for i := range tools {
		name := nameWords(ownName(&tools[i]))
		if len(name) > 1 && prefixes[name[0]] {
			add(name[:1])
			name = name[1:]
		}
		if phrase := objectOf(name); len(phrase) > 0 {
			add(phrase)
		}
	}

	server := nameWords(tools[0].Server)
	var subjects []subject
	for _, t := range order {
		if label := sharedOpening(phrases[t]); !slices.Contains(server, label) && label != "api" {
			subjects = append(subjects, subject{label, len(phrases[t])})
		}
	}
	slices.SortStableFunc(subjects, func(a, b subject) int { return cmp.Compare(b.tools, a.tools) })
	return subjects
}

// sharedPrefixes returns the words that open a quarter of the names or more, as a product's name does.
func sharedPrefixes(tools []Doc) map[string]bool {
	counts := map[string]int{}
	prefixes := map[string]bool{}
	for i := range tools {
		if name := nameWords(ownName(&tools[i])); len(name) > 1 && !isAction(name[0]) {
			counts[name[0]]++
			prefixes[name[0]] = counts[name[0]] >= max(3, len(tools)/4)
		}
	}
	return prefixes
}

func nameWords(name string) (folded []string) {
	for word, shape := range words(head(name, maxName)) {
		if shape == plain {
			folded = append(folded, fold(word))
		}
	}
	return folded
}

// objectOf returns the first run of words in a name that are neither verbs nor filler.
func objectOf(name []string) []string {
	isFiller := func(word string) bool { return isAction(word) || commonnessOf(word) == stop }
	for len(name) > 0 && isFiller(name[0]) {
		name = name[1:]
	}
	if end := slices.IndexFunc(name, isFiller); end >= 0 {
		return name[:end]
	}
	return name
}

// sharedOpening returns the words that all the phrases open with. The last is
// in its longest spelling, which is the plural if a name has that.
func sharedOpening(phrases [][]string) string {
	shared := slices.Clone(phrases[0])
	for _, phrase := range phrases[1:] {
		n := 0
		for n < min(len(shared), len(phrase)) && wordTerm(shared[n]) == wordTerm(phrase[n]) {
			n++
		}
		shared = shared[:n]
	}
	last := len(shared) - 1
	for _, phrase := range phrases {
		if len(phrase[last]) > len(shared[last]) {
			shared[last] = phrase[last]
		}
	}
	return strings.Join(shared, " ")
}
