//go:build unix

// Speed times the built skillgate beside its peers, in one run, and prints the
// tables of docs/performance.md. From the repository's root:
//
//	npm ci --prefix tools
//	go run ./bench/speed -servers DIR -skills DIR -queries FILE [-model NAME]
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/bench/rig"
)

// A bench holds the inputs of one run.
type bench struct {
	*rig.Rig
	serverDir string
	skillDir  string
	queries   []string
	model     string
	modelData string // the data folder of the home that pulled it
}

func main() {
	log.SetFlags(0)
	b := &bench{}
	flag.StringVar(&b.serverDir, "servers", "", "a `folder` of tools/list results, one for each server")
	flag.StringVar(&b.skillDir, "skills", "", "a `folder` of real skills, from whose text the test skills are cut")
	queryFile := flag.String("queries", "", `a JSON Lines `+"`file`"+` with a "query" on each line`)
	flag.StringVar(&b.model, "model", "", "rank with this embedding model: a `name`, a folder, or \"default\"")
	only := flag.String("only", "gateway,commands,scale", "the `tables` to measure")
	if flag.Parse(); b.serverDir == "" || b.skillDir == "" || *queryFile == "" {
		flag.Usage()
		os.Exit(2)
	}

	b.queries = readQueries(*queryFile)
	b.Rig = must(rig.New())
	defer b.Close()
	for _, table := range []struct {
		name    string
		measure func()
	}{{"gateway", b.gateway}, {"commands", b.commands}, {"scale", b.scale}} {
		if slices.Contains(strings.Split(*only, ","), table.name) {
			table.measure()
			fmt.Println()
		}
	}
}

// home returns a new home with these servers, and with the model if there is one.
func (b *bench) home(servers map[string]rig.Server) rig.Home {
	h := must(b.NewHome(servers))
	data := filepath.Join(h.Dir, ".local", "share")
	switch {
	case b.modelData != "":
		check(os.MkdirAll(filepath.Dir(data), 0o755))
		check(os.Symlink(b.modelData, data))
	case b.model != "":
		pull := h.Command(b.Skillgate, "model", "pull")
		if b.model != "default" {
			pull.Args = append(pull.Args, b.model)
		}
		pull.Dir, pull.Env = "", append(os.Environ(), "XDG_DATA_HOME="+data) // for the user's proxy and certificates
		run(pull)
		b.modelData = data
	}
	return h
}

// tool returns the path of a file in the repository's tools folder.
func tool(name string) string { return must(filepath.Abs(filepath.Join("tools", name))) }

// A failed step leaves no figure worth printing, so it ends the run.
func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
