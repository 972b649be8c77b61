package gateway

import "testing"

func TestFits(t *testing.T) {
	const counted = `{"$schema":"http://json-schema.org/draft-04/schema#","properties":{"n":{"type":"integer"}},"required":["n"]}`
	const unreadable = `{"properties":{"n":{"$ref":"https://example.com/n"}},"required":["n"]}`
	for _, test := range []struct {
		schema, arguments string
		want              bool
	}{
		{counted, `{"n":1}`, true},
		{counted, `{"n":"1"}`, false},
		{counted, `{}`, false},
		{counted, `{"n":1,"m":2}`, false},
		{counted, `{"n":1e400}`, true},
		{unreadable, `{"n":1}`, true},
		{unreadable, `{}`, false},
		{`{"type":"object"}`, `{"anything":1}`, true},
	} {
		if got := fits([]byte(test.arguments), []byte(test.schema)); got != test.want {
			t.Errorf("%s against %s: %v", test.arguments, test.schema, got)
		}
	}
}
