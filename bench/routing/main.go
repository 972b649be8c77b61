// Routing measures how well the built skillgate finds tools and skills, and
// prints the tables of docs/routing.md. From the repository's root:
//
//	go run ./bench/routing -data DIR [-model NAME]
//
// With -fit it fits the router's weights instead, and prints them as Go.
package main

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"

	"github.com/skillgate/skillgate/bench/rig"
	"github.com/skillgate/skillgate/internal/core/route"
)

func main() {
	log.SetFlags(0)
	var l library
	flag.StringVar(&l.dir, "data", "", "the `folder` of public sets")
	flag.StringVar(&l.split, "split", "dev", "which of each set's files of queries to use")
	model := flag.String("model", "", rig.ModelUsage)
	refit := flag.Bool("fit", false, "fit the weights, with the model that is pulled if -model is set")
	if flag.Parse(); l.dir == "" {
		flag.Usage()
		os.Exit(2)
	}
	l.dir = rig.Must(filepath.Abs(l.dir))
	if *refit {
		fit(l, *model != "")
		return
	}

	r := rig.Must(rig.New(*model))
	defer r.Close()
	measure(r, l)
}

func measure(r *rig.Rig, l library) {
	printHeader()
	var pooled tally
	var meanFirst float64
	for _, name := range mainSets {
		t := ask(r, l.set(name), &pooled)
		meanFirst += 100 * float64(t.first) / float64(t.positives) / float64(len(mainSets))
	}
	pooled.print("the four, pooled")
	for _, s := range []set{
		l.set("livemcp"), l.set("xsid-en"), l.set("xsid-id"), l.set("xsid-zh"),
		l.with("livemcp", "short").half(heldOut), l.mixed(l.with("livemcp", "short")).half(heldOut),
		everyday("requests").half(heldOut),
		l.with("skills-nvidia", "talk").half(heldOut), l.with("livemcp", "talk").half(heldOut),
		everyday("talk").half(heldOut),
	} {
		ask(r, s, &tally{})
	}
	fmt.Printf("\nMean Hit@1 of the four: %.1f\n", meanFirst)
}

// ask puts a set's queries to search and route, and prints its row of the table.
func ask(r *rig.Rig, s set, pooled *tally) (t tally) {
	home := rig.Must(r.NewHome(r.Replay(s.servers)))
	skills := rig.Must(filepath.Abs(s.skills))
	if _, err := os.Stat(skills); err != nil {
		skills = home.Project // which has none
	}
	var queries bytes.Buffer
	for _, row := range s.rows {
		rig.Check(json.NewEncoder(&queries).Encode(row))
	}
	run := func(command string) *json.Decoder {
		cmd := home.Command(r.Skillgate, command, "--skills", skills, "-")
		cmd.Stdin, cmd.Stderr = bytes.NewReader(queries.Bytes()), os.Stderr
		return json.NewDecoder(bytes.NewReader(rig.Must(cmd.Output())))
	}

	searches, routes := run("search"), run("route")
	for _, row := range s.rows {
		var found, decided reply
		rig.Check(searches.Decode(&found))
		rig.Check(routes.Decode(&decided))
		a := answer{ranked: found.ids(), silent: decided.Outcome == route.None}
		if slices.Contains([]route.Outcome{route.Activate, route.Recommend}, decided.Outcome) {
			a.fired = decided.ids()[0]
		}
		t.add(row, a)
		pooled.add(row, a)
	}
	t.print(s.name)
	return t
}

// A reply is one line from search or route.
type reply struct {
	Outcome route.Outcome
	Matches []struct{ Name, Server, Tool string }
}

func (r reply) ids() (ids []string) {
	for _, m := range r.Matches {
		if m.Tool != "" {
			m.Name = m.Server + "/" + m.Tool
		}
		ids = append(ids, m.Name)
	}
	return ids
}
