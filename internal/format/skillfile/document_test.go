package skillfile

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

// agreeWithYAML checks the two promises that let the outline stand in for the
// library: a header that it finds usual is valid YAML, and it reads valid YAML
// as the library does, but for the forms that it reads differently on purpose.
func agreeWithYAML(t interface{ Fatalf(string, ...any) }, header string) {
	doc, fault := Parse([]byte("---\n" + header + "\n---\n"))
	if fault != nil || !isPrintable(doc.header) {
		return
	}
	_, err := doc.decode()
	if err != nil {
		if doc.Strict() == nil {
			t.Fatalf("passed as valid:\n%s\n%v", header, err)
		}
		return
	}
	// "#word", "!glob", commas in parentheses and pairs in square brackets stay text.
	// A known key needs no space after its colon.
	forgiven := slices.ContainsFunc(doc.Fields, func(f Field) bool { return f.Raw != "" && !isSpace(f.Raw[0]) })
	onPurpose := forgiven || strings.ContainsAny(header, "#!(\u00A0") || doc.unusual && strings.Contains(header, "[")
	if want, ok := readYAML(doc.header); ok && want.Kind == Map && !onPurpose {
		if diff := cmp.Diff(want.Any(), Value{Kind: Map, Fields: doc.Fields}.Any()); diff != "" {
			t.Fatalf("misread:\n%s\n(-library +outline):\n%s", header, diff)
		}
	}
}

func TestOutlineAgreesWithYAML(t *testing.T) {
	pieces := []string{"a", "b c", "周报", "1.10", "x:y", ": ", " ", ",", "'", `"`, `'q'`, `"q"`, `\n`, "[", "]", "[a, b]", "{", "}", "{k: v}",
		">", "|", ">-", "|+", "- ", " # c", "#x", "&n ", "*n", "@", "`", "(", ")"}
	line := rapid.Custom(func(t *rapid.T) string {
		return rapid.SampledFrom([]string{"", "", "", "  ", "  ", "    ", " "}).Draw(t, "indent") +
			rapid.SampledFrom([]string{"k: ", "l: ", "m:", "n: ", "- ", "- ", ""}).Draw(t, "opening") +
			strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 2).Draw(t, "value"), "")
	})
	rapid.Check(t, func(t *rapid.T) {
		for range 100 {
			lines := rapid.SliceOfN(line, 1, 4).Draw(t, "lines")
			agreeWithYAML(t, strings.Join(lines, "\n"))
			agreeWithYAML(t, "top:\n"+strings.Join(lines, "\n"))
		}
	})
}

func FuzzOutline(f *testing.F) {
	f.Add("name: a\ndescription: >\n  b\n  c\nmetadata:\n  tags: [x, 'y']\n  list:\n  - 1\n  - \"2\"")
	f.Add("a: &x\n  b: c\nd: *x\ne: one\n  two\n\n  three")
	f.Fuzz(func(t *testing.T, header string) { agreeWithYAML(t, header) })
}

func TestAliasesCannotMultiplyWithoutBound(t *testing.T) {
	header := "---\nself: &s [*s]\nk0: &a0 [x, x]\n"
	for i := range 60 {
		header += fmt.Sprintf("k%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	doc, fault := Parse([]byte(header + "name: kept\n---\n"))
	if fault != nil || doc.Field("name").Text != "kept" {
		t.Fatalf("got %v", fault)
	}
	if data, err := doc.JSON(); err != nil || len(data) > 10_000 {
		t.Errorf("got %d bytes of JSON, and error %v", len(data), err)
	}
}

func TestStrictNamesTheLine(t *testing.T) {
	for header, want := range map[string]int{
		"name: a\ndescription: Use when: b\nmodel: c": 3,
		"name: a\nhint: [a] [b]\nmodel: c":            3,
		"name: a\nmodel: c\nname: b":                  4,
		"name: a\ndescription: \"open\nmodel: c":      3,
		"name: a\nmetadata:\n\tauthor: b":             4,
	} {
		doc, _ := Parse([]byte("---\n" + header + "\n---\n"))
		if got := doc.Strict(); got == nil || got.Line != want {
			t.Errorf("%q: got %v, want line %d", header, got, want)
		}
	}
}
