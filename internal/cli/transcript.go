package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/skillgate/skillgate/internal/agent"
	"github.com/skillgate/skillgate/internal/format/plain"
)

// A transcript shows a run: the model's words on stdout, and the rest on stderr.
type transcript struct {
	*app
	model    string
	midLine  bool
	stopSpin func()
}

func (t *transcript) show(e agent.Event) {
	if t.json {
		_ = t.printJSON(e)
		return
	}
	t.stopWaiting()
	colors := paletteFor(t.stderr)
	switch e.Type {
	case agent.Text:
		t.midLine = !strings.HasSuffix(e.Text, "\n")
		if isTerminal(t.stdout) {
			e.Text = printable(e.Text)
		}
		t.printf("%s", e.Text)
	case agent.Skill:
		t.aside(colors.good, "skill "+e.Name)
	case agent.Model:
		if t.model != "" {
			t.aside(colors.good, "model "+e.Name)
		}
		t.model = e.Name
	case agent.ToolCall:
		t.aside(colors.dim, "• "+e.Name+" "+brief(cmp.Or(e.Text, string(e.Arguments))))
	case agent.ToolResult:
		if lines := strings.Split(strings.TrimSpace(e.Text), "\n"); e.IsError {
			t.aside(colors.bad, "  "+brief(lines[len(lines)-1]))
		}
	case agent.Notice:
		t.aside(colors.warn, e.Text)
	case agent.Done:
		t.endLine()
		if e.Usage.Input > 0 {
			t.aside(colors.dim, fmt.Sprintf("%s: %d tokens in (%d cached), %d out", t.model, e.Usage.Input, e.Usage.Cached, e.Usage.Output))
		}
		t.model = ""
	}
	if e.Type != agent.Text && e.Type != agent.Done && !t.midLine {
		t.startWaiting()
	}
}

func (t *transcript) startWaiting() {
	if !t.json && t.stopSpin == nil {
		t.stopSpin = t.spin(func() string { return "working" })
	}
}

func (t *transcript) stopWaiting() {
	if t.stopSpin != nil {
		t.stopSpin()
		t.stopSpin = nil
	}
}

func (t *transcript) endLine() {
	if t.midLine {
		t.printf("\n")
		t.midLine = false
	}
}

func (t *transcript) aside(paint func(string) string, text string) {
	t.stopWaiting()
	t.endLine()
	t.say(paint(printable(text)))
}

// brief returns the start of a text, on one line.
func brief(text string) string {
	text = plain.OneLine(text)
	if start := fmt.Sprintf("%.200s", text); start != text {
		return start + "…"
	}
	return text
}

// showChange shows what a call of Edit or Write would put in its file.
func (t *transcript) showChange(call agent.Event) {
	const maxLines = 40
	var change struct {
		Old     string `json:"old_string"`
		New     string `json:"new_string"`
		Content string `json:"content"`
	}
	_ = json.Unmarshal(call.Arguments, &change) // the tool has checked them
	if call.Name == "Write" {
		change.Old = ""
		change.New = change.Content
	}
	whole := func(text string) string {
		if text == "" {
			return ""
		}
		return strings.TrimSuffix(text, "\n") + "\n"
	}
	colors := paletteFor(t.stderr)
	paints := map[byte]func(string) string{'+': colors.good, '-': colors.bad, ' ': colors.dim, '@': colors.dim}
	lines := strings.Split(strings.TrimSuffix(udiff.Unified("", "", whole(change.Old), whole(change.New)), "\n"), "\n")
	lines = lines[min(len(lines), 3):] // the diff's header names no file
	for _, line := range lines[:min(len(lines), maxLines)] {
		t.aside(paints[line[0]], "  "+line)
	}
	if len(lines) > maxLines {
		t.aside(colors.dim, fmt.Sprintf("  … and %d more lines", len(lines)-maxLines))
	}
}
