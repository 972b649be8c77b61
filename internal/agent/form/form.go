// Package form puts a server's question (MCP's elicitation) to the user, one line at a time.
package form

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/format/plain"
	"github.com/skillgate/skillgate/internal/format/wire"
)

// A Terminal is where the user is.
type Terminal interface {
	Say(text string)
	// Ask reads one line. An error means that the user left the question.
	Ask(ctx context.Context, prompt string) (string, error)
}

type answer struct {
	Action  string          `json:"action"`
	Content json.RawMessage `json:"content,omitempty"`
}

// Put asks the question in the params of elicitation/create, and returns its result.
func Put(ctx context.Context, user Terminal, server string, params json.RawMessage) (json.RawMessage, error) {
	var question struct {
		Mode, Message, URL string
		RequestedSchema    struct {
			Properties json.RawMessage
			Required   []string
		}
	}
	if err := json.Unmarshal(params, &question); err != nil {
		return nil, wire.Errorf(wire.CodeInvalidParams, "the question cannot be read: %v", err)
	}
	var fields []field
	for _, property := range wire.ParseObject(question.RequestedSchema.Properties) {
		f, err := newField(property, slices.Contains(question.RequestedSchema.Required, property.Key))
		if err != nil {
			return nil, wire.Errorf(wire.CodeInvalidParams, "the field %q cannot be asked for: %v", property.Key, err)
		}
		fields = append(fields, f)
	}

	user.Say(fmt.Sprintf("The server %s asks: %s", server, question.Message))
	var reply answer
	var err error
	if question.Mode == "url" {
		reply, err = visit(ctx, user, question.URL)
	} else {
		reply, err = fill(ctx, user, fields)
	}
	if err != nil {
		reply = answer{Action: "cancel"}
	}
	return wire.Encode(reply), nil
}

// visit shows the whole address, and leaves it to the user to open.
func visit(ctx context.Context, user Terminal, address string) (answer, error) {
	user.Say(fmt.Sprintf("It wants you to open %+q", address))
	agreed, err := agrees(ctx, user, "Will you open it?")
	if !agreed {
		return answer{Action: "decline"}, err
	}
	return answer{Action: "accept"}, nil
}

func fill(ctx context.Context, user Terminal, fields []field) (answer, error) {
	prompt := "Answer it?"
	if len(fields) == 0 {
		prompt = "Agree?"
	}
	agreed, err := agrees(ctx, user, prompt)
	if !agreed {
		return answer{Action: "decline"}, err
	}
	var content wire.Object
	for _, f := range fields {
		value, err := f.ask(ctx, user)
		if err != nil {
			return answer{}, err
		}
		if value != nil {
			content.Set(f.name, value)
		}
	}
	return answer{Action: "accept", Content: content.JSON()}, nil
}

func agrees(ctx context.Context, user Terminal, question string) (bool, error) {
	line, err := user.Ask(ctx, question+" [y]es, [N]o: ")
	yes, _ := parseYesNo(line)
	return yes && err == nil, err
}

func parseYesNo(line string) (yes, understood bool) {
	switch strings.ToLower(strings.TrimSpace(line)) {
	case "y", "yes", "true":
		return true, true
	case "n", "no", "false":
		return false, true
	}
	return false, false
}

// ask goes on until the user gives a valid value, or nil where none is needed.
func (f field) ask(ctx context.Context, user Terminal) (json.RawMessage, error) {
	user.Say(f.explanation())
	for {
		line, err := user.Ask(ctx, fmt.Sprintf("%.30s: ", plain.OneLine(cmp.Or(f.Title, f.name))))
		if err != nil {
			return nil, err
		}
		value, err := f.parse(strings.TrimSpace(line))
		if err == nil {
			return value, nil
		}
		user.Say("  " + err.Error())
	}
}
