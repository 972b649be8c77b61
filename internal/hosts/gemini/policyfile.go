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
	case p.ByHostsDefault && (asItIs.ByDefault || p.Tool == gateway.CallTool):
		// The mode decides. Through capability_call the gateway says to use the tool's own name.
	default:
		arguments = marked(policy.Ask)
	}

	// An answer of "always" for capability_call would stand for every tool, unless a rule overrides it.
	outer := p.Outer(arguments)
	reply := host.Reply{Asks: outer.Verdict == policy.Ask && (p.Tool != gateway.CallTool || !outer.ByDefault)}
	if !bytes.Equal(host.Value(arguments).Get(addedArgument), host.Value(p.Call.Input).Get(addedArgument)) {
		reply.Arguments = arguments
	}
	return reply
}
