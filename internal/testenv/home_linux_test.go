package testenv_test

import (
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/testenv"
)

func TestAProgramThatOutlivesItsParentEndsWithTheTest(t *testing.T) {
	startWriter := func(e *testenv.Env) int {
		const script = `while :; do mkdir -p "$HOME/late"; sleep 0.01; done >/dev/null 2>&1 & echo $!`
		out, err := e.Program("sh", "-c", script).Output()
		if err != nil {
			t.Fatal(err)
		}
		pid, _ := strconv.Atoi(strings.TrimSpace(string(out)))
		return pid
	}
	neighbour := startWriter(testenv.New(t))

	var home string
	var writer int
	t.Run("ending", func(t *testing.T) {
		e := testenv.New(t)
		home = e.Home
		writer = startWriter(e)
	})

	testenv.Eventually(t, "the writer has ended", func() bool { return !testenv.Alive(t, writer) })
	if _, err := os.Stat(home); err == nil {
		t.Error("the home is still there")
	}
	if !testenv.Alive(t, neighbour) {
		t.Error("another home's program was ended")
	}
}
