package process

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"testing"
	"time"
)

// roleVariable makes the test binary play a part in a tree, on any system.
const roleVariable = "PROCESS_TEST_ROLE"

func TestMain(m *testing.M) {
	switch os.Getenv(roleVariable) {
	case "":
		m.Run()
	case "sleeper":
		fmt.Println("up")
		time.Sleep(5 * time.Minute)
	case "parent":
		_ = play(context.Background(), "sleeper", os.Stdout).Run()
	case "deserter":
		_ = play(context.Background(), "sleeper", os.Stdout).Start()
	case "owner":
		cmd := play(context.Background(), "parent", os.Stdout)
		if _, err := Start(cmd); err == nil {
			_ = cmd.Wait()
		}
	}
}

func play(ctx context.Context, role string, stdout io.Writer) *exec.Cmd {
	self, _ := os.Executable()
	cmd := exec.CommandContext(ctx, self)
	cmd.Env = append(os.Environ(), roleVariable+"="+role)
	cmd.Stdout = stdout
	return cmd
}

// sharedOutput returns a pipe for a tree to write to. awaitEnd returns once no
// process of the tree is left to hold it open.
func sharedOutput(t *testing.T) (output *os.File, awaitSleeper, awaitEnd func()) {
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	awaitSleeper = func() { _, _ = bufio.NewReader(r).ReadString('\n') }
	awaitEnd = func() {
		_ = w.Close()
		ended := make(chan struct{})
		go func() {
			defer close(ended)
			_, _ = io.Copy(io.Discard, r)
			_ = r.Close()
		}()
		select {
		case <-ended:
		case <-time.After(time.Minute):
			t.Error("a process is left")
		}
	}
	return w, awaitSleeper, awaitEnd
}

func TestKillReachesGrandchildren(t *testing.T) {
	output, awaitSleeper, awaitEnd := sharedOutput(t)
	cmd := play(context.Background(), "parent", output)
	tree, err := Start(cmd)
	if err != nil {
		t.Fatal(err)
	}
	awaitSleeper()
	tree.Kill()
	awaitEnd()
	_ = cmd.Wait()
}

func TestATreeEndsWhenItsOwnerIsKilled(t *testing.T) {
	if testing.Short() {
		t.Skip("the guard gives the tree a second")
	}
	output, awaitSleeper, awaitEnd := sharedOutput(t)
	owner := play(t.Context(), "owner", output)
	if err := owner.Start(); err != nil {
		t.Fatal(err)
	}
	awaitSleeper()
	_ = owner.Process.Kill()
	awaitEnd()
	_ = owner.Wait()
}

func TestRunEndsWhatIsLeftBehind(t *testing.T) {
	output, _, awaitEnd := sharedOutput(t)
	if err := Run(play(t.Context(), "deserter", output)); err != nil {
		t.Fatal(err)
	}
	awaitEnd()
}

func TestRunEndsWithItsContext(t *testing.T) {
	output, awaitSleeper, awaitEnd := sharedOutput(t)
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		awaitSleeper()
		cancel()
	}()
	if err := Run(play(ctx, "parent", output)); err == nil {
		t.Error("no error")
	}
	awaitEnd()
}

func TestBatchCommandLine(t *testing.T) {
	got, err := batchCommandLine(`C:\Program Files\npx.cmd`, []string{"a&b", `say "hi"`, `C:\dir\`, "%PATH%", ""})
	const want = `cmd.exe /d /e:on /v:off /s /c ""C:\Program Files\npx.cmd" "a&b" "say ""hi""" "C:\dir\\" "%%cd:~,%PATH%%cd:~,%" """`
	if got != want {
		t.Errorf("got %s, %v", got, err)
	}
	if _, err := batchCommandLine("npx.cmd", []string{"a\nb"}); err == nil {
		t.Error("a line break was accepted")
	}
}
