package vectors

import "slices"

// landmarks are texts that are embedded along with every catalog, so that any
// model's vectors can be read against them.
var landmarks = slices.Concat(ballast, chores, errands)

// ballast counts towards the center along with the entries. Without it, a
// catalog of one entry would have no vector left, and two would be opposites.
var ballast = []string{
	"Create a record with the given name.",
	"List the items that match a filter.",
	"Use when writing or reviewing a document.",
	"Get the current status of a service.",
	"Send a message to a person.",
	"Convert data from one format to another.",
	"Find the cause of a failure in a program.",
	"Look up facts about a place or a company.",
}

// chores are prompts that a coding agent answers with what it has.
var chores = []string{
	"rename this variable",
	"fix the failing line in this function",
	"add a null check here",
	"why does this return undefined",
	"what does this code do",
	"make the loop simpler",
	"move that helper into its own file",
	"remove the unused import",
	"add a comment above the method",
	"change the default value to 10",
	"thanks, looks good",
	"no, undo that",
	"continue",
	"what is the difference between these two",
	"explain this error message",
	"write a function that sorts the list",
	"the output is still wrong",
	"use a constant for that",
	"wrap it in a try block",
	"how do I reverse a string",
	"shorter please",
	"yes go ahead",
	"fix the typo in the label",
	"split this into two functions",
	"make the header sticky on that page",
	"the button label should say cancel",
	"bump the timeout in the config file",
	"add a flag to that script",
	"is this safe to call twice",
	"what is that variable for",
	"hmm, not quite",
	"keep going with the rest",
}

// errands are prompts that call for a service or for special knowledge.
var errands = []string{
	"open a ticket for this bug",
	"what did they say in the channel",
	"check the status of the deployment",
	"look up the customer in the database",
	"search the docs for this",
	"take a screenshot of the page",
	"list my open issues",
	"send the summary to the team",
	"who is on call today",
	"create a report from the data",
	"review this for security problems",
	"plan the migration to the new version",
	"design the architecture for this service",
	"schedule a meeting for tomorrow",
	"find the latest errors in production",
	"publish the release",
	"download the file from that link",
	"make a presentation about the results",
	"set up monitoring and alerts",
	"update the page in our wiki",
	"what is assigned to me this week",
	"tell the customer it is fixed",
	"our queries are slow, help me tune them",
	"how should we structure this for scale",
	"roll back last night's deploy",
	"save this to my notes",
	"what does the latest version of that library change",
	"get us ready for the audit",
	"why is the service down",
	"click through the signup flow",
	"write up the incident",
	"who owns this account",
}
