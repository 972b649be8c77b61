package config

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tailscale/hujson"

	"github.com/skillgate/skillgate/internal/format/plain"
)

// A document is one configuration file being read. It is walked key by key,
// not unmarshalled, so that an error has a line and a repeated list adds up.
type document struct {
	path     string
	text     []byte
	newlines []int // their offsets, found when a line is first asked for
}

// A setter stores one value of a document.
type setter func(hujson.Value) error

// fields maps the keys of an object, as the manual spells them, to their setters.
type fields map[string]setter

// A lineError is an error at a place in a document.
type lineError struct {
	path string
	line int
	err  error
}

func (e *lineError) Error() string { return fmt.Sprintf("%s:%d: %v", e.path, e.line, e.err) }
func (e *lineError) Unwrap() error { return e.err }

func parseDocument(path string, data []byte) (*document, hujson.Value, error) {
	text := plain.Decode(data)
	if len(bytes.TrimSpace(text)) == 0 {
		text = []byte("{}")
	}
	text = append(text, '\n') // ends a comment on the last line
	root, err := hujson.Parse(text)
	if err != nil {
		return nil, root, syntaxError(path, err)
	}
	root.Standardize()
	return &document{path: path, text: text}, root, nil
}

// syntaxError rewords the parser's error without the literal that it quotes,
// which may be a secret.
func syntaxError(path string, err error) error {
	var line, column int
	_, _ = fmt.Sscanf(err.Error(), "hujson: line %d, column %d", &line, &column)
	cause := errors.Unwrap(err).Error()
	if strings.HasPrefix(cause, "invalid literal") {
		cause = `invalid value (text needs double quotes, and \ is written \\)`
	}
	return &lineError{path, line, fmt.Errorf("not valid JSON at column %d: %s", column, cause)}
}

func (d *document) line(v hujson.Value) int {
	if d.newlines == nil {
		for offset, b := range d.text {
			if b == '\n' {
				d.newlines = append(d.newlines, offset)
			}
		}
	}
	above, _ := slices.BinarySearch(d.newlines, v.StartOffset)
	return above + 1
}

// members calls visit with each key and value of an object.
func (d *document) members(v hujson.Value, visit func(key string, v hujson.Value) error) error {
	object, ok := v.Value.(*hujson.Object)
	if !ok {
		if v.Value.Kind() == 'n' {
			return nil
		}
		return errors.New("must be an object")
	}
	for _, member := range object.Members {
		key := member.Name.Value.(hujson.Literal).String()
		err := visit(key, member.Value)
		if _, placed := errors.AsType[*lineError](err); err != nil && !placed {
			err = &lineError{d.path, d.line(member.Name), fmt.Errorf("%q %w", key, err)}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// object stores each member of v through its field. Keys match in any letter
// case and with any separator; the others go to unknown.
func (d *document) object(v hujson.Value, known fields, unknown func(string, hujson.Value) error) error {
	return d.members(v, func(key string, v hujson.Value) error {
		if set, ok := known[key]; ok {
			return set(v)
		}
		for name, set := range known {
			if sameKey(key, name) {
				return set(v)
			}
		}
		return unknown(key, v)
	})
}

func sameKey(typed, name string) bool {
	return strings.EqualFold(strings.Map(dropSeparator, typed), name)
}

func dropSeparator(r rune) rune {
	if r == '_' || r == '-' || r == ' ' {
		return -1
	}
	return r
}

func ignore(hujson.Value) error { return nil }

// text reads a string. Numbers and booleans are taken as typed.
func text(dst *string) setter {
	return func(v hujson.Value) error {
		literal, ok := v.Value.(hujson.Literal)
		if !ok {
			return errors.New("must be a string")
		}
		if literal.Kind() != 'n' {
			*dst = literal.String()
		}
		return nil
	}
}

// list adds to a list of strings.
func list(dst *[]string) setter {
	return func(v hujson.Value) error {
		array, ok := v.Value.(*hujson.Array)
		if !ok {
			if v.Value.Kind() == 'n' {
				return nil
			}
			return errors.New(`must be a list, such as ["a", "b"]`)
		}
		for _, element := range array.Elements {
			var item string
			if text(&item)(element) != nil {
				return errors.New("must be a list of strings")
			}
			*dst = append(*dst, item)
		}
		return nil
	}
}

// words is like list, but also takes one string with spaces between the items.
func words(dst *[]string) setter {
	return func(v hujson.Value) error {
		if v.Value.Kind() != '"' {
			return list(dst)(v)
		}
		*dst = append(*dst, strings.Fields(v.Value.(hujson.Literal).String())...)
		return nil
	}
}

// onlyList reads a list whose absence means "all", so that an empty one is not nil.
func onlyList(dst *[]string) setter {
	return func(v hujson.Value) error {
		if v.Value.Kind() == 'n' {
			return nil
		}
		*dst = []string{}
		return list(dst)(v)
	}
}

// table adds to a map of strings.
func (d *document) table(dst *map[string]string) setter {
	return func(v hujson.Value) error {
		return d.members(v, func(key string, v hujson.Value) error {
			var value string
			if err := text(&value)(v); err != nil {
				return err
			}
			if *dst == nil {
				*dst = map[string]string{}
			}
			(*dst)[key] = value
			return nil
		})
	}
}

// number reads a whole number, also if it is in quotes.
func number(dst *int) setter {
	return func(v hujson.Value) error {
		if v.Value.Kind() == 'n' {
			return nil
		}
		var typed string
		_ = text(&typed)(v) // what is no text is no number either
		value, err := strconv.ParseFloat(strings.TrimSpace(typed), 64)
		if err != nil || value != math.Trunc(value) || math.Abs(value) > math.MaxInt/2 {
			return errors.New("must be a whole number")
		}
		*dst = int(value)
		return nil
	}
}

// boolean reads true or false, also if it is in quotes.
func boolean(dst *bool) setter {
	return func(v hujson.Value) error {
		if v.Value.Kind() == 'n' {
			return nil
		}
		var typed string
		_ = text(&typed)(v)
		value, err := strconv.ParseBool(strings.TrimSpace(typed))
		if err != nil {
			return errors.New("must be true or false")
		}
		*dst = value
		return nil
	}
}

// duration reads "90s" or "5m". A bare number counts seconds.
func duration(dst *time.Duration) setter {
	return func(v hujson.Value) error {
		var typed string
		err := text(&typed)(v)
		if v.Value.Kind() == '0' {
			typed += "s"
		}
		if err == nil {
			*dst, err = time.ParseDuration(typed)
		}
		if err != nil || *dst < 0 {
			return errors.New(`must be a duration, such as "90s" or "5m"`)
		}
		return nil
	}
}
