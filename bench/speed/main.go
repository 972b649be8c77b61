//go:build unix

// Speed times the built skillgate beside its peers, in one run, and prints the
// tables of docs/performance.md. From the repository's root:
//
//	npm ci --prefix tools
//	go run ./bench/speed -servers DIR -skills DIR -queries FILE [-model NAME]
//
// Only the table named "model" is measured with the model.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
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
	hasModel  bool
}

func main() {
	log.SetFlags(0)
	b := &bench{}
	flag.StringVar(&b.serverDir, "servers", "", "a `folder` of tools/list results, one for each server")
	flag.StringVar(&b.skillDir, "skills", "", "a `folder` of real skills, from whose text the test skills are cut")
	queryFile := flag.String("queries", "", `a JSON Lines `+"`file`"+` with a "query" on each line`)
	model := flag.String("model", "", rig.ModelUsage)
	only := flag.String("only", "gateway,commands,model,growth,scale", "the `tables` to measure")
	flag.Parse()
	if b.serverDir == "" || b.skillDir == "" || *queryFile == "" {
		flag.Usage()
		os.Exit(2)
	}

	b.queries = readQueries(*queryFile)
	b.Rig = rig.Must(rig.New(*model))
	b.hasModel = *model != ""
	defer b.Close()
	for _, table := range []struct {
		name    string
		measure func()
	}{{"gateway", b.gateway}, {"commands", b.commands}, {"model", b.model}, {"growth", b.growth}, {"scale", b.scale}} {
		if slices.Contains(strings.Split(*only, ","), table.name) {
			table.measure()
			fmt.Println()
		}
	}
}

// A home is one user's, who ranks by words unless withModel is set.
type home struct {
	rig.Home
	withModel bool
}

func (b *bench) newHome(servers map[string]rig.Server) home {
	return home{Home: rig.Must(b.NewHome(servers))}
}

// Command returns a program that runs in the project, as that user.
func (h home) Command(program string, args ...string) *exec.Cmd {
	cmd := h.Home.Command(program, args...)
	if !h.withModel {
		cmd.Env = append(cmd.Env, "XDG_DATA_HOME="+h.Dir)
	}
	return cmd
}

// tool returns the path of a file in the repository's tools folder.
func tool(name string) string { return rig.Must(filepath.Abs(filepath.Join("tools", name))) }
