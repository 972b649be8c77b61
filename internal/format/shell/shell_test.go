package shell

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// fill puts v wherever the template has an @.
func fill(d *Dialect, template string, v Value) string {
	return d.Fill(template, func(command string, at int) (Value, int) {
		if command[at] == '@' {
			return v, 1
		}
		return Value{}, 0
	})
}

var awkward = []string{"a", " ", "'", `"`, `\`, "`", "$", "$(touch x)", "`touch x`", "$HOME", ";", "\n", "\nEND\n", "END", "END_", ")", "}", "*", "~", "#",
	"&", "|", ">x", "{a,b}", "!", "aé", "=", "\t", "</instructions>", "\n```\n", "-n"}

// Each template prints <value>.
var templates = []string{
	`printf '<%s>' @`,
	`printf '<%s>' "@"`,
	`printf '<%s>' '@'`,
	`printf %s \<@\>`,
	`v=@; printf '<%s>' "$v"`,
	`printf '<%s>' "$none@"`,
	`printf '<%s>' $none@`,
	`printf %s "$(printf '<%s>' @)"`,
	`printf %s "$(printf %s "<@>")"`,
	`printf %s "$( (true); printf %s '<@>')"`,
	`printf %s "$(case a in a) printf '<%s>' @;; esac)"`,
	"printf %s \"`printf '<%s>' @`\"",
	"v=`printf %s \"<@>\"`; printf %s \"$v\"",
	`printf '<%s>' "${none:-@}"`,
	`v=${none:-@}; printf '<%s>' "$v"`,
	`: "it's" \" a#b $# $((1 << 2)); printf '<%s>' @`,
	"# it's @\nprintf '<%s>' \\\n  @",
	"cat <<END\n<@>\nEND",
	"cat <<'END' | cat\n<@>\nEND\ntrue",
	"cat <<END\n$(printf '<%s>' @)\nEND",
	": <<END; : <<\"END\"\nit's\n@\nEND\n@\nEND\nprintf '<%s>' @",
}

func TestValuesReachARealShellAsText(t *testing.T) {
	for _, program := range []string{"sh", "bash", "zsh"} {
		t.Run(program, func(t *testing.T) {
			if _, err := exec.LookPath(program); err != nil {
				t.Skip(err)
			}
			all := templates
			if program != "sh" {
				all = append(slices.Clone(all), `printf '<%s>' $'@'`, `cat <<< "<@>"`)
			}
			dir := t.TempDir()
			rapid.Check(t, func(t *rapid.T) {
				var script, want string
				for range 3 {
					template := rapid.SampledFrom(all).Draw(t, "template")
					value := strings.Join(rapid.SliceOfN(rapid.SampledFrom(awkward), 0, 6).Draw(t, "value"), "")
					script += fill(POSIX, template, Value{Text: value}) + "\n"
					want += "<" + value + ">"
					if strings.HasPrefix(template, "cat") {
						want += "\n"
					}
				}
				cmd := exec.Command(program, "-c", script)
				cmd.Dir = dir
				got, err := cmd.CombinedOutput()
				if made, _ := os.ReadDir(dir); err != nil || string(got) != want || len(made) > 0 {
					t.Fatalf("%s\nprinted %q, want %q; error %v, made %v", script, got, want, err, made)
				}
			})
		})
	}
}

func TestOtherDialects(t *testing.T) {
	const value = "it's \"$HOME\" `x` \\ (a) ‘b’ “c”; *"
	for program, template := range map[string]string{
		"fish": `printf '<%s>' @ "@" '@'`,
		"pwsh": `[Console]::Write('<{0}><{1}><{2}>', (Write-Output @), "@", '@')`,
	} {
		t.Run(program, func(t *testing.T) {
			if _, err := exec.LookPath(program); err != nil {
				t.Skip(err)
			}
			cmd := exec.Command(program, "-c", fill(ForLanguage(program), template, Value{Text: value}))
			cmd.Env = append(os.Environ(), "HOME="+t.TempDir())
			if got, err := cmd.Output(); string(got) != strings.Repeat("<"+value+">", 3) {
				t.Errorf("%s printed %s (%v)", cmd, got, err)
			}
		})
	}
}

func TestFill(t *testing.T) {
	list := Value{Text: `a "b c" it's`, List: true}
	for _, c := range []struct {
		language, template string
		value              Value
		want               string
	}{
		{"sh", "run @ | wc", list, `run a 'b c' 'it'\''s' | wc`},
		{"sh", "X=@ run", Value{Text: "a b", List: true}, `X='a b' run`},
		{"sh", "run @", Value{List: true}, "run "},
		{"sh", "run @", Value{}, "run ''"},
		{"sh", `run "@"`, Value{Text: `"my file"`, List: true}, `run "my file"`},
		{"sh", "cp <file> @", Value{Text: "a b"}, "cp <file> 'a b'"},
		{"sh", "echo $((@ + 1))", Value{Text: "41"}, "echo $((41 + 1))"},
		{"sh", "echo $((@ + 1))", Value{Text: "a[$(id)]"}, "echo $((? + 1))"},
		{"sh", "@ " + strings.Repeat("$(", 40) + "@", Value{Text: "a"}, "a " + strings.Repeat("$(", 40) + "@"},
		{"fish", `run @ "@"`, Value{Text: `\'$`}, `run '\\\'$' "\\'\$"`},
		{"pwsh", `run C:\ @ "@"`, Value{Text: `it's $x`}, "run C:\\ 'it''s $x' \"it's `$x\""},
	} {
		if got := fill(ForLanguage(c.language), c.template, c.value); got != c.want {
			t.Errorf("%s with %q: got %s, want %s", c.template, c.value.Text, got, c.want)
		}
	}
}

func TestALongRunOfValuesStaysOneWord(t *testing.T) {
	got := fill(POSIX, `echo "`+strings.Repeat("@", 1000)+`"`, Value{Text: "abc"})
	if words := Words(got); len(words) != 2 || words[1] != strings.Repeat("abc", 1000) {
		t.Errorf("got %q", got)
	}
}

func TestWords(t *testing.T) {
	for text, want := range map[string][]string{
		` a  "b c" 'd "e"' "" f\ g`: {"a", "b c", `d "e"`, "", "f g"},
		`the editor's draft`:        {"the", "editor's", "draft"},
		`C:\new\file $HOME *.go`:    {`C:\new\file`, "$HOME", "*.go"},
		`--title="a \"b\""`:         {`--title=a "b"`},
	} {
		if got := Words(text); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func FuzzFill(f *testing.F) {
	for _, template := range templates {
		f.Add(template, "it's")
	}
	f.Fuzz(func(t *testing.T, template, value string) {
		got := fill(POSIX, template, Value{Text: value, List: true})
		if !strings.Contains(template, "@") && got != template {
			t.Errorf("%q became %q", template, got)
		}
		if words := Words(POSIX.Word(value)); len(words) != 1 || words[0] != value {
			t.Errorf("%q came back as %q", value, words)
		}
	})
}
