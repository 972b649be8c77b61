// Package skillgate adds Agent Skills and a capability gateway to a Go
// program's own agent.
//
// The user's skills and MCP tools, and any optional tools of the program's own,
// stay out of the model's context. The model gets a short guide and four small
// tools with which to find, load and call the rest.
//
// Open a [Gateway] once, and begin a [Run] for each prompt:
//
//	gw, err := skillgate.Open(skillgate.Options{})
//	if err != nil {
//		return err
//	}
//	defer gw.Close()
//
//	run, err := gw.Begin(ctx, prompt, skillgate.RunOptions{})
//	if err != nil {
//		return err
//	}
//	defer run.End()
//
// Send [Run.Message] as the user's turn. Before each request to the model, take
// [Run.SystemPrompt] and [Run.Tools] afresh, since a call may have activated a
// skill or a tool. Pass each of the model's calls of those tools to [Run.Call].
//
// A program with file or shell tools of its own offers only those that
// [Run.Offers] allows, and asks [Run.Authorize] before it runs one. The user's
// permissions and the active skills' restrictions then cover them too.
//
// To parse and render skill files without a gateway, see package
// [github.com/skillgate/skillgate/skill].
package skillgate
