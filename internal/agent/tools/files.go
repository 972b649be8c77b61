package tools

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/moby/sys/atomicwriter"

	"github.com/skillgate/skillgate"
	"github.com/skillgate/skillgate/internal/agent/llm"
	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/platform/paths"
	"github.com/skillgate/skillgate/internal/platform/store"
)

// maxFile is the size of the largest file that is read, searched or edited.
const maxFile = 64 << 20

func filePath() param {
	return param{"file_path", "string", "Absolute, or relative to the working folder", true}
}

func readTool() Tool {
	return Tool{
		Name: "Read", Description: "Read a text file, with line numbers, or look at an image.", ReadOnly: true, run: read,
		params: []param{
			filePath(),
			{"offset", "integer", "First line, from 1", false},
			{"limit", "integer", "Number of lines", false},
			{"column", "integer", "Bytes to skip in the first line", false},
		},
	}
}

func editTool() Tool {
	return Tool{
		Name: "Edit", Description: "Replace exact text in a file.", run: edit,
		params: []param{
			filePath(),
			{"old_string", "string", "Text that occurs once, without Read's line numbers", true},
			{"new_string", "string", "Its replacement", true},
			{"replace_all", "boolean", "Replace every occurrence", false},
		},
	}
}

func writeTool() Tool {
	return Tool{
		Name: "Write", Description: "Create a file, or replace all of one.", run: write,
		params: []param{filePath(), {"content", "string", "The whole file", true}},
	}
}

// reach authorizes the call on a path, and returns the real file behind it.
func (c call) reach(ctx context.Context, path string) (string, error) {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		path = filepath.Join(config.Home(), rest)
	}
	path = filepath.Clean(path)
	if err := c.authorize(ctx, skillgate.Use{Path: path}); err != nil {
		return "", err
	}
	return paths.Resolve(c.box.Dir, path), nil
}

func readFile(path string) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return nil, fmt.Errorf("%s is a folder; list it with Glob", path)
	}
	return store.ReadFile(path, maxFile)
}

func readText(path string) (string, error) {
	data, err := readFile(path)
	if err != nil {
		return "", err
	}
	return asText(path, data)
}

func asText(path string, data []byte) (string, error) {
	if bytes.IndexByte(data, 0) >= 0 {
		return "", fmt.Errorf("%s is not text", path)
	}
	return string(data), nil
}

func read(ctx context.Context, c call) (string, error) {
	path, err := c.reach(ctx, c.FilePath)
	if err != nil {
		return "", err
	}
	data, err := readFile(path)
	if err != nil {
		return "", err
	}
	if image := llm.Image(data); image.Sendable() {
		c.show(image)
		return fmt.Sprintf("[image: %s]", image.MediaType()), nil
	}
	text, err := asText(path, data)
	if err != nil {
		return "", fmt.Errorf("%w, nor a PNG, JPEG, GIF or WebP image of up to %d MiB", err, llm.MaxImage>>20)
	}
	if !paths.Inside(c.box.Saved, c.box.Dir, path) {
		c.gate.Touch(path)
	}
	return page(text, max(c.Offset, 1), max(c.Column, 0), c.Limit), nil
}

// page numbers the lines that fit in one result, and says how to read on.
func page(text string, first, column, limit int) string {
	const room = MaxResult - 200
	var out strings.Builder
	number := 0
	for line := range strings.Lines(text) {
		number++
		if number < first {
			continue
		}
		line = strings.TrimRight(line, "\r\n")
		if number == first {
			line = line[min(column, len(line)):]
		}
		switch {
		case number == first && len(line) > room:
			end := room
			for end > room-utf8.UTFMax && !utf8.RuneStart(line[end]) {
				end--
			}
			return fmt.Sprintf("%d\t%s\n[The line goes on: read with offset %d and column %d.]", number, line[:end], number, column+end)
		case number > first && (out.Len()+len(line) > room || number-first == limit):
			return fmt.Sprintf("%s[The file goes on: read with offset %d.]", &out, number)
		}
		fmt.Fprintf(&out, "%d\t%s\n", number, line)
	}
	if out.Len() == 0 {
		return fmt.Sprintf("[The file has %d lines.]", number)
	}
	return out.String()
}

func edit(ctx context.Context, c call) (string, error) {
	if c.OldString == "" {
		return "", errors.New("old_string is empty; create a file with Write")
	}
	path, err := c.reach(ctx, c.FilePath)
	if err != nil {
		return "", err
	}
	text, err := readText(path)
	if err != nil {
		return "", err
	}
	before, after := c.OldString, c.NewString
	// Read shows no carriage returns, so the model types none.
	crlf := strings.NewReplacer("\r\n", "\r\n", "\n", "\r\n")
	if strings.Contains(text, "\r\n") && strings.Contains(text, crlf.Replace(before)) {
		before, after = crlf.Replace(before), crlf.Replace(after)
	}
	count := strings.Count(text, before)
	switch {
	case count == 0:
		return "", fmt.Errorf("old_string is not in %s; read the file and copy the text exactly", c.FilePath)
	case count > 1 && !c.ReplaceAll:
		return "", fmt.Errorf("old_string is in %s %d times; add some of the text around it, or set replace_all", c.FilePath, count)
	}
	if err := c.store(path, strings.ReplaceAll(text, before, after)); err != nil {
		return "", err
	}
	return fmt.Sprintf("Edited %s (%d replaced).", c.FilePath, count), nil
}

func write(ctx context.Context, c call) (string, error) {
	path, err := c.reach(ctx, c.FilePath)
	if err != nil {
		return "", err
	}
	if err := c.store(path, c.Content); err != nil {
		return "", err
	}
	return fmt.Sprintf("Wrote %d bytes to %s.", len(c.Content), c.FilePath), nil
}

// store replaces a file in one step, so that a failure leaves the old one whole.
func (c call) store(path, text string) error {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		err = os.MkdirAll(filepath.Dir(path), 0o777)
		if err == nil {
			err = os.WriteFile(path, []byte(text), 0o666)
		}
	case err == nil && info.Mode()&0o200 == 0:
		err = fmt.Errorf("%s is read-only", path)
	case err == nil:
		err = atomicwriter.WriteFile(path, []byte(text), info.Mode().Perm())
	}
	if err == nil {
		c.gate.Touch(path)
	}
	return err
}
