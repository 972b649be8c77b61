package skillgate

import (
	"context"
	"encoding/json"

	"github.com/skillgate/skillgate/internal/core/gateway"
	"github.com/skillgate/skillgate/internal/core/policy"
)

// A Use is one call of a tool, as rules see it. Skills and permissions know a
// program's built-in tools as Read, Grep, Glob, Edit, Write, Bash, WebFetch
// and WebSearch.
type Use struct {
	Tool    string
	Command string // the line that Bash runs
	Path    string // the file or folder that a file tool works on
	URL     string // the address that WebFetch gets
}

// A Question asks the user whether a use may go ahead.
type Question struct {
	Use
	Arguments json.RawMessage // set if the tool is the catalog's
	Skill     string          // set, with the Tool "Skill", if the model wants to load one
	Note      string          // what else the user should know, such as what has changed since they last agreed
	EveryTime bool            // Always counts as Once
}

// A Confirm puts a [Question] to the user.
type Confirm func(context.Context, Question) (Answer, error)

func (confirm Confirm) forCore() gateway.Confirm {
	if confirm == nil {
		return nil
	}
	return func(ctx context.Context, q gateway.Question) (gateway.Answer, error) {
		answer, err := confirm(ctx, Question{
			Use:       Use{q.Tool, q.Command, q.Path, q.URL},
			Arguments: q.Arguments, Skill: q.Skill, Note: q.Note(), EveryTime: q.EveryTime,
		})
		return gateway.Answer(answer), err
	}
}

// An Answer is the user's reply to a [Question].
type Answer int

// The answers.
const (
	No     = Answer(gateway.No)
	Once   = Answer(gateway.Once)
	Always = Answer(gateway.Always) // remembered for later runs and processes
)

func (r *Run) use(u Use) policy.Use {
	return policy.Use{Tool: u.Tool, Command: u.Command, Path: u.Path, URL: u.URL, Dir: r.gateway.Config().Dir}
}

// Offers reports whether to offer the model one of the program's built-in
// tools: whether the permissions and the active skills leave any use of it.
func (r *Run) Offers(tool string) bool {
	use := r.use(Use{Tool: tool})
	return r.core.Limits().Offers(use) && !r.gateway.Config().Permissions.Hides(use)
}

// Authorize returns nil if a built-in tool may be used in this way, after
// asking the user if need be. Reading the project and the skills' folders is
// free; anything else needs a rule, a skill's pre-approval or the user's
// consent. The error is worded for the model.
func (r *Run) Authorize(ctx context.Context, u Use) error {
	use := r.use(u)
	_, err := r.core.Authorize(ctx, use, r.gateway.BuiltinDefault(use, r.readable), r.caller)
	return err
}

// Withholds reports whether a search that was authorized must pass over one of
// the files that it comes to: one that is denied, or that a rule asks about
// though the user was not asked about the search.
func (r *Run) Withholds(search Use, file string) bool {
	verdict := func(path string) policy.Verdict {
		v, _ := r.core.Judge(r.use(Use{Tool: search.Tool, Path: path}), policy.Allow)
		return v
	}
	v := verdict(file)
	return v == policy.Deny || v == policy.Ask && verdict(search.Path) != policy.Ask
}

// Touch notes that the run has read or written a file, which so joins the
// skills' $FILE_CONTEXT.
func (r *Run) Touch(path string) { r.core.Touch(path) }
