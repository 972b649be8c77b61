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
}

func main() {
	log.SetFlags(0)
	b := &bench{}
	flag.StringVar(&b.serverDir, "servers", "", "a `folder` of tools/list results, one for each server")
	flag.StringVar(&b.skillDir, "skills", "", "a `folder` of real skills, from whose text the test skills are cut")
	queryFile := flag.String("queries", "", `a JSON Lines `+"`file`"+` with a "query" on each line`)
	model := flag.String("model", "", rig.ModelUsage)
	only := flag.String("only", "gateway,commands,scale", "the `tables` to measure")
	if flag.Parse(); b.serverDir == "" || b.skillDir == "" || *queryFile == "" {
		flag.Usage()
		os.Exit(2)
	}

	b.queries = readQueries(*queryFile)
	b.Rig = rig.Must(rig.New(*model))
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

// tool returns the path of a file in the repository's tools folder.
func tool(name string) string { return rig.Must(filepath.Abs(filepath.Join("tools", name))) }
