// Package lineedit is chat's prompt line: editing, a saved history, pasted text
// and completion of /commands.
package lineedit

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/peterh/liner"
	"golang.org/x/term"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/format/plain"
	"github.com/skillgate/skillgate/internal/platform/store"
)

// ErrAborted is what Ctrl-C gives.
var ErrAborted = liner.ErrPromptAborted

// maxListed is how many commands one Tab shows.
const maxListed = 20

// The editor holds one line, so these stand in for what would end or complete it.
const (
	newlineMark = "␤"
	tabMark     = "␉"
)

// A Command is something that /name invokes.
type Command struct{ Name, Hint, Description string }

// An Editor owns the terminal until it is closed.
type Editor struct {
	line     *liner.State
	history  store.Record[[]string]
	keyboard *keyboard
}

// Open takes over the terminal. It calls commands on each Tab.
func Open(commands func() []Command) (*Editor, error) {
	keys, err := openKeyboard()
	if err != nil {
		return nil, err
	}
	e := &Editor{
		history:  store.Record[[]string]{Path: filepath.Join(config.StateDir(), "chat-history.json"), Version: 1},
		keyboard: keys,
	}
	e.line = liner.NewLiner()
	e.line.SetCtrlCAborts(true)
	e.line.SetMultiLineMode(true)
	e.line.SetTabCompletionStyle(liner.TabPrints)
	e.line.SetWordCompleter(func(line string, cursor int) (string, []string, string) {
		head, tail := string([]rune(line)[:cursor]), string([]rune(line)[cursor:])
		completed, matches := complete(head, commands())
		list(matches)
		return "", []string{completed}, tail
	})
	saved, _ := e.history.Read() // chat works without its history
	for _, line := range saved {
		e.line.AppendHistory(line)
	}
	return e, nil
}

// Close gives the terminal back.
func (e *Editor) Close() {
	_ = e.line.Close()
	e.keyboard.close()
}

// Prompt reads a prompt, over several lines if they end in a backslash.
func (e *Editor) Prompt(ctx context.Context) (string, error) {
	text, err := readLine(ctx, e.line, "> ")
	for err == nil && strings.HasSuffix(text, `\`) {
		var more string
		more, err = readLine(ctx, e.line, ". ")
		text = strings.TrimSuffix(text, `\`) + newlineMark + more
	}
	text = strings.TrimSpace(text)
	if err != nil || text == "" {
		return "", err
	}
	e.line.AppendHistory(text)
	_ = e.history.Update(ctx, func(saved *[]string) error {
		*saved = append((*saved)[max(0, len(*saved)-liner.HistoryLimit+1):], text)
		return nil
	})
	return strings.TrimSpace(strings.NewReplacer(newlineMark, "\n", tabMark, "\t").Replace(text)), nil
}

// Ask reads the answer to a question. What was typed before the question showed
// is no part of it.
func (e *Editor) Ask(ctx context.Context, question string) (string, error) {
	restore, err := e.keyboard.divert()
	if err != nil {
		return "", err
	}
	defer restore()
	editor := liner.NewLiner() // a new one has no keys in its buffer
	defer editor.Close()
	editor.SetCtrlCAborts(true)
	return readLine(ctx, editor, question)
}

// readLine leaves an editor fit only for closing if ctx ends first.
func readLine(ctx context.Context, editor *liner.State, prompt string) (string, error) {
	var line string
	done := make(chan error, 1)
	go func() {
		var err error
		line, err = editor.Prompt(prompt)
		done <- err
	}()
	select {
	case err := <-done:
		return line, err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

// complete extends a /name or a $name at the end of the text as far as is
// certain, and returns the commands that it could be.
func complete(text string, commands []Command) (string, []Command) {
	start := strings.LastIndexByte(text, ' ') + 1
	word := text[start:]
	if !strings.HasPrefix(word, "$") && (start > 0 || !strings.HasPrefix(word, "/")) {
		// After a whole /name, Tab is a reminder of its arguments.
		return text, slices.DeleteFunc(commands, func(c Command) bool { return !strings.HasPrefix(text, "/"+c.Name+" ") })
	}
	matches := slices.DeleteFunc(commands, func(c Command) bool {
		return !strings.HasPrefix(strings.ToLower(c.Name), strings.ToLower(word[1:]))
	})
	if len(matches) == 0 {
		return text, nil
	}
	common := []rune(matches[0].Name + " ")
	for _, c := range matches {
		for !strings.HasPrefix(c.Name+" ", string(common)) {
			common = common[:len(common)-1]
		}
	}
	if len(string(common)) < len(word)-1 {
		return text, matches
	}
	return text[:start+1] + string(common), matches
}

// list prints commands where the line was. The editor draws the line again below.
func list(commands []Command) {
	columns, _, _ := term.GetSize(int(os.Stdout.Fd()))
	columns = max(columns-1, 0)
	for _, c := range commands[:min(len(commands), maxListed)] {
		row := fmt.Sprintf("  %-32s  %s", "/"+c.Name+" "+c.Hint, plain.OneLine(c.Description))
		fmt.Printf("\r%-*.*s\n", columns, columns, row)
	}
	if len(commands) > maxListed {
		fmt.Printf("  … and %d more\n", len(commands)-maxListed)
	}
}
