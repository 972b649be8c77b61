// Package routing_test guards the ranking: any change to it shows as a diff of
// a golden file, which "go test ./e2e/routing -update" rewrites.
package routing_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/skillgate/skillgate/internal/testenv"
)

var update = flag.Bool("update", false, "rewrite the golden files")

var sets = filepath.Join(testenv.Root(), "bench", "routing", "sets")

// A result is what search and route made of one query.
type result struct {
	query   string
	expect  []string
	outcome string
	routed  []string
	ranked  []string
}

func (r result) fired() bool { return r.outcome == "activate" || r.outcome == "recommend" }

// ask puts a file of queries to the everyday catalog.
func ask(t *testing.T, queries string) []result {
	testenv.Slow(t)
	e := testenv.New(t)
	servers := map[string]any{}
	files, _ := filepath.Glob(filepath.Join(sets, "everyday", "servers", "*.json"))
	for _, file := range files {
		servers[strings.TrimSuffix(filepath.Base(file), ".json")] = testenv.Fake(t, "-tools", file)
	}
	e.Configure(map[string]any{"mcpServers": servers})

	input := e.Read(filepath.Join(sets, queries+".jsonl"))
	answers := func(command string) *json.Decoder {
		return json.NewDecoder(strings.NewReader(e.Pipe(input, command, "--skills", filepath.Join(sets, "everyday", "skills"), "-").Stdout))
	}
	searches, routes := answers("search"), answers("route")

	var results []result
	for line := range strings.Lines(input) {
		var row struct {
			Query  string
			Expect []string
		}
		if err := json.Unmarshal([]byte(line), &row); err != nil {
			t.Fatal(err)
		}
		r := result{query: row.Query, expect: row.Expect}
		_, r.ranked = next(t, searches)
		r.outcome, r.routed = next(t, routes)
		results = append(results, r)
	}
	return results
}

func next(t *testing.T, answers *json.Decoder) (outcome string, ids []string) {
	var answer struct {
		Outcome string
		Matches []struct{ Name string }
	}
	if err := answers.Decode(&answer); err != nil {
		t.Fatal(err)
	}
	for _, m := range answer.Matches {
		ids = append(ids, strings.Replace(m.Name, "__", "/", 1))
	}
	return answer.Outcome, ids
}

func compareGolden(t *testing.T, name, got string) {
	path := filepath.Join("testdata", name+".txt")
	if *update {
		testenv.WriteFile(t, path, got)
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(strings.Split(string(want), "\n"), strings.Split(got, "\n")); diff != "" {
		t.Errorf("the ranking changed (-golden +now):\n%s", diff)
	}
}

func TestRequests(t *testing.T) {
	var golden strings.Builder
	var positives, first, fired, firedWrongly int
	for _, r := range ask(t, "requests") {
		mark := " "
		if len(r.expect) > 0 {
			positives++
			mark = "✗"
			if len(r.ranked) > 0 && slices.Contains(r.expect, r.ranked[0]) {
				mark = "✓"
				first++
			}
		}
		if r.fired() {
			fired++
			if !slices.Contains(r.expect, r.routed[0]) {
				firedWrongly++
			}
		}
		fmt.Fprintf(&golden, "%s %-9s %s → %s\n", mark, r.outcome, r.query, strings.Join(r.ranked[:min(2, len(r.ranked))], ", "))
	}
	compareGolden(t, "requests", golden.String())

	// Rewriting the golden file does not move these.
	if first*100 < positives*92 || fired*100 < positives*65 || firedWrongly*100 > fired*5 {
		t.Errorf("of %d requests %d rank first and %d fire, %d of them wrongly", positives, first, fired, firedWrongly)
	}
}

func TestOrdinaryTalk(t *testing.T) {
	var golden []string
	var fired int
	results := ask(t, "talk")
	for _, r := range results {
		if r.fired() {
			fired++
		}
		if r.outcome != "none" {
			golden = append(golden, fmt.Sprintf("%-9s %s → %s\n", r.outcome, r.query, strings.Join(r.routed, ", ")))
		}
	}
	compareGolden(t, "talk", strings.Join(golden, ""))
	if len(golden)*100 > len(results)*4 || fired*100 > len(results) {
		t.Errorf("%d of %d ordinary prompts add to the context, and %d fire", len(golden), len(results), fired)
	}
}
