package cli

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"

	"github.com/skillgate/skillgate"
	"github.com/skillgate/skillgate/internal/format/plain"
)

const (
	batchHelp = `With - as the argument, read JSON Lines such as {"query": "…"} and answer each with one line of JSON.`

	maxRequestSize = 16 << 20
)

// A request is one line of a batch.
type request struct {
	Query  string   `json:"query"`
	Files  []string `json:"files"`
	Before []string `json:"before"` // the earlier prompts
}

// A report answers a request, as JSON or for a person.
type report interface{ print(*app) }

type answerer func(request) (report, error)

// answerEach answers the query, or with "-" each request on stdin.
func (a *app) answerEach(ctx context.Context, g *skillgate.Gateway, query string, answer answerer) error {
	// The first search waits for the servers and builds the index.
	stop := a.spinWhile(g.Starting, "Reading the catalog")
	_, err := g.Search(ctx, skillgate.Query{})
	stop()
	if err != nil {
		return err
	}
	a.noteGaps(g)
	if query == "-" {
		// A read of stdin cannot be interrupted, so a signal must not wait for one.
		done := make(chan error, 1)
		go func() { done <- a.answerBatch(answer) }()
		select {
		case err := <-done:
			return err
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}

	reply, err := answer(request{Query: query})
	switch {
	case err != nil:
		return err
	case a.json:
		return a.printJSON(reply)
	}
	reply.print(a)
	a.noteHosts(g)
	return nil
}

// answerBatch gives a bad line an answer too, so that answers stay in step.
func (a *app) answerBatch(answer answerer) (failure error) {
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
		var err error
		if json.Unmarshal(lines.Bytes(), &line) != nil || line.Query == nil {
			message := fmt.Sprintf(`line %d is not a JSON object with a "query" string`, number)
			a.notef("skillgate: standard input: %s", message)
			reply, failure = map[string]string{"error": message}, errReported
		} else {
			reply, err = answer(request{*line.Query, line.Files, line.Before})
		}
		if err != nil {
			return err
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

func (a *app) printMatches(indent string, matches []skillgate.Match) {
	p := paletteFor(a.stdout)
	var rows [][]string
	for _, m := range matches {
		rows = append(rows, []string{
			p.dim(string(m.Kind)), p.bold(cell(m.Name)), fmt.Sprintf("%.2f", m.Score), p.dim(m.Tier), cell(m.Description),
		})
		for _, reason := range m.Why {
			rows = append(rows, []string{"", "", "", "", p.dim(cell(reason.String()))})
		}
	}
	a.printTable(indent, rows)
}
