package setup

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/config"
)

func TestHookIsQuotedForItsShell(t *testing.T) {
	for _, tt := range []struct {
		shell         Shell
		program, want string
	}{
		{Bash, "/opt/my tools/skillgate", `'/opt/my tools/skillgate'`},
		{PowerShell, "C:/bin/skillgate.exe", "C:/bin/skillgate.exe"},
		{PowerShell, "C:/Program Files/skillgate.exe", `& 'C:/Program Files/skillgate.exe'`},
		{PowerShell, "C:/Users/O'Neil $x/skillgate.exe", `& 'C:/Users/O''Neil $x/skillgate.exe'`},
	} {
		if got := tt.shell.quote(tt.program); got != tt.want {
			t.Errorf("got %s, want %s", got, tt.want)
		}
	}
}

func TestOnlyAWholeFolderIsReplaced(t *testing.T) {
	for text, want := range map[string]string{
		"/work/app":                      "${workspaceFolder}",
		"--root=/work/app/src":           "--root=${workspaceFolder}/src",
		"/work/app:/work/app/lib":        "${workspaceFolder}:${workspaceFolder}/lib",
		"sqlite:////work/app/db":         "sqlite:///${workspaceFolder}/db",
		"/work/application /x/work/app/": "/work/application /x/work/app/",
	} {
		if got := replaceFolder(text, "/work/app", ProjectFolder); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

// Text that a dialect has no reference in reaches the server as it is, or the server stays.
func FuzzTextStaysText(f *testing.F) {
	for _, seed := range []string{"${a b}", "$${x}", "$$${", "a$", "${", "}$ {", "${1}"} {
		f.Add(seed)
	}
	dialect := BracedDialect()
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.ToValidUTF8(text, "")
		entry, _ := json.Marshal(map[string]any{"command": "x", "args": []string{text}})
		s := &Server{}
		Format{Dialect: dialect}.ReadInto(s, entry)
		if !s.Moves() || dialect.References.MatchString(text) {
			return
		}
		if server, err := config.ParseServer(s.Entry.JSON(), t.TempDir()); err != nil || server.Args[0] != text {
			t.Errorf("%q became %q, %v", text, server.Args, err)
		}
	})
}
