//go:build unix

package serve_test

import (
	"os"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/skillgate/skillgate/internal/testenv"
)

func TestSharedInputIsLeftBlocking(t *testing.T) {
	t.Parallel()
	input, feed, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer input.Close()
	_ = feed.Close()
	descriptor := input.Fd()
	cmd := testenv.New(t).Command("serve")
	cmd.Stdin = input
	if err := cmd.Run(); err != nil {
		t.Fatal(err)
	}
	if flags, err := unix.FcntlInt(descriptor, unix.F_GETFL, 0); err != nil || flags&unix.O_NONBLOCK != 0 {
		t.Errorf("flags %#x, %v", flags, err)
	}
}
