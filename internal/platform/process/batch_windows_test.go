package process

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/windows"
)

func output(t *testing.T, program string, args ...string) string {
	var out strings.Builder
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Stdout, cmd.Stderr = &out, &out
	if err := Run(cmd); err != nil {
		t.Errorf("%v: %s", err, &out)
	}
	return out.String()
}

func needNode(t *testing.T) {
	if _, err := exec.LookPath("node"); err != nil {
		t.Skip("needs node")
	}
}

func underWine() bool {
	return windows.NewLazySystemDLL("ntdll.dll").NewProc("wine_get_version").Find() == nil
}

func TestNpxIsFoundAndRuns(t *testing.T) {
	needNode(t)
	if out := output(t, "npx", "--version"); !regexp.MustCompile(`(?m)^\d+\.\d+\.\d+`).MatchString(out) {
		t.Errorf("got %q", out)
	}
}

func TestArgumentsPassThroughABatchFile(t *testing.T) {
	needNode(t)
	shim := filepath.Join(t.TempDir(), "my shim.cmd")
	if err := os.WriteFile(shim, []byte(`@node -p "JSON.stringify(process.argv.slice(1))" -- %*`+"\r\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	for _, arg := range []string{"@scope/name@1.2", "two words", "a&b", "a|b>c", "a^b", `C:\dir\`, "!PATH!", "(x)", "", "50%", "%PATH%", `{"a":"b & c"}`, `\"`} {
		t.Run(arg, func(t *testing.T) {
			if strings.Contains(arg, "%") && underWine() {
				t.Skip("Wine's cmd.exe expands what %* stands for a second time")
			}
			want := []string{"first", arg, "last"}
			out := output(t, shim, want...)
			var got []string
			if json.Unmarshal([]byte(out), &got) != nil || !slices.Equal(got, want) {
				t.Errorf("got %s", out)
			}
		})
	}
}
