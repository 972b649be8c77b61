package form

import (
	"context"
	"encoding/json"
	"io"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/testenv"
)

// A typist enters its lines, and then leaves.
type typist struct {
	lines  []string
	screen string
}

func (u *typist) Say(text string) { u.screen += text + "\n" }

func (u *typist) Ask(context.Context, string) (string, error) {
	if len(u.lines) == 0 {
		return "", io.EOF
	}
	line := u.lines[0]
	u.lines = u.lines[1:]
	return line, nil
}

func questionFor(property string) json.RawMessage {
	return []byte(`{"message":"Which?","requestedSchema":{"properties":{"x":` + property + `},"required":["x"]}}`)
}

func TestEachKindOfFieldIsAskedUntilItIsValid(t *testing.T) {
	for _, c := range []struct{ property, typed, want, complaint string }{
		{`{"type":"string","minLength":2}`, "|é|é<", `"é<"`, "at least 2 characters"},
		{`{"type":"string","default":"main"}`, "", `"main"`, `Enter gives "main"`},
		{`{"type":"string","format":"email"}`, "me|me@example.com", `"me@example.com"`, "give an email"},
		{`{"type":"string","format":"date"}`, "31.12.2030|2030-12-31", `"2030-12-31"`, "give a date"},
		{`{"type":"integer","minimum":1}`, "1.5|null|0|9007199254740993", `9007199254740993`, "at least 1"},
		{`{"type":"number","maximum":3}`, "NaN|4| 2.5 ", `2.5`, "at most 3"},
		{`{"type":"boolean"}`, "perhaps|No", `false`, "give yes or no"},
		{`{"type":"string","enum":["r","g"],"enumNames":["Red","Green"]}`, "3|green", `"g"`, "2. Green"},
		{`{"type":"string","enum":["2","1"]}`, "1", `"1"`, "one choice"},
		{`{"type":"string","oneOf":[{"const":"a","title":"First"}]}`, "1", `"a"`, "1. First"},
		{`{"type":"array","maxItems":2,"items":{"enum":["a","b","c"]}}`, "1,2,3|c, 1,a", `["c","a"]`, "at most 2 choices"},
	} {
		user := &typist{lines: strings.Split("y|"+c.typed, "|")}
		got, err := Put(t.Context(), user, "db", questionFor(c.property))
		if want := `{"action":"accept","content":{"x":` + c.want + `}}`; err != nil || !sameJSON(got, want) {
			t.Errorf("%s: got %s, %v; want %s", c.property, got, err, want)
		}
		testenv.Contains(t, user.screen, "The server db asks: Which?", c.complaint)
	}
}

func sameJSON(got json.RawMessage, want string) bool {
	return strings.ReplaceAll(string(got), `\u003c`, "<") == want
}

func TestOtherEndings(t *testing.T) {
	const visit = `{"mode":"url","message":"Sign in","url":"https://example.com/in"}`
	for _, c := range []struct{ question, typed, want string }{
		{string(questionFor(`{}`)), "", `{"action":"decline"}`},
		{string(questionFor(`{}`)), "y", `{"action":"cancel"}`},
		{`{"requestedSchema":{"properties":{"x":{}}}}`, "y|", `{"action":"accept","content":{}}`},
		{visit, "yes", `{"action":"accept"}`},
		{visit, "n", `{"action":"decline"}`},
	} {
		got, err := Put(t.Context(), &typist{lines: strings.Split(c.typed, "|")}, "db", []byte(c.question))
		if err != nil || string(got) != c.want {
			t.Errorf("%s with %q: got %s, %v", c.question, c.typed, got, err)
		}
	}
	if _, err := Put(t.Context(), &typist{}, "db", questionFor(`{"type":"object"}`)); err == nil {
		t.Error("a nested form was asked")
	}
}

func FuzzPut(f *testing.F) {
	f.Add(`{"type":"array","items":{"anyOf":[{"const":1}]},"default":[1]}`, "1")
	f.Fuzz(func(t *testing.T, property, typed string) {
		got, err := Put(t.Context(), &typist{lines: []string{"y", typed}}, "db", questionFor(property))
		if err == nil && !json.Valid(got) {
			t.Errorf("answered %s", got)
		}
	})
}
