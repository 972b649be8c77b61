package wire_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/testenv"
)

func TestPayloadsKeepTheirBytes(t *testing.T) {
	for _, line := range []string{
		`{"jsonrpc":"2.0","id":9007199254740993,"result":{"z":1.0,"a":"<\u00e9>","n":9007199254740993}}`,
		`{"jsonrpc":"2.0","id":"a","method":"tools/call","params":{"b": [], "a": null}}`,
		`{"jsonrpc":"2.0","method":"notifications/initialized"}`,
		`{"jsonrpc":"2.0","id":1,"error":{"code":-32042,"message":"no","data":{"z":1,"a":2}}}`,
	} {
		m, err := wire.Parse([]byte("  " + line))
		if got := string(m.Append(nil)); err != nil || got != line+"\n" {
			t.Errorf("%s came back as %s, %v", line, got, err)
		}
	}
}

func TestParseRefusesNoise(t *testing.T) {
	for line, want := range map[string]error{
		``:                                         wire.ErrSyntax,
		`Listening...`:                             wire.ErrSyntax,
		`{"level":"info"}`:                         wire.ErrNotRPC,
		`{"id":1,"error":"a log"}`:                 wire.ErrNotRPC,
		`{"jsonrpc":"2.0","id":1}`:                 wire.ErrNotRPC,
		`{"jsonrpc":"2.0","result":x}`:             wire.ErrSyntax,
		strings.Repeat("[", 1<<20):                 wire.ErrTooDeep,
		`["\\",` + strings.Repeat("[", 1<<20):      wire.ErrTooDeep,
		`["\"` + strings.Repeat("[", 1<<20) + `"]`: wire.ErrNotRPC,
	} {
		if _, err := wire.Parse([]byte(line)); !errors.Is(err, want) {
			t.Errorf("%.40q: got %v, want %v", line, err, want)
		}
	}
}

func TestSetLeavesNoRepeatedKeyBehind(t *testing.T) {
	o := wire.ParseObject([]byte(`{"name":"a","x":1,"n\u0061me":"b"}`))
	if got := wire.Text(o.Get("name")); got != "b" {
		t.Errorf("Get = %q, want the last value", got)
	}
	o.Set("name", wire.Quote("c"))
	if got := string(o.JSON()); got != `{"name":"c","x":1,"name":"c"}` {
		t.Errorf("got %s", got)
	}
}

func TestReaderSkipsLinesPastTheLimit(t *testing.T) {
	filler := strings.Repeat("x", wire.MaxMessage)
	for _, c := range []struct{ before, after, id string }{
		{`{"jsonrpc":"2.0","id":7,"result":"`, `"}`, "7"},
		{`{"result":"`, filler[:1<<20] + `","jsonrpc":"2.0","id":8}`, "8"},
		{`{"result":{"text":"`, `","id":9}}`, ""},
	} {
		r := wire.NewReader(io.MultiReader(strings.NewReader(c.before), strings.NewReader(filler), strings.NewReader(c.after+"\nnext\r\n")))
		_, err := r.Line()
		if skipped, ok := errors.AsType[*wire.TooLargeError](err); !ok || string(skipped.ID) != c.id {
			t.Errorf("%s: got %#v, want id %q", c.before, err, c.id)
		}
		if line, err := r.Line(); string(line) != "next" {
			t.Errorf("the next line is %q, %v", line, err)
		}
	}
}

func TestEncodeHeader(t *testing.T) {
	for text, want := range map[string]string{
		"plain text":  "plain text",
		" padded":     "=?base64?IHBhZGRlZA==?=",
		"a\r\nb":      "=?base64?YQ0KYg==?=",
		"=?base64??=": "=?base64?PT9iYXNlNjQ/Pz0=?=",
	} {
		if got := wire.EncodeHeader(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}

func TestNestingIsCountedOutsideStringsOnly(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		text := rapid.StringOf(rapid.SampledFrom([]rune(`"\[]{}x`)))
		depth := rapid.IntRange(1, 8).Draw(t, "depth")
		var value any = text.Draw(t, "leaf")
		for range depth {
			value = map[string]any{text.Draw(t, "key"): value}
		}
		data, _ := json.Marshal(value)
		if wire.NestsDeeper(data, depth) || !wire.NestsDeeper(data, depth-1) {
			t.Fatalf("%s is not taken to be %d deep", data, depth)
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add([]byte("{\"jsonrpc\":\"2.0\",\"id\":1,\"result\":{\r\n\"a\":[1,\"\\n\"]}}"))
	f.Add([]byte(`{"jsonrpc":"2.0","method":"m","params":{"a":"\"}"},"error":{"code":1}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		m, err := wire.Parse(data)
		if err != nil {
			return
		}
		if line := m.Append(nil); !json.Valid(line) || bytes.IndexAny(line, "\r\n") != len(line)-1 {
			t.Fatalf("not one line of JSON: %q", line)
		}
		var want map[string]json.RawMessage
		if err := json.Unmarshal(data, &want); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff([]json.RawMessage{want["id"], want["params"], want["result"]}, []json.RawMessage{m.ID, m.Params, m.Result}); diff != "" {
			t.Fatal(diff)
		}
	})
}
