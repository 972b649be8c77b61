// Package route indexes tools and skills, ranks them against a text, and
// decides whether one of them clearly matches.
//
// [Build] turns documents into bytes that [Open] reads in place, so that a
// new process can answer at once. [Index.Search] ranks; [Index.Route] also
// applies the tiers and gives an outcome. The same documents and text always
// give the same answer.
package route

import (
	"encoding/json"
	"fmt"
)

// Version changes whenever the stored form or the analysis of text does.
const Version = 8

// Kind tells tools from skills. In a query, the empty Kind means both.
type Kind string

const (
	Tool  Kind = "tool"
	Skill Kind = "skill"
)

// A Doc is a tool or a skill, as far as ranking cares.
type Doc struct {
	Kind    Kind
	Name    string
	Aliases []string // a tool's own name on its server; a skill's folder name

	Server, ServerDescription    string
	Description, Body, WhenToUse string
	Schema                       json.RawMessage // a tool's input schema

	Triggers, Paths []string
	Priority        int

	Builtin, UserInvocable, ModelInvocable bool
}

// Tier says what kind of evidence made a match.
type Tier string

// The tiers, in the order in which they decide.
const (
	Explicit    Tier = "explicit"
	Intent      Tier = "intent"
	Keyword     Tier = "keyword"
	Description Tier = "description"
	Extension   Tier = "extension"
)

// Outcome is what a prompt calls for.
type Outcome string

const (
	Activate  Outcome = "activate"  // one tool clearly matches
	Recommend Outcome = "recommend" // one skill clearly matches
	Hint      Outcome = "hint"      // some are worth a line each, and none is clear
	None      Outcome = "none"
)

// A Match is a document and how well it fits.
type Match struct {
	Doc   int     // the position in the documents given to Build
	Score float64 // from 0 to 1: the estimated chance that this is the one wanted
	Tier  Tier
	Clear bool     // it is to be activated or recommended, where the others are hints
	Why   []Reason // only when asked for
}

// A Miss is a document that came near to being named.
type Miss struct {
	Match
	Shortfall string // why it was not, in plain words
}

// A Reason is one piece of evidence. The amounts of a match add up to its log
// odds against nothing being wanted.
type Reason struct {
	Signal string  `json:"signal"`
	Detail string  `json:"detail,omitempty"`
	Value  float64 `json:"value"`  // what was measured
	Amount float64 `json:"amount"` // what it added
}

// String returns the reason as one line. A rule, which decides by itself, has no amount.
func (r Reason) String() string {
	text := r.Signal
	if r.Detail != "" {
		text += ": " + r.Detail
	}
	if r.Amount == 0 {
		return text
	}
	return fmt.Sprintf("%+.2f %s", r.Amount, text)
}

// A Query asks for a ranking.
type Query struct {
	Text    string
	Kind    Kind
	Limit   int   // 0 means 5
	Past    []Use // nil to rank without history
	Explain bool
	Skip    func(doc int) bool // asked only of a document that would be returned; may be nil
}

// Results are the best matches, best first. There are none if nothing fits, and
// more than the limit if the query names more.
type Results struct {
	Matches []Match
	Unique  bool // the first is the one asked for, beyond reasonable doubt
	Weak    bool // none is likely to fit
	Wording Wording
}

// A Prompt asks for a decision.
type Prompt struct {
	Text    string
	Files   []string  // given with the prompt; those that it names are found anyway
	Earlier []Wording // of the conversation's prompts, oldest first; the last [MaxEarlier] count
	Past    []Use
	Explain bool
	Skip    func(doc int) bool // as in a [Query]; a skipped skill can still be invoked
}

// A Decision is the answer to a prompt. Invoked skills are never among its matches.
type Decision struct {
	Outcome   Outcome
	Matches   []Match // at most five, of which only the first can be clear
	Missed    []Miss  // the nearest of the rest, when an explanation is asked for
	Wording   Wording
	FollowsUp bool // the prompt leans on the earlier ones
	Invoked   []Invocation
	Refused   []Invocation // named by the user, but not user-invocable
}

// An Invocation is "/name arguments" opening a prompt, or "$name" within it.
type Invocation struct {
	Doc       int
	Arguments string
	Slash     bool
}
