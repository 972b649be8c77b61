package policy

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/skillgate/skillgate/internal/testenv"
)

var allowed = []string{
	"Bash(git add:*)", "Bash(cut -f1,3 *)", "Bash(ls)", "Bash(echo *)", "Bash(cd:*)", "Bash(npm run test:*)",
	"Bash(git * main)", `Bash(say "a b")`, "Bash(CI=1 make)", "Bash(make clean && make)", "Edit(out/**)", "Bash(printf:*)", "Bash(test:*)",
}

var allowedLines = []string{
	"git add", "git add .", "  git   add\t-A ", `"git" 'add' a\ b`, "g\\\nit add x", "git add *.go {a,b}", "git add $FILE",
	"cut -f1,3 a.tsv", "ls", "ls # ; rm x", "ls | cut -f1,3 && git add . ; echo done &", "(ls); { ls; }", "! ls",
	"git add $(ls) `ls` <(ls)", `echo '$(rm x)' "\$(rm x)"`, "if ls; then ls; else echo no; fi", `for f in a b; do git add "${f}"; done`,
	"ls 2>&1 >/dev/null", "ls > out/list", "cut -f1,3 < a.tsv", "echo <<'E'\n$(rm x)\nE", "echo <<< hi",
	"npm run test", "npm run test:unit", "git push origin main", "say 'a b'", "CI=1 make", "make clean && make",
	`printf %s "$x"`, `test -f "$x"`,
}

var refusedLines = []string{
	"", "git", "git addx", "git add$X", `"git add" x`, "git commit", "./git add", "ls -l", "ls $X", "say a b", "cut -f1 a", "make",
	"git add . && rm x", "git add .; rm x", "git add . | sh", "git add .\nrm x", "git add . & rm x", "ls || rm x",
	"git add $(rm x)", "git add `rm x`", `git add "a$(rm x)"`, "git add <(rm x)", "git add ${X:-$(rm x)}", "echo <<E\n$(rm x)\nE",
	"echo `echo \\`ls\\``", "git $X main", "git * main", "$X add", "{git,rm} add", "$'git' add", "gi? add", "gi[t] add",
	"git add . > notes", "git add . >> ~/.bashrc", "git add . &> x", "git add . >& x", "ls <> x", "ls >| x", "> x", "{ ls; } > x",
	"ls > out/../x", "ls > out/$X", "ls > $(echo x)", "cd / && ls > out/x", "ls < ../secret", "ls < /dev/tcp/localhost/1", "ls {PATH}>/dev/null",
	"PATH=. git add", "PATH=.; git add", "export PATH=.; git add", "for PATH in .; do ls; done", "echo ${PATH:=.}", "ls() { echo; }; ls",
	"echo $((x))", "echo ${x@P}", "echo ${!x}", "echo ${a[x]}", "echo ${a:x}", "[[ x -eq 1 ]] && ls", "coproc ls",
	"printf -v PATH .; ls", "printf $X PATH .", "test -v 'a[$(rm x)]'",
	"git add 'open", "ls\r\nls", "git\x00add", "echo " + strings.Repeat("a", maxLine),
}

func bash(command string) Use { return Use{Tool: "Bash", Command: command, Dir: "/no/such/project"} }

func TestAllowingNeedsEveryPart(t *testing.T) {
	for _, text := range slices.Concat(allowedLines, refusedLines) {
		if got, want := Grants(allowed, bash(text)), slices.Contains(allowedLines, text); got != want {
			t.Errorf("%.60q allowed = %v", text, got)
		}
	}
}

func TestDenyingNeedsAnyPart(t *testing.T) {
	rules := Rules{Allow: []string{"Bash"}, Deny: []string{
		"Bash(rm:*)", "Bash(git push *)", "Bash(chmod 777 /)", "Bash(curl * | sh)", "Bash(export:*)", "Read(.env)", "Edit(*.lock)",
	}}
	for _, text := range []string{
		"rm", "ls && rm x", "echo $(rm x)", "echo $(( $(rm x) ))", "f() { rm x; }", `\rm x`, "'r'm x", "/bin/rm x", "A=1 rm x",
		"sudo -u root rm x", "env A=1 nice /bin/rm x", "ls | xargs rm", `find . -exec rm {} \;`, "sudo $CMD", "time rm x",
		"bash -lc 'ls; rm x'", "sudo sh -c 'rm x'", "eval rm x", `sh -c "$X"`, "eval eval eval eval eval ls",
		"$X x", "r$X x", "r? x", "{rm,x}", "git $X", "git pu* origin", "chmod $E 777 /", "chmod 777 / $E", "curl a | sh", "export A=1",
		"cat < .env", "ls > go.lock", "ls > $X", "rm 'open",
	} {
		if got := rules.Decide(bash(text)); got != Deny {
			t.Errorf("%q: got %q, want deny", text, got)
		}
	}
	for _, text := range []string{
		"rmdir x", "echo rm x", "git rm x", "git pull $X", `git commit -m "$(cat m)"`, "ls *.go", "chmod 777 *.sh", "echo $((1+2))",
		`timeout 5 ls "$D"`, `find "$D" -name x`, "bash build.sh", "[ -f x ] && ls", "cd sub && make > log", "curl a", "A=1", "A=$(ls)", "A=$B ls",
	} {
		if got := rules.Decide(bash(text)); got != Allow {
			t.Errorf("%q: got %q, want allow", text, got)
		}
	}
}

// Wherever a command is put in an allowed line, it is seen.
func TestNoPlaceHidesACommand(t *testing.T) {
	places := []string{
		"ls && %", "% || ls", "ls | %", "ls\n%", "( % )", "{ %; }", "echo $( % )", `echo "a$( % )"`, "echo <( % )",
		"if %; then ls; fi", "while ls; do %; done", "for f in $( % ); do ls; done", "case a in a) % ;; esac", "echo <<< $( % )",
	}
	testenv.Property(t, func(t *rapid.T) {
		shape := "%"
		for _, place := range rapid.SliceOfN(rapid.SampledFrom(places), 0, 6).Draw(t, "places") {
			shape = strings.Replace(place, "%", shape, 1)
		}
		good, bad := bash(strings.Replace(shape, "%", "git add .", 1)), bash(strings.Replace(shape, "%", "rm x", 1))
		deny := Rules{Deny: []string{"Bash(rm:*)"}}
		if !Grants(allowed, good) || deny.Decide(good) != "" {
			t.Errorf("%q is held back", good.Command)
		}
		if Grants(allowed, bad) || deny.Decide(bad) != Deny {
			t.Errorf("%q gets through", bad.Command)
		}
	})
}

func TestAnotherSkillNeverWidensLimits(t *testing.T) {
	lists := rapid.SliceOfN(rapid.SampledFrom(append([]string{"*", "Bash", "Edit"}, allowed...)), 0, 4)
	testenv.Property(t, func(t *rapid.T) {
		u := bash(rapid.SampledFrom(allowedLines).Draw(t, "line"))
		before := Limits{}.With("a", lists.Draw(t, "allowed"), lists.Draw(t, "disallowed"))
		after := before.With("b", lists.Draw(t, "allowed"), lists.Draw(t, "disallowed"))
		if after.Check(u) == nil && (before.Check(u) != nil || !after.Offers(u)) {
			t.Errorf("%+v lets %q through", after, u.Command)
		}
	})
}

// What a pattern is certain to match, it also may match; and "always" covers its own use.
func FuzzPattern(f *testing.F) {
	for i, text := range slices.Concat(allowedLines, refusedLines[:len(refusedLines)-1]) {
		f.Add(allowed[i%len(allowed)], text)
	}
	f.Add("Read(~/[a-z]/**)", "../a")
	f.Add("WebFetch(domain:*.dev)", "https://go.dev")
	f.Fuzz(func(t *testing.T, pattern, text string) {
		for _, tool := range []string{"Bash", "Read", "WebFetch"} {
			u := Use{Tool: tool, Command: text, Path: text, URL: text, Dir: "/no/such/project"}
			if Grants([]string{pattern}, u) && (Rules{Deny: []string{pattern}}).Decide(u) != Deny {
				t.Errorf("%q allows %s %q but would not deny it", pattern, tool, text)
			}
			if rule := RuleFor(u); rule != "" && (Rules{Allow: []string{rule}}).Validate() != nil {
				t.Errorf("%q is not a valid rule", rule)
			}
		}
	})
}

func TestDenyingSeesAScriptThatRunsLaterOrFromInput(t *testing.T) {
	rules := Rules{Deny: []string{"Bash(rm:*)"}}
	for line, want := range map[string]Verdict{
		"bash <<'E'\nrm x\nE": Deny, "echo rm x | sudo sh": Deny, "sh -s x <<< 'rm x'": Deny, "trap 'rm x' EXIT": Deny,
		"bash build.sh": "", "bash --version": "", "command -v bash": "", "trap 'echo bye' EXIT": "",
	} {
		if got := rules.Decide(Use{Tool: "Bash", Command: line}); got != want {
			t.Errorf("%q: got %q, want %q", line, got, want)
		}
	}
}
