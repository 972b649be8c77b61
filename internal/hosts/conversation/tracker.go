package conversation

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"slices"
	"sync"

	"github.com/fsnotify/fsnotify"

	"github.com/skillgate/skillgate/internal/core/gateway"
	"github.com/skillgate/skillgate/internal/hosts"
	"github.com/skillgate/skillgate/internal/hosts/host"
	"github.com/skillgate/skillgate/internal/hosts/parent"
	"github.com/skillgate/skillgate/internal/platform/store"
)

// maxThreads bounds the conversations and subagents that one server keeps apart.
const maxThreads = 64

// A Tracker keeps the runs of a server that one host has started. It is safe
// for concurrent use, and works without any hook.
type Tracker struct {
	g       *gateway.Gateway
	host    host.Host   // the zero one if none is named
	all     []host.Host // any of which a call may show to be its sender
	process string      // the host's
	changed chan struct{}
	stop    context.CancelFunc
	work    sync.WaitGroup

	mu      sync.Mutex
	latest  watched
	current *thread   // takes the calls that name no conversation
	threads []*thread // current among them; the one last used is last
}

// A thread is a conversation as the server follows it.
type thread struct {
	id      ID // "" until a hook or a call names one
	owner   ID // whose record it follows: its own, or that of the conversation which it is a subagent in
	run     *gateway.Run
	record  watched
	turn    string
	running bool // by its hooks' account
	named   bool // its calls carry its id
}

// A watched is a file and how it looked when it was last read.
type watched struct {
	store.Entry
	seen fs.FileInfo
}

func (w *watched) changed() bool {
	info, err := os.Stat(w.Path)
	seen := w.seen
	w.seen = info
	if err != nil || seen == nil {
		return (err == nil) != (seen != nil)
	}
	return !os.SameFile(info, seen) || !info.ModTime().Equal(seen.ModTime()) || info.Size() != seen.Size()
}

// Follow starts to track the hooks of this process's host. It calls onChange
// when an event may have changed what [Tracker.Tools] returns, on a goroutine
// of its own, so that onChange may call the tracker.
func Follow(ctx context.Context, g *gateway.Gateway, onChange func()) *Tracker {
	t := &Tracker{g: g, changed: make(chan struct{}, 1), process: parent.ID(), latest: watched{Entry: latestEntry()}}
	t.all = hosts.All()
	t.host, _ = hosts.Named(g.Config().Host)
	t.current = &thread{run: g.NewRun()}
	t.threads = []*thread{t.current}
	ctx, t.stop = context.WithCancel(ctx)
	t.work.Go(func() { t.watch(ctx, onChange) })
	return t
}

// Close stops the tracking and ends every run.
func (t *Tracker) Close() {
	t.stop()
	t.work.Wait()
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, th := range t.threads {
		th.run.End()
	}
}

// watch lets the host hear of a change at once. Calls and listings do not rely
// on it: they look at the files themselves.
func (t *Tracker) watch(ctx context.Context, onChange func()) {
	store.Prune(recordFolder(), maxAge)
	store.Prune(latestFolder(), maxAge)
	store.Prune(noteFolder(), maxAge)
	pruneRuns()

	var (
		events   <-chan fsnotify.Event
		failures <-chan error
	)
	if watcher, err := fsnotify.NewWatcher(); err == nil {
		defer watcher.Close()
		_ = os.MkdirAll(latestFolder(), 0o700)
		_ = watcher.Add(latestFolder())
		_ = watcher.Add(recordFolder())
		events = watcher.Events
		failures = watcher.Errors
	}
	for {
		t.update(func() bool { return false })
		select {
		case <-t.changed:
			onChange()
		case <-events:
		case <-failures: //nolint:errcheck // events were lost, and looking again makes up for them
		case <-ctx.Done():
			return
		}
	}
}

// update catches up with the hooks and then runs do, which reports whether it ended a run.
func (t *Tracker) update(do func() bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	changed := t.catchUp()
	ended := do()
	if changed || ended {
		select {
		case t.changed <- struct{}{}:
		default: // a notice is already waiting
		}
	}
}

func (t *Tracker) catchUp() (changed bool) {
	for _, th := range slices.Clone(t.threads) {
		if !th.reload() {
			continue
		}
		changed = true
		if !th.running && th != t.current {
			t.forget(th)
		}
	}
	if !t.latest.changed() {
		return changed
	}
	id, _ := t.latest.Read()
	if !ID(id).valid() {
		id = nil // a hook could not save it, and calls without an id start afresh
	}
	previous := t.current
	th := t.thread(ID(id), ID(id))
	// The end of one conversation takes nothing from another that is running.
	if th != previous && (th.running || !previous.running || id == nil) {
		t.current = th
		if !previous.named {
			t.forget(previous)
		}
	}
	return true
}

// reload begins the thread's run anew if a hook has saved its record.
func (th *thread) reload() bool {
	if th.id == "" || !th.record.changed() {
		return false
	}
	record, _ := th.owner.Load()
	th.running = record.Running
	th.turn = record.Turn
	th.run.Restore(record.Run)
	return true
}

// thread returns the thread of this id, as the one last used.
func (t *Tracker) thread(id, owner ID) *thread {
	var th *thread
	if i := slices.IndexFunc(t.threads, func(th *thread) bool { return th.id == id }); i >= 0 {
		th = t.threads[i]
		t.threads = slices.Delete(t.threads, i, i+1)
	} else {
		th = &thread{id: id, owner: owner, run: t.g.NewRun(), record: watched{Entry: owner.entry()}}
		th.reload()
	}
	t.threads = append(t.threads, th)
	if len(t.threads) > maxThreads {
		t.forget(t.threads[slices.IndexFunc(t.threads, func(th *thread) bool { return th != t.current })])
	}
	return th
}

func (t *Tracker) forget(th *thread) {
	th.run.End()
	t.threads = slices.DeleteFunc(t.threads, func(other *thread) bool { return other == th })
}

// Tools returns what the server lists. A host has one list for all of its
// conversations, so it holds the active tools of each.
func (t *Tracker) Tools() []gateway.Tool {
	var runs []*gateway.Run
	t.update(func() bool {
		runs = append(runs, t.current.run)
		// By id, so that the order does not follow use.
		for _, th := range slices.SortedFunc(slices.Values(t.threads), func(a, b *thread) int { return cmp.Compare(a.id, b.id) }) {
			if th != t.current && len(th.run.State().Tools) > 0 {
				runs = append(runs, th.run)
			}
		}
		return false
	})

	var tools []gateway.Tool
	listed := map[string]bool{}
	for _, run := range runs {
		for _, tool := range run.Tools() {
			if !listed[tool.Name] {
				tools = append(tools, tool)
				listed[tool.Name] = true
			}
		}
	}
	return tools
}
