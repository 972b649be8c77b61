package hosts

import (
	"strings"
	"testing"

	"github.com/gofrs/flock"
	"golang.org/x/sys/unix"

	"github.com/skillgate/skillgate/internal/testenv"
)

// Setup records its edits between reading the files for the last time and writing
// them. The test holds that record's lock, and so writes at exactly that moment.
func TestWhatTheHostWritesDuringSetupIsKept(t *testing.T) {
	t.Parallel()
	const state = "~/.claude.json"
	m := newMachine(t)
	m.write(state, `{"numStartups": 1, "mcpServers": {"notes": {"command": "SERVER", "args": ["TOOLS"]}}}`)
	written := strings.Replace(m.Read(state), `"numStartups": 1`, `"numStartups": 2, "userID": "new"`, 1)
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}

	lock := flock.New(m.Write("~/.local/state/skillgate/setup.json.lock", ""))
	must(lock.Lock())
	events, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	must(err)
	defer unix.Close(events)
	_, err = unix.InotifyAddWatch(events, lock.Path(), unix.IN_OPEN)
	must(err)

	setup := m.Command("setup", "--yes")
	must(setup.Start())
	testenv.Eventually(t, "setup wants the lock", func() bool {
		n, _ := unix.Read(events, make([]byte, 4096))
		return n > 0
	})
	m.Write(state, written)
	must(lock.Close())
	must(setup.Wait())

	m.wantSetting(`"new"`, state, "userID")
	m.wantSetting("", state, "mcpServers", "notes")
	m.OK("setup", "--undo", "--yes")
	if got := m.Read(state); got != written {
		t.Errorf("undone to %s", got)
	}
}
