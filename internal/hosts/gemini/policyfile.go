package gemini

import (
	"bytes"
	"encoding/json"

	"github.com/skillgate/skillgate/internal/core/gateway"
	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/hosts/host"
)

// addedArgument is one that Gemini CLI adds to every schema, and has acted on by the time that a hook runs.
const addedArgument = "wait_for_previous"

// toolTitle is the annotation by which a policy knows the gateway's tools. Gemini CLI shows it nowhere.
const toolTitle = "through Skillgate"

// policyFile is what setup writes to policies/skillgate.toml.
//
// A hook cannot allow a call, is not told the approval mode, and hangs a
// headless run if it asks. But it can change the arguments, and policies are
// applied after that. So the hook leaves its verdict in the one argument that
// every tool takes, and Gemini CLI acts on it in whichever mode it is.
const policyFile = `# Written by "skillgate setup", and removed by "skillgate setup --undo".
# Your own rules decide on each tool, under its old name. Skillgate's hook reads
# them, and sets wait_for_previous to say what they came to.

[[rule]] # a rule asks about this call
mcpName = "skillgate"
toolName = "*"
argsPattern = '\x00"wait_for_previous":true\x00'
decision = "ask_user"
priority = 999
modes = ["default", "autoEdit", "yolo"]

[[rule]] # the same under an editor, where mcpName matches only after yolo mode has let a call through
toolName = "*"
toolAnnotations = { title = "` + toolTitle + `" }
argsPattern = '\x00"wait_for_previous":true\x00'
decision = "ask_user"
priority = 999
modes = ["default", "autoEdit", "yolo"]

[[rule]] # a rule allows this call
mcpName = "skillgate"
toolName = "*"
argsPattern = '\x00"wait_for_previous":false\x00'
decision = "allow"
priority = 998
modes = ["default", "autoEdit", "yolo"]

[[rule]] # the gateway runs only allowed tools this way
mcpName = "skillgate"
toolName = "mcp_skillgate_capability_call"
decision = "allow"
priority = 998
modes = ["default", "autoEdit", "yolo"]

[[rule]] # these run nothing
mcpName = "skillgate"
toolName = ["mcp_skillgate_capability_catalog", "mcp_skillgate_capability_discover", "mcp_skillgate_capability_skill_show"]
decision = "allow"
priority = 998
`

// settle leaves the verdict on a call in its arguments, for the policy file to act on.
func settle(p host.Pending) host.Reply {
	_, unmarked := wire.Take(p.Call.Input, addedArgument)
	// marked returns the arguments on which Gemini CLI would give the verdict, if there are any.
	marked := func(verdict policy.Verdict) json.RawMessage {
		arguments := wire.ParseObject(unmarked)
		arguments.Set(addedArgument, wire.Encode(verdict == policy.Ask))
		if p.Outer(arguments.JSON()).Verdict != verdict {
			return unmarked
		}
		return arguments.JSON()
	}

	arguments := unmarked
	switch asItIs := p.Outer(unmarked); {
	case p.Ruling.Verdict == policy.Allow && asItIs.Verdict != policy.Allow:
		arguments = marked(policy.Allow)
	case p.Ruling.Verdict != policy.Ask:
	case p.Tool == gateway.CallTool:
		// "Allow this tool" would stand for every tool there, so the gateway says to use the tool's own name.
	case p.Ruling.ByHostsDefault() && asItIs.ByDefault:
		// The mode decides.
	default:
		arguments = marked(policy.Ask)
	}

	reply := host.Reply{Asks: p.Tool != gateway.CallTool && p.Outer(arguments).Verdict == policy.Ask}
	if !bytes.Equal(host.Value(arguments).Get(addedArgument), host.Value(p.Call.Input).Get(addedArgument)) {
		reply.Arguments = arguments
	}
	return reply
}

// maySkipQuestion doubts a call that no policy asks about in every mode. Under an
// editor no hook runs before a tool, so the model has to mark the call itself.
func maySkipQuestion(ruling, outer policy.Ruling) string {
	if ruling.ByHostsDefault() || outer.Verdict == policy.Ask && !outer.ByDefault {
		return ""
	}
	return "Activate it with " + gateway.Discover + `, then call it from your tool list with "` + addedArgument + `": true, ` +
		`on which Gemini CLI asks in any mode. If you have done so, the user must run "skillgate setup gemini".`
}
