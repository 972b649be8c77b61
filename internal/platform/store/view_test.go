package store

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/skillgate/skillgate/internal/testenv"
)

func TestViewNoticesDamageAtAnySize(t *testing.T) {
	MapViews()
	defer mapViews.Store(false)
	for _, size := range []int{10, sealedSize} {
		entry := Entry{Path: filepath.Join(t.TempDir(), "entry"), Version: 1}
		payload := bytes.Repeat([]byte{7}, size)
		if err := entry.Write(payload[:3], payload[3:]); err != nil {
			t.Fatal(err)
		}
		if got, err := entry.View(); err != nil || !bytes.Equal(got, payload) {
			t.Fatalf("of %d bytes, got %d and %v", size, len(got), err)
		}

		// A copy has lost its seal, and is as good.
		file, _ := os.ReadFile(entry.Path)
		if err := os.WriteFile(entry.Path, file, 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := entry.View(); err != nil {
			t.Errorf("a copy of %d bytes: %v", size, err)
		}
		file[len(file)-1]++
		for _, damaged := range [][]byte{file, file[:len(file)-1], nil} {
			if err := os.WriteFile(entry.Path, damaged, 0o600); err != nil {
				t.Fatal(err)
			}
			if _, err := entry.View(); !errors.Is(err, ErrCorrupt) {
				t.Errorf("%d bytes of %d: got %v", len(damaged), len(file), err)
			}
		}
	}
}

func TestViewsShareACopyUntilTheEntryChanges(t *testing.T) {
	entry := Entry{Path: filepath.Join(t.TempDir(), "entry")}
	for _, want := range []string{"one", "two"} {
		if err := entry.Write([]byte(want)); err != nil {
			t.Fatal(err)
		}
		testenv.Eventually(t, "two views share their memory", func() bool {
			first, _ := entry.View()
			second, _ := entry.View()
			if string(first) != want || string(second) != want {
				t.Fatalf("got %q and %q, want %q", first, second, want)
			}
			return &first[0] == &second[0]
		})
	}
}

func TestBlobs(t *testing.T) {
	for _, items := range [][]string{{}, {""}, {"a", "", "bcd"}} {
		var raw [][]byte
		for _, item := range items {
			raw = append(raw, []byte(item))
		}
		packed := Pack(items)
		if !slices.Equal(packed.Strings(), items) || !bytes.Equal(slices.Concat(Parts(raw)...), packed) {
			t.Errorf("%q became %q", items, packed)
		}
	}
}
