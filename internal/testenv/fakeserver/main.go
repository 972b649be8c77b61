// Fakeserver is an MCP server for tests and benchmarks. It starts at once,
// speaks any revision on any transport, and misbehaves on request.
//
// With -tools it replays a tools/list file, and every tool echoes. Otherwise it
// has the tools in tools.go, a prompt "greet", a resource fake://note and a
// template fake://item/{id}. Build it with testenv.Build, or use testenv.Fake
// and testenv.FakeURL.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/skillgate/skillgate/internal/format/wire"
)

var (
	toolsFile    = flag.String("tools", "", `replay this {"tools": [...]} file`)
	generate     = flag.Int("generate", 0, "list this many made-up tools, which echo")
	skillsDir    = flag.String("skills", "", "offer the skill folders in this folder through the skills extension")
	instructions = flag.String("instructions", "", "the server's instructions")
	revision     = flag.String("revision", wire.Handshake, `the protocol revision, or "all"`)
	address      = flag.String("http", "", "serve /mcp and /sse at this address, and print the base URL")
	header       = flag.String("header", "", `refuse HTTP requests that lack this "Name: value"`)
	pageSize     = flag.Int("page", 0, "tools on each page")
	delay        = flag.Duration("delay", 0, "wait this long before starting")
	warmUp       = flag.Duration("warm-up", 0, "list only the first tool for this long, and then announce the rest")
	logFile      = flag.String("log", "", `append "start PID" and each message received to this file`)
	faultList    = flag.String("fault", "", "misbehave in these ways, separated by commas: "+strings.Join(faults, ", "))
)

var faults = []string{
	"noise",            // prints other things on stdout
	"mute",             // answers nothing
	"deaf",             // stops reading once its tools are listed
	"crash",            // exits at the start, printing $FAKE_SECRET and what follows the flags
	"crash-once",       // the same, but only while the -log file is new
	"stubborn",         // ignores SIGTERM and the end of its input
	"mute-at-unknown",  // ignores a method that it does not know
	"crash-at-unknown", // exits at such a method
	"repeat-cursor",    // the last page leads to itself
	"empty-cursor",     // the first page's cursor is ""
	"empty-end",        // the last page's cursor is "", with nothing behind it
	"endless-pages",    // every page leads to another
	"bad-digest",       // skill files differ from their listing
	"bad-frontmatter",  // so does each skill's header
	"json-replies",     // on HTTP, answers without an event stream
	"broken-streams",   // on HTTP, drops a call's stream, which must be resumed
	"no-sessions",      // on HTTP, keeps no session
	"sticky",           // on HTTP, gives each new client a cookie
	"stale-400",        // on HTTP, answers 400 to an unknown session
}

func faulty(name string) bool { return slices.Contains(strings.Split(*faultList, ","), name) }

// journal is the -log file.
var journal *os.File

func record(line []byte) {
	if journal != nil {
		_, _ = journal.Write(append(slices.Clip(line), '\n'))
	}
}

func main() {
	log.SetFlags(0)
	flag.Parse()
	for name := range strings.SplitSeq(*faultList, ",") {
		if name != "" && !slices.Contains(faults, name) {
			log.Fatalf("unknown fault %q", name)
		}
	}
	if faulty("stubborn") {
		signal.Ignore(syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	}
	_, statErr := os.Stat(*logFile)
	if *logFile != "" {
		journal = must(os.OpenFile(*logFile, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644))
	}
	record(fmt.Appendf(nil, "start %d", os.Getpid()))
	if faulty("crash") || faulty("crash-once") && statErr != nil {
		log.Fatalf("fatal: cannot reach the database with key %s", strings.Join(append([]string{os.Getenv("FAKE_SECRET")}, flag.Args()...), " "))
	}
	time.Sleep(*delay)

	s := newServer()
	if *address != "" {
		serveHTTP(s)
	}
	serveStdio(s)
	if faulty("stubborn") {
		linger()
	}
}

// linger outlasts any test, but not for ever.
func linger() { time.Sleep(5 * time.Minute) }

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func serveStdio(s *server) {
	noise := ""
	if faulty("noise") {
		noise = "Listening...\n\n{\"level\":\"info\"}\n{\"id\":1,\"msg\":\"a log line\"}\n"
	}
	send := func(line []byte) { _, _ = os.Stdout.Write(slices.Concat([]byte(noise), line)) }
	c := s.connect(send)
	for lines := wire.NewReader(os.Stdin); ; {
		line, err := lines.Line()
		if err != nil {
			return
		}
		r := c.accept(line, send)
		switch {
		case r == nil:
		case r.blocks():
			go r.serve()
		default:
			r.serve()
			if r.Method == "tools/list" && faulty("deaf") {
				linger()
			}
		}
	}
}
