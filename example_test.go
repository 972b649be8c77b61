package skillgate_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"strings"

	"github.com/skillgate/skillgate"
)

// An agent's loop. A script stands in for the model, which here looks for a
// tool, activates it and calls it.
func Example() {
	ctx := context.Background()
	gw, err := skillgate.Open(skillgate.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer gw.Close()

	err = gw.Register(skillgate.Tool{Name: "tide_table", Description: "Look up the next high tide in a harbour."},
		func(context.Context, json.RawMessage) (string, error) { return "High tide is at 14:05.", nil })
	if err != nil {
		log.Fatal(err)
	}

	run, err := gw.Begin(ctx, "When can we sail?", skillgate.RunOptions{})
	if err != nil {
		log.Fatal(err)
	}
	defer run.End()

	for _, call := range []struct{ name, arguments string }{
		{"capability_catalog", `{"query": "high tide"}`},
		{"capability_discover", `{"name": "tide_table"}`},
		{"tide_table", `{}`},
	} {
		// A real agent sends run.SystemPrompt(), run.Tools() and the conversation here.
		offered := len(run.Tools())
		result := run.Call(ctx, call.name, json.RawMessage(call.arguments))
		firstLine, _, _ := strings.Cut(result.Text, "\n")
		fmt.Printf("%d tools; %s\n", offered, firstLine)
	}
	// Output:
	// 4 tools; tool tide_table(): Look up the next high tide in a harbour.
	// 4 tools; tide_table is active. Call it by name, from your tool list.
	// 5 tools; High tide is at 14:05.
}

// A skill that the user invokes is in the system prompt at once, and its
// restriction covers the program's own tools.
func ExampleGateway_Begin() {
	gw, err := skillgate.Open(skillgate.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer gw.Close()

	run, err := gw.Begin(context.Background(), "/rust-expert review src/lib.rs", skillgate.RunOptions{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(run.Skills(), strings.Contains(run.SystemPrompt(), "<active_skill>"))
	fmt.Println("Read:", run.Offers("Read"), "WebFetch:", run.Offers("WebFetch"))
	run.End()
	fmt.Println("Read:", run.Offers("Read"), "WebFetch:", run.Offers("WebFetch"))
	// Output:
	// [rust-expert] true
	// Read: true WebFetch: false
	// Read: true WebFetch: true
}

func ExampleRun_Authorize() {
	ctx := context.Background()
	gw, err := skillgate.Open(skillgate.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer gw.Close()

	run, err := gw.Begin(ctx, "Clean up.", skillgate.RunOptions{
		Confirm: func(_ context.Context, q skillgate.Question) (skillgate.Answer, error) {
			fmt.Println("asked about:", q.Command)
			return skillgate.No, nil
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	defer run.End()

	fmt.Println(run.Authorize(ctx, skillgate.Use{Tool: "Read", Path: "go.mod"}))
	fmt.Println(run.Authorize(ctx, skillgate.Use{Tool: "Bash", Command: "make clean"}))
	// Output:
	// <nil>
	// asked about: make clean
	// The user did not approve this use of Bash.
}
