package pool

import (
	"errors"
	"path/filepath"
	"testing"
	"time"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/servers/upstream"
	"github.com/skillgate/skillgate/internal/testenv"
)

func open(t *testing.T, o Options) (*Pool, config.Server, testenv.Journal) {
	program := testenv.Fake(t)["command"].(string)
	journal := filepath.Join(testenv.Isolate(t), "journal")
	p := New(o)
	t.Cleanup(p.Close)
	return p, config.Server{Type: config.Stdio, Command: program, Args: []string{"-log", journal}}, testenv.Journal(journal)
}

func echo(t *testing.T, s *Server) error {
	_, err := s.Request(t.Context(), "tools/call", []byte(`{"name":"echo","arguments":{}}`), upstream.Caller{})
	return err
}

func TestSetsShareAServerUntilTheLastLetsGo(t *testing.T) {
	p, definition, journal := open(t, Options{})
	first := p.Hold(map[string]config.Server{"s": definition})
	definition.Line, definition.Description = 9, "moved down the file"
	second := p.Hold(map[string]config.Server{"s": definition})
	definition.Withhold = []string{"KEY"}
	other := p.Hold(map[string]config.Server{"s": definition})
	if first.Get("s") != second.Get("s") || first.Get("s") == other.Get("s") {
		t.Fatal("servers are shared by something other than how they run")
	}

	if err := echo(t, first.Get("s")); err != nil {
		t.Fatal(err)
	}
	first.Release()
	if err := echo(t, second.Get("s")); err != nil || len(journal.Starts()) != 1 {
		t.Fatalf("started as %v: %v", journal.Starts(), err)
	}
	second.Release()
	testenv.Eventually(t, "the server has stopped", func() bool { return !testenv.Alive(t, journal.Starts()[0]) })
}

func TestACallApprovedBeforeAReloadStillRunsAndLeavesNothingBehind(t *testing.T) {
	p, definition, journal := open(t, Options{})
	set := p.Hold(map[string]config.Server{"s": definition})
	set.Release()
	if err := echo(t, set.Get("s")); err != nil {
		t.Fatal(err)
	}
	testenv.Eventually(t, "the server has stopped", func() bool { return !testenv.Alive(t, journal.Starts()[0]) })
}

func TestAnOfflinePoolStartsNothing(t *testing.T) {
	p, definition, journal := open(t, Options{Offline: true})
	set := p.Hold(map[string]config.Server{"s": definition})
	set.List(t.Context(), Order{Servers: []string{"s"}, Patience: Forever, Insist: true})
	if err := echo(t, set.Get("s")); err == nil || len(journal.Starts()) > 0 {
		t.Errorf("started as %v: %v", journal.Starts(), err)
	}
}

func TestAWarmUpThatBringsNothingNewChangesNoListing(t *testing.T) {
	changes := 0
	p, definition, _ := open(t, Options{OnChange: func() { changes++ }})
	s := newServer(p, "fake", definition)
	isProvisional := func() bool {
		listing, _ := s.Listing()
		return listing.Provisional
	}

	s.Save(upstream.Listing{Title: "fake", Provisional: true})
	s.saveFailure(errors.New("it crashed"), time.Second)
	if !isProvisional() || s.Health().Provisional {
		t.Errorf("after a failure, the listing must stay provisional and the server be left alone: %+v", s.Health())
	}
	s.Save(upstream.Listing{Title: "fake"})
	if isProvisional() || changes != 1 {
		t.Errorf("provisional is %v, after %d changes", isProvisional(), changes)
	}
}
