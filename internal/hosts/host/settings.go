package host

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/tidwall/gjson"

	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/internal/format/edit"
	"github.com/skillgate/skillgate/internal/format/plain"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/platform/stamp"
	"github.com/skillgate/skillgate/internal/platform/store"
)

// maxSettings leaves room for a host that keeps its history in the same file.
const maxSettings = 256 << 20

// A Value is a part of a host's settings, as JSON. It is nil where there is none.
type Value []byte

// Get returns the value at a path of keys.
func (v Value) Get(path ...string) Value {
	for _, key := range path {
		v = Value(wire.ParseObject(v).Get(key))
	}
	return v
}

// Text returns the value if it is a string.
func (v Value) Text() string { return wire.Text(json.RawMessage(v)) }

// True reports whether the value is true.
func (v Value) True() bool { return string(v) == "true" }

// False reports whether the value is there, and false.
func (v Value) False() bool { return string(v) == "false" }

// Items returns the items of a list.
func (v Value) Items() []Value {
	var items []Value
	for _, item := range wire.ParseArray(v) {
		items = append(items, Value(item))
	}
	return items
}

// Texts returns the strings in a list, or the one string that stands in its place.
func (v Value) Texts() []string {
	var texts []string
	for _, item := range append(v.Items(), v) {
		if text := item.Text(); text != "" {
			texts = append(texts, text)
		}
	}
	return texts
}

// Holds reports whether a list has this string.
func (v Value) Holds(text string) bool { return slices.Contains(v.Texts(), text) }

// A File is one file of a host's settings. One that is absent says nothing.
type File struct {
	Value
	Path string
	// Err says why it cannot be read. It then has the settings that it last had, if any.
	Err error

	text    []byte
	stamp   stamp.Stamp
	indexes sync.Map // of its large objects, by their first bytes' addresses
}

// ParseFile reads settings that do not come from the disk. They are TOML if the
// name ends in .toml, and otherwise JSON, which may have comments.
func ParseFile(name string, data []byte) *File {
	const maxNesting = 1000
	// Plain JSON is the common case, and many times quicker.
	if filepath.Ext(name) != ".toml" && !wire.NestsDeeper(data, maxNesting) && gjson.ValidBytes(data) {
		return &File{Path: name, Value: data, text: data}
	}
	text := plain.Decode(data)
	if len(bytes.TrimSpace(text)) == 0 {
		return &File{Path: name}
	}
	doc, err := edit.Parse(name, text)
	if err != nil {
		return &File{Path: name, Err: err}
	}
	return &File{Path: name, Value: Value(doc.Get()), text: text}
}

// Ruling returns a verdict that this file gives. The rule is found in it by a
// trail of words, each after the one before: the keys, and then the value.
func (f *File) Ruling(verdict policy.Verdict, rule string, trail ...string) policy.Ruling {
	at := 0
	for _, word := range trail {
		at = afterWord(f.text, at, word)
	}
	line := 1 + bytes.Count(f.text[:at], []byte("\n"))
	return policy.Ruling{Verdict: verdict, Rule: rule, File: f.Path, Line: line}
}

// afterWord returns where the next whole word ends, or from if there is none.
func afterWord(text []byte, from int, word string) int {
	isBorder := func(i int) bool {
		return i < 0 || i >= len(text) || strings.IndexByte("\"'[]{}.,= \t\r\n", text[i]) >= 0
	}
	for at := from; word != ""; at++ {
		i := bytes.Index(text[at:], []byte(word))
		if i < 0 {
			break
		}
		at += i
		if isBorder(at-1) && isBorder(at+len(word)) {
			return at + len(word)
		}
	}
	return from
}

// Layers are files of which a later one overrides an earlier one.
type Layers []*File

// Find returns the value at a path in the strongest layer that has it, and that layer.
func (layers Layers) Find(path ...string) (Value, *File) {
	for _, f := range slices.Backward(layers) {
		if v := f.Get(path...); v != nil {
			return v, f
		}
	}
	return nil, &File{}
}

// Get is like [Layers.Find], for the value alone.
func (layers Layers) Get(path ...string) Value {
	v, _ := layers.Find(path...)
	return v
}

// Listing returns a layer whose list at a path has this string, or nil.
func (layers Layers) Listing(text string, path ...string) *File {
	for _, f := range layers {
		if f.Get(path...).Holds(text) {
			return f
		}
	}
	return nil
}

// A Reader reads a host's files, and remembers how each one looked.
type Reader struct {
	earlier map[string]*File // by the last reading
	files   map[string]*File
	stamps  []stamp.Stamp
	failed  []*File
}

// File reads one file of settings.
func (r *Reader) File(path string) *File {
	if f := r.files[path]; f != nil {
		return f
	}
	f := r.earlier[path]
	if f == nil || !f.stamp.Holds() {
		f = readFile(path, f)
	}
	r.files[path] = f
	r.stamps = append(r.stamps, f.stamp)
	if f.Err != nil {
		r.failed = append(r.failed, f)
	}
	return f
}

func readFile(path string, earlier *File) *File {
	before := stamp.Take(path)
	data, err := store.ReadFile(path, maxSettings)
	f := ParseFile(path, data)
	f.stamp = before
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
		f.Err = err
	}
	if f.Err == nil && f.Value != nil && !wire.View(f.Value).IsObject() {
		f.Err = fmt.Errorf("%s: not an object of settings", path)
	}
	if f.Err != nil && earlier != nil {
		f.Value = earlier.Value
		f.text = earlier.text
	}
	return f
}

// Files reads those of the files that have any settings.
func (r *Reader) Files(paths ...string) Layers {
	var layers Layers
	for _, path := range paths {
		if path == "" {
			continue
		}
		if f := r.File(path); f.Value != nil {
			layers = append(layers, f)
		}
	}
	return layers
}

// Folder reads the files in a folder that have this extension, in the order of their names.
func (r *Reader) Folder(path, extension string) Layers {
	r.stamps = append(r.stamps, stamp.Take(path))
	entries, _ := os.ReadDir(path) // most are absent
	var layers Layers
	for _, entry := range entries {
		if name := entry.Name(); strings.HasSuffix(name, extension) && !strings.HasPrefix(name, ".") {
			layers = append(layers, r.Files(filepath.Join(path, name))...)
		}
	}
	return layers
}

// Stamps returns those of all that has been read so far.
func (r *Reader) Stamps() []stamp.Stamp { return slices.Clip(r.stamps) }

// Exists reports whether there is anything at a path.
func (r *Reader) Exists(path string) bool {
	r.stamps = append(r.stamps, stamp.Take(path))
	_, err := os.Stat(path)
	return err == nil
}
