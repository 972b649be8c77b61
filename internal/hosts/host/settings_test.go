package host

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/internal/testenv"
)

// verdictIn are rules that give the verdict which one file names.
type verdictIn struct{ file *File }

func (v verdictIn) Judge(policy.Use) policy.Ruling {
	return policy.Ruling{Verdict: policy.Verdict(v.file.Get("verdict").Text())}
}

func (verdictIn) Obstacle(string) string { return "" }

func TestAFileThatCannotBeReadLetsNothingRunAndKeepsItsDenials(t *testing.T) {
	var cache Cache[verdictIn]
	path := filepath.Join(t.TempDir(), "settings.json")
	want := func(verdict policy.Verdict, obstacle bool) {
		t.Helper()
		rules := cache.Get("dir", func(r *Reader, _ string) verdictIn { return verdictIn{r.File(path)} })
		got := rules.Judge(policy.Use{Server: "db", ServerTool: "drop"})
		if got.Verdict != verdict || strings.Contains(rules.Obstacle("db"), path) != obstacle {
			t.Errorf("got %+v and the obstacle %q, want %q", got, rules.Obstacle("db"), verdict)
		}
	}
	want("", false)
	for _, step := range []struct {
		text     string
		verdict  policy.Verdict
		obstacle bool
	}{
		{"\n  " + `{"verdict": "allow"}`, policy.Allow, false},
		{`{"verdict": `, policy.Ask, true},
		{`{"verdict": "allow", "verdict": "deny"}`, policy.Deny, false},
		{`[]`, policy.Deny, true},
		{"\n", "", false},
	} {
		testenv.WriteFile(t, path, step.text)
		want(step.verdict, step.obstacle)
	}

	if err := errors.Join(os.Remove(path), os.Mkdir(path, 0o700)); err != nil {
		t.Fatal(err)
	}
	want(policy.Ask, true)
}

func TestRulesAreNotReadAgainWhileNothingChanges(t *testing.T) {
	var cache Cache[verdictIn]
	readings := 0
	for range 3 {
		cache.Get("dir", func(r *Reader, _ string) verdictIn {
			readings++
			return verdictIn{r.File(filepath.Join(t.TempDir(), "absent.json"))}
		})
	}
	if readings != 1 {
		t.Errorf("read %d times", readings)
	}
}

func FuzzParseFile(f *testing.F) {
	f.Add("{\"a\": [\"b\",], // c\n}", "b", false)
	f.Add("[a]\nb = 1", "b", true)
	f.Fuzz(func(t *testing.T, text, word string, isTOML bool) {
		file := ParseFile(map[bool]string{true: "a.toml", false: "a.json"}[isTOML], []byte(text))
		file.Get("a", word).Texts()
		if line := file.Ruling(policy.Deny, "", "a", word).Line; line < 1 || line > 1+len(text) {
			t.Errorf("got line %d", line)
		}
	})
}

func TestALargeFileAnswersAsASmallOne(t *testing.T) {
	for _, padding := range []string{"", strings.Repeat(" ", indexFrom)} {
		f := ParseFile("f.json", []byte(`{"a": {"k": 1}, "list": [`+padding+`], "a": {"k": 2, "k": 3`+padding+`}}`))
		if got := string(f.Get("a", "k")); got != "3" || f.Get("k") != nil || f.Get("list", "k") != nil {
			t.Errorf("with %d spaces: got %s, %s and %s", len(padding), got, f.Get("k"), f.Get("list", "k"))
		}
	}
}
