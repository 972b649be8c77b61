package parent

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"
)

func TestHostIsFoundThroughAShell(t *testing.T) {
	if os.Getenv("PRINT_HOST") != "" {
		fmt.Printf("%s %q\n", ID(), CommandLine())
		return
	}
	child := []string{os.Args[0], "-test.run=^" + t.Name() + "$"}
	commands := [][]string{child}
	if runtime.GOOS != "windows" {
		commands = append(commands, append([]string{"sh", "-c", `"$@"; true`, "sh"}, child...))
	}
	for _, command := range commands {
		cmd := exec.Command(command[0], command[1:]...)
		cmd.Env = append(os.Environ(), "PRINT_HOST=1")
		out, err := cmd.Output()
		if err != nil || !strings.HasPrefix(string(out), fmt.Sprintf("%d-", os.Getpid())) || !strings.Contains(string(out), fmt.Sprintf("%q", os.Args)) {
			t.Errorf("%q: got %s, %v", command, out, err)
		}
	}
}
