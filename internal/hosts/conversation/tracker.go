package conversation

import (
	"cmp"
	"context"
	"encoding/json"
	"io/fs"
	"os"
	"slices"
	"sync"

	"github.com/fsnotify/fsnotify"

	"github.com/skillgate/skillgate/internal/core/gateway"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/hosts"
	"github.com/skillgate/skillgate/internal/platform/store"
)

// maxThreads bounds the conversations and subagents that one server keeps apart.
const maxThreads = 64

// A Tracker keeps the runs of a server that one host has started. It is safe
// for concurrent use, and works without any hook.
type Tracker struct {
	g       *gateway.Gateway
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
	if err != nil || w.seen != nil && os.SameFile(info, w.seen) && info.ModTime().Equal(w.seen.ModTime()) && info.Size() == w.seen.Size() {
		return false
	}
	w.seen = info
	return true
}

// Follow starts to track the hooks of this process's host. It calls onChange
// when an event may have changed what [Tracker.Tools] returns, on a goroutine
// of its own, so that onChange may call the tracker.
func Follow(ctx context.Context, g *gateway.Gateway, onChange func()) *Tracker {
	t := &Tracker{g: g, changed: make(chan struct{}, 1), latest: watched{Entry: latestEntry()}}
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

	var (
		events   <-chan fsnotify.Event
		failures <-chan error
	)
	if watcher, err := fsnotify.NewWatcher(); err == nil {
		defer watcher.Close()
		_ = os.MkdirAll(latestFolder(), 0o700)
		_, _ = watcher.Add(latestFolder()), watcher.Add(recordFolder())
		events, failures = watcher.Events, watcher.Errors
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
	if changed := t.catchUp(); do() || changed {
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
		if changed = true; !th.running && th != t.current {
			t.forget(th)
		}
	}
	if !t.latest.changed() {
		return changed
	}
	id, _ := t.latest.Read()
	if !ID(id).valid() {
		return changed
	}
	// The end of one conversation takes nothing from another that is running.
	if th, previous := t.thread(ID(id)), t.current; th != previous && (th.running || !previous.running) {
		if t.current = th; !previous.named {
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
	record := th.id.Load()
	th.running, th.turn = record.Running, record.Turn
	th.run.Restore(record.Run)
	return true
}

// thread returns the thread of this id, as the one last used.
func (t *Tracker) thread(id ID) *thread {
	var th *thread
	if i := slices.IndexFunc(t.threads, func(th *thread) bool { return th.id == id }); i >= 0 {
		th = t.threads[i]
		t.threads = slices.Delete(t.threads, i, i+1)
	} else {
		th = &thread{id: id, run: t.g.NewRun(), record: watched{Entry: id.entry()}}
		th.reload()
	}
	if t.threads = append(t.threads, th); len(t.threads) > maxThreads {
		t.forget(t.threads[slices.IndexFunc(t.threads, func(th *thread) bool { return th != t.current })])
	}
	return th
}

func (t *Tracker) forget(th *thread) {
	th.run.End()
	t.threads = slices.DeleteFunc(t.threads, func(other *thread) bool { return other == th })
}

// Resolve returns the run that a call belongs to, and the call's arguments
// without what the host or a hook has added to them.
func (t *Tracker) Resolve(meta, arguments json.RawMessage) (run *gateway.Run, own json.RawMessage) {
	id, turn := identifyCall(wire.ParseObject(meta))
	if stamp, rest := wire.Take(arguments, stampKey); stamp != nil {
		if arguments = rest; ID(wire.Text(stamp)).valid() {
			id = ID(wire.Text(stamp))
		}
	}
	h, _ := hosts.Named(t.g.Config().Host)
	arguments = h.OwnArguments(arguments)

	t.update(func() (ended bool) {
		th := t.current
		if id != "" {
			th = t.thread(id)
			th.named = true
		}
		// A new turn shows that the last run is over, even if no hook said so.
		if ended = turn != "" && th.turn != "" && turn != th.turn; ended {
			th.run.End()
		}
		th.turn, run = cmp.Or(turn, th.turn), th.run
		return ended
	})
	return run, arguments
}

// identifyCall returns the ids that a host sends with a call, if it sends any.
func identifyCall(meta wire.Object) (id ID, turn string) {
	for _, h := range hosts.All() {
		if h.IdentifyCall == nil {
			continue
		}
		if conversation, turn := h.IdentifyCall(meta); conversation != "" {
			return Identify(h.Name, conversation), turn
		}
	}
	return "", ""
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
				tools, listed[tool.Name] = append(tools, tool), true
			}
		}
	}
	return tools
}
