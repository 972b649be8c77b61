package form

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/mail"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/skillgate/skillgate/internal/format/wire"
)

// A field is one property of a form.
type field struct {
	schema
	name     string
	required bool
	choices  []choice
}

// A schema is the part of JSON Schema that MCP allows in a form.
type schema struct {
	Type, Title, Description, Format string
	Default                          json.RawMessage
	Enum                             []json.RawMessage
	EnumNames                        []string
	OneOf, AnyOf                     []choice
	Items                            *schema

	Minimum, Maximum     *float64
	MinLength, MaxLength *float64
	MinItems, MaxItems   *float64
}

type choice struct {
	Const json.RawMessage
	Title string
}

func newField(property wire.Member, required bool) (field, error) {
	f := field{name: property.Key, required: required}
	if err := json.Unmarshal(property.Value, &f.schema); err != nil {
		return f, err
	}
	listing := cmp.Or(f.Items, &f.schema)
	f.choices = slices.Concat(listing.OneOf, listing.AnyOf)
	for i, value := range listing.Enum {
		c := choice{Const: value}
		if i < len(listing.EnumNames) {
			c.Title = listing.EnumNames[i]
		}
		f.choices = append(f.choices, c)
	}
	f.choices = slices.DeleteFunc(f.choices, func(c choice) bool { return c.Const == nil })
	if f.Type == "object" || f.Type == "array" && len(f.choices) == 0 {
		return f, errors.New("a form holds only text, numbers, booleans and choices")
	}
	return f, nil
}

func (c choice) label() string { return cmp.Or(c.Title, wire.View(c.Const).String()) }

func (f field) explanation() string {
	text := cmp.Or(f.Description, f.Title, f.name)
	var notes []string
	if expected := f.expected(); expected != "" {
		notes = append(notes, expected)
	}
	if !wire.IsNull(f.Default) {
		notes = append(notes, "Enter gives "+string(f.Default))
	} else if !f.required {
		notes = append(notes, "Enter skips it")
	}
	if notes != nil {
		text += " (" + strings.Join(notes, "; ") + ")"
	}
	lines := []string{text}
	for i, c := range f.choices {
		lines = append(lines, fmt.Sprintf("  %d. %s", i+1, c.label()))
	}
	return strings.Join(lines, "\n")
}

func (f field) expected() string {
	switch {
	case f.Type == "array":
		return "choices, with commas between"
	case len(f.choices) > 0:
		return "one choice"
	case f.Type == "boolean":
		return "yes or no"
	case f.Type == "integer":
		return "a whole number"
	case f.Type == "number":
		return "a number"
	}
	return map[string]string{
		"email":     "an email address",
		"uri":       "an address such as https://example.com",
		"date":      "a date such as 2030-12-31",
		"date-time": "a time such as 2030-12-31T18:00:00Z",
	}[f.Format]
}

// parse turns what the user typed into a value, which is nil if they skip the field.
func (f field) parse(line string) (json.RawMessage, error) {
	switch {
	case line == "" && !wire.IsNull(f.Default):
		return f.Default, nil
	case line == "" && f.required:
		return nil, errors.New("this needs an answer")
	case line == "":
		return nil, nil
	case f.Type == "array":
		return f.parseChoices(line)
	case len(f.choices) > 0:
		return f.parseChoice(line)
	case f.Type == "boolean":
		yes, understood := parseYesNo(line)
		if !understood {
			return nil, f.unexpected()
		}
		return wire.Encode(yes), nil
	case f.Type == "integer", f.Type == "number":
		return f.parseNumber(line)
	case !hasFormat(line, f.Format):
		return nil, f.unexpected()
	}
	return wire.Quote(line), within(float64(utf8.RuneCountInString(line)), f.MinLength, f.MaxLength, " characters")
}

func (f field) unexpected() error { return errors.New("give " + f.expected()) }

// parseChoice takes a choice's own words before its place in the list, since those may be a number too.
func (f field) parseChoice(text string) (json.RawMessage, error) {
	for _, c := range f.choices {
		if strings.EqualFold(text, c.label()) || text == wire.View(c.Const).String() {
			return c.Const, nil
		}
	}
	place, err := strconv.Atoi(text)
	if err != nil || place < 1 || place > len(f.choices) {
		return nil, fmt.Errorf("%q is not in the list", text)
	}
	return f.choices[place-1].Const, nil
}

func (f field) parseChoices(line string) (json.RawMessage, error) {
	var chosen []json.RawMessage
	for text := range strings.SplitSeq(line, ",") {
		value, err := f.parseChoice(strings.TrimSpace(text))
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(chosen, func(earlier json.RawMessage) bool { return slices.Equal(earlier, value) }) {
			chosen = append(chosen, value)
		}
	}
	return wire.Encode(chosen), within(float64(len(chosen)), f.MinItems, f.MaxItems, " choices")
}

// parseNumber passes on the digits as typed, so that a long id is not rounded.
func (f field) parseNumber(line string) (json.RawMessage, error) {
	var number float64
	err := json.Unmarshal([]byte(line), &number)
	if err != nil || line == "null" || f.Type == "integer" && number != math.Trunc(number) {
		return nil, f.unexpected()
	}
	return json.RawMessage(line), within(number, f.Minimum, f.Maximum, "")
}

func within(amount float64, least, most *float64, unit string) error {
	if least != nil && amount < *least {
		return fmt.Errorf("give at least %v%s", *least, unit)
	}
	if most != nil && amount > *most {
		return fmt.Errorf("give at most %v%s", *most, unit)
	}
	return nil
}

func hasFormat(text, format string) bool {
	switch format {
	case "email":
		address, err := mail.ParseAddress(text)
		return err == nil && address.Address == text
	case "uri":
		address, err := url.Parse(text)
		return err == nil && address.IsAbs()
	case "date":
		_, err := time.Parse(time.DateOnly, text)
		return err == nil
	case "date-time":
		_, err := time.Parse(time.RFC3339, text)
		return err == nil
	}
	return true
}
