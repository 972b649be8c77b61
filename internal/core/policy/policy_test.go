package policy

import (
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestNames(t *testing.T) {
	tool := Use{Tool: "files__write_file", Aliases: []string{"mcp__files__write_file", "files/write_file"}}
	for _, test := range []struct {
		pattern       string
		use           Use
		grants, holds bool
	}{
		{"files__write_file", tool, true, true},
		{" files__write_* ", tool, true, true},
		{"*", tool, true, true},
		{"*__write_*", tool, true, true},
		{"files/*", tool, true, true},
		{"mcp__files", tool, true, true},
		{"mcp__*", tool, true, true},
		{"mcp__file", tool, false, false},
		{"files__write", tool, false, false},
		{"Files__Write_*", tool, false, true},
		{"files__write_file(x)", tool, false, true},
		{"Edit", tool, false, false},
		{"bash", Use{Tool: "Bash", Command: "ls"}, true, true},
		{"Bash(*)", Use{Tool: "Bash", Command: "$x"}, true, true},
		{"Bash(ls", Use{Tool: "Bash", Command: "ls"}, false, true},
		{"Bash()", Use{Tool: "Bash", Command: "ls"}, false, true},
		{"Edit", Use{Tool: "Write"}, true, true},
		{"Edit", Use{Tool: "NotebookEdit"}, true, true},
		{"Write", Use{Tool: "Edit"}, false, false},
		{"Read", Use{Tool: "Grep"}, false, false},
	} {
		checkPattern(t, test.pattern, test.use, test.grants, test.holds)
	}
}

func checkPattern(t *testing.T, pattern string, u Use, grants, holds bool) {
	t.Helper()
	if got := Grants([]string{pattern}, u); got != grants {
		t.Errorf("%s grants %+v = %v", pattern, u, got)
	}
	if got := (Rules{Deny: []string{pattern}}).Decide(u) == Deny; got != holds {
		t.Errorf("%s denies %+v = %v", pattern, u, got)
	}
}

func TestDomains(t *testing.T) {
	for _, test := range []struct {
		domain, url   string
		grants, holds bool
	}{
		{"example.com", "https://example.com/a", true, true},
		{"Example.com", "https://EXAMPLE.com.:8443", true, true},
		{"example.com", "https://docs.example.com", false, true},
		{"*.example.com", "https://docs.example.com", true, true},
		{"*.example.com", "https://example.com", false, false},
		{"example.com", "https://badexample.com", false, false},
		{"example.com", "https://example.com@evil.test", false, false},
		{"example.com", "https://example.com.evil.test", false, false},
		{"example.com", "https://ｅxample.com", false, true},
		{"example.com", "example.com", false, true},
	} {
		checkPattern(t, "WebFetch(domain:"+test.domain+")", Use{Tool: "WebFetch", URL: test.url}, test.grants, test.holds)
	}
}

func TestPaths(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	dir := filepath.Join(home, "work[1]")
	if err := os.MkdirAll(filepath.Join(dir, "src"), 0o755); err != nil {
		t.Fatal(err)
	}
	for link, target := range map[string]string{"src/out": "../../other", "notes": ".env", "docs": "../other", "loop": "loop"} {
		if err := os.Symlink(target, filepath.Join(dir, link)); err != nil {
			t.Skip(err)
		}
	}
	for _, test := range []struct {
		pattern, tool, path string
		grants, holds       bool
	}{
		{"Read(src/**)", "Read", "src/a/b.go", true, true},
		{"Read(./src)", "Read", filepath.Join(dir, "src/a.go"), true, true},
		{"Read(src/)", "Grep", "src", true, true},
		{"Read(src/*.go)", "Read", "src/a.go", true, true},
		{"Read(src/*.go)", "Read", "src/a/b.go", false, false},
		{"Read(src/**)", "Read", "src/../main.go", false, false},
		{"Read(src/**)", "Read", "srcs/a", false, false},
		{"Read(src/**)", "Read", "SRC/a", runtime.GOOS == "windows", true},
		{"Read(src/**)", "Read", "src/out/a", false, true},
		{"Read(src/**)", "Read", "src/out/../a", false, true},
		{"Read(docs/**)", "Read", "docs/a", false, true},
		{"Read(src/**)", "Write", "src/a", false, false},
		{"Read(src/**)", "Grep", "", false, false},
		{"Read(src/**)", "Read", "loop/a", false, false},
		{"Read(**)", "Glob", "", true, true},
		{"Read(.)", "Read", "a", true, true},
		{"Read(.)", "Read", "../a", false, false},
		{"Read(.env)", "Read", "deep/.env", true, true},
		{"Read(.env)", "Read", "notes", true, true},
		{"Read(.env)", "Read", "../other/.env", false, true},
		{"Read(./.env)", "Read", "deep/.env", false, false},
		{"Read(**/*.pem)", "Read", "a/b.pem", true, true},
		{"Read(~/other/**)", "Read", "src/out/a", true, true},
		{"Read(../other)", "Read", "../other/a", true, true},
		{"Read(/" + filepath.ToSlash(home) + "/other/**)", "Read", "../other/a", true, true},
		{"Edit(src/**)", "Write", "src/new/a.go", true, true},
		{"Edit(src/**)", "Edit", "", false, true},
	} {
		checkPattern(t, test.pattern, Use{Tool: test.tool, Path: test.path, Dir: dir}, test.grants, test.holds)
	}
}

func TestDenyBeatsAskBeatsAllow(t *testing.T) {
	rules := Rules{Allow: []string{"s__*"}, Default: Ask}.
		Merge(Rules{Ask: []string{"s__w*"}, Deny: []string{"s__wipe", "Bash(rm:*)"}, Default: Allow})
	for tool, want := range map[string]Verdict{"s__read": Allow, "s__write": Ask, "s__wipe": Deny, "t__read": ""} {
		if got := rules.Decide(Use{Tool: tool}); got != want {
			t.Errorf("%s: got %q, want %q", tool, got, want)
		}
	}
	if rules.Default != Ask {
		t.Errorf("default = %q, want the stricter", rules.Default)
	}
	if !rules.Hides(Use{Tool: "s__wipe"}) || rules.Hides(Use{Tool: "Bash"}) {
		t.Error("a tool is hidden exactly when all of it is denied")
	}
}

func TestValidate(t *testing.T) {
	good := Rules{Allow: []string{"a__*", "Bash(cut -f1,3 *)", "Bash(echo (a))", "Read(~/a/**)", "WebFetch(domain:go.dev)"}, Default: Deny}
	if err := good.Validate(); err != nil {
		t.Error(err)
	}
	for _, rule := range []string{"", "(x)", "Bash(ls", "Bash)", "Bash()", "Read, Grep", "Read([)", "WebFetch(go.dev)", "WebFetch(domain:https://go.dev)", "a__b(c)"} {
		if err := (Rules{Deny: []string{rule}}).Validate(); err == nil || !strings.Contains(err.Error(), rule) {
			t.Errorf("%q: got %v, want an error that names it", rule, err)
		}
	}
	if (Rules{Default: "maybe"}).Validate() == nil {
		t.Error("an unknown default passed")
	}
}

func TestLimitsIntersect(t *testing.T) {
	first := Limits{}.With("free", nil, nil).With("review", []string{"Read(src/**)", "Edit", "Bash(git:*)", "WebFetch"}, nil)
	both := first.With("careful", nil, []string{"WebFetch", "Bash(git push:*)"})
	for _, test := range []struct {
		use     Use
		offered bool
		blocker string
	}{
		{Use{Tool: "Read", Path: "src/a"}, true, ""},
		{Use{Tool: "Read", Path: "b"}, true, "review"},
		{Use{Tool: "Grep", Path: "src"}, false, "review"},
		{Use{Tool: "Write", Path: "b"}, true, ""},
		{Use{Tool: "Bash", Command: "git status"}, true, ""},
		{Use{Tool: "Bash", Command: "git push"}, true, "careful"},
		{Use{Tool: "WebFetch"}, false, "careful"},
		{Use{Tool: "files__read"}, false, "review"},
	} {
		test.use.Dir = t.TempDir()
		err := both.Check(test.use)
		if (err == nil) != (test.blocker == "") || err != nil && !strings.Contains(err.Error(), "skill "+test.blocker) {
			t.Errorf("Check(%+v) = %v, want it blocked by %q", test.use, err, test.blocker)
		}
		if got := both.Offers(test.use); got != test.offered {
			t.Errorf("Offers(%+v) = %v", test.use, got)
		}
	}
	if !first.Offers(Use{Tool: "WebFetch"}) {
		t.Error("With changed its receiver")
	}
}

func TestLimitsSurviveJSON(t *testing.T) {
	want := Limits{}.With("none", []string{}, nil).With("some", nil, []string{"Bash"})
	data, _ := json.Marshal(want)
	var got Limits
	if err := json.Unmarshal(data, &got); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got); diff != "" || got.Offers(Use{Tool: "Read"}) {
		t.Errorf("an empty restriction must still allow nothing:\n%s", diff)
	}
}

func TestRuleFor(t *testing.T) {
	dir := t.TempDir()
	for _, test := range []struct{ use, other Use }{
		{Use{Tool: "a__b"}, Use{Tool: "a__bc"}},
		{Use{Tool: "Bash", Command: "make && make test > log"}, Use{Tool: "Bash", Command: "make"}},
		{Use{Tool: "Bash", Command: "rm *.o"}, Use{Tool: "Bash", Command: "rm -r src a.o"}},
		{Use{Tool: "Bash", Command: "*"}, Use{Tool: "Bash", Command: "ls"}},
		{Use{Tool: "Write", Path: "[id]*.ts"}, Use{Tool: "Write", Path: "id.ts"}},
		{Use{Tool: "Grep", Path: "../x"}, Use{Tool: "Read", Path: "../y"}},
		{Use{Tool: "WebFetch", URL: "https://go.dev/doc"}, Use{Tool: "WebFetch", URL: "https://go.dev.test"}},
	} {
		test.use.Dir, test.other.Dir = dir, dir
		rule := []string{RuleFor(test.use)}
		if !Grants(rule, test.use) || Grants(rule, test.other) {
			t.Errorf("%q should allow %+v and not %+v", rule, test.use, test.other)
		}
	}
}

func TestInSkill(t *testing.T) {
	patterns := InSkill([]string{"Bash(./scripts/a.sh:*)", `Bash(python3 "${CLAUDE_SKILL_DIR}/b.py" *)`, "Read({baseDir}/data/**)"}, "/my [skills]/x")
	for _, u := range []Use{
		bash("'/my [skills]/x/scripts/a.sh' 'one file'"),
		bash(`python3 "/my [skills]/x"/b.py -v`),
		{Tool: "Read", Path: "/my [skills]/x/data/a", Dir: "/project"},
	} {
		if !Grants(patterns, u) {
			t.Errorf("%q should allow %+v", patterns, u)
		}
	}
	if Grants(patterns, bash("'/my [skills]/x/scripts/other.sh'")) {
		t.Error("another script is allowed")
	}
	if InSkill(nil, "/x") != nil || InSkill([]string{}, "/x") == nil {
		t.Error("no restriction and an empty one must stay apart")
	}
}
