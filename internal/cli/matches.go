package cli

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"

	"github.com/skillgate/skillgate/internal/core/gateway"
	"github.com/skillgate/skillgate/internal/core/route"
	"github.com/skillgate/skillgate/internal/format/plain"
)

const (
	batchHelp = `With - as the argument, read JSON Lines such as {"query": "…"} and answer each with one line of JSON.`

	maxRequestSize = 16 << 20
)

// A request is one line of a batch.
type request struct {
	Query string   `json:"query"`
	Files []string `json:"files"`
}

// A report answers a request, as JSON or for a person.
type report interface{ print(*app) }

// answerEach answers the query, or with "-" each request on stdin.
func (a *app) answerEach(ctx context.Context, g *gateway.Gateway, query string, answer func(request) report) error {
	if err := a.complete(ctx, g); err != nil {
		return err
	}
	a.noteGaps(g)
	switch {
	case query == "-":
		// A read of stdin cannot be interrupted, so a signal must not wait for one.
		done := make(chan error, 1)
		go func() { done <- a.answerBatch(answer) }()
		select {
		case err := <-done:
			return err
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	case a.json:
		return a.printJSON(answer(request{Query: query}))
	}
	answer(request{Query: query}).print(a)
	a.noteHosts(g)
	return nil
}

// answerBatch gives a bad line an answer too, so that answers stay in step.
func (a *app) answerBatch(answer func(request) report) (failure error) {
	lines := bufio.NewScanner(plain.NewReader(a.stdin))
	lines.Buffer(nil, maxRequestSize)
	for number := 1; lines.Scan(); number++ {
		if len(bytes.TrimSpace(lines.Bytes())) == 0 {
			continue
		}
		var line struct {
			request
			Query *string `json:"query"`
		}
		var reply any
		if json.Unmarshal(lines.Bytes(), &line) != nil || line.Query == nil {
			message := fmt.Sprintf(`line %d is not a JSON object with a "query" string`, number)
			a.notef("skillgate: standard input: %s", message)
			reply, failure = map[string]string{"error": message}, errReported
		} else {
			reply = answer(request{*line.Query, line.Files})
		}
		if err := a.printJSON(reply); err != nil {
			return err
		}
	}
	if err := lines.Err(); err != nil {
		return fmt.Errorf("standard input, whose lines may have %d MiB: %w", maxRequestSize>>20, err)
	}
	return failure
}

type rankedMatch struct {
	Kind        route.Kind     `json:"kind"`
	Name        string         `json:"name"`
	Server      string         `json:"server"`
	Tool        string         `json:"tool"`
	Description string         `json:"description"`
	Score       float64        `json:"score"`
	Tier        route.Tier     `json:"tier,omitempty"`
	Why         []route.Reason `json:"why,omitempty"`
}

func rankedMatches(found []gateway.Match) []rankedMatch {
	ranked := make([]rankedMatch, len(found))
	for i, m := range found {
		ranked[i] = rankedMatch{m.Kind, m.Name, m.Server, m.Tool, m.Description, m.Score, m.Tier, m.Why}
	}
	return ranked
}

func (a *app) printMatches(indent string, matches []rankedMatch) {
	p := paletteFor(a.stdout)
	var rows [][]string
	for _, m := range matches {
		rows = append(rows, []string{
			p.dim(string(m.Kind)), p.bold(cell(m.Name)), fmt.Sprintf("%.2f", m.Score), p.dim(string(m.Tier)), cell(m.Description),
		})
		for _, reason := range m.Why {
			rows = append(rows, []string{"", "", "", "", p.dim(cell(reason.String()))})
		}
	}
	a.printTable(indent, rows)
}
