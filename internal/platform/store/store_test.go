package store

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/skillgate/skillgate/internal/testenv"
)

func TestEntryDetectsAnyDamage(t *testing.T) {
	e := Entry{Path: filepath.Join(t.TempDir(), "entry"), Version: 3}
	testenv.Property(t, func(t *rapid.T) {
		payload := rapid.SliceOf(rapid.Byte()).Draw(t, "payload")
		if err := e.Write(payload); err != nil {
			t.Fatal(err)
		}
		if got, err := e.Read(); err != nil || !bytes.Equal(got, payload) {
			t.Fatalf("read back %q, %v", got, err)
		}

		file, _ := os.ReadFile(e.Path)
		at := rapid.IntRange(0, len(file)-1).Draw(t, "at")
		if rapid.Bool().Draw(t, "truncate") {
			file = file[:at]
		} else {
			file[at] ^= rapid.ByteMin(1).Draw(t, "flip")
		}
		if err := os.WriteFile(e.Path, file, 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := e.Read(); !errors.Is(err, ErrCorrupt) {
			t.Fatalf("a damaged entry gave %v", err)
		}
	})
}

func TestEntrySaysWhyItIsOfNoUse(t *testing.T) {
	e := Entry{Path: filepath.Join(t.TempDir(), "new", "entry"), Version: 1}
	if _, err := e.Read(); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("missing entry: %v", err)
	}
	for i, want := range []bool{true, false} {
		if changed, err := e.WriteJSON("<same>"); changed != want || err != nil {
			t.Errorf("write %d: changed = %v, %v", i+1, changed, err)
		}
	}
	e.Version++
	if _, err := e.Read(); !errors.Is(err, ErrOtherVersion) {
		t.Errorf("entry of another version: %v", err)
	}
}

func TestConcurrentUpdatesAllCount(t *testing.T) {
	r := Record[int]{Path: filepath.Join(t.TempDir(), "state", "count.json"), Version: 1}
	var writers sync.WaitGroup
	for range 20 {
		writers.Go(func() {
			if err := r.Update(t.Context(), func(n *int) error { *n++; return nil }); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	if n, err := r.Read(); n != 20 || err != nil {
		t.Errorf("count = %d, %v; want 20", n, err)
	}
}

func TestUnreadableRecordIsKept(t *testing.T) {
	for content, want := range map[string]string{
		`{"version": 2, "data": {}}`: "needs a newer skillgate",
		`{"version": 1, "da`:         "is damaged",
	} {
		r := Record[int]{Path: testenv.WriteFile(t, filepath.Join(t.TempDir(), "record.json"), content), Version: 1}
		err := r.Update(t.Context(), func(*int) error { return nil })
		if err == nil {
			t.Fatalf("%s was accepted", content)
		}
		testenv.Contains(t, err.Error(), r.Path, want)
		if after, _ := os.ReadFile(r.Path); string(after) != content {
			t.Errorf("%s became %s", content, after)
		}
	}
}

func TestWriteFileKeepsLinkAndMode(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs symlinks and Unix modes")
	}
	dir := t.TempDir()
	target, link := filepath.Join(dir, "dotfile"), filepath.Join(dir, "link")
	if err := errors.Join(os.WriteFile(target, nil, 0o600), os.Symlink(target, link), WriteFile(link, []byte("new"), 0o644)); err != nil {
		t.Fatal(err)
	}
	content, _ := os.ReadFile(target)
	if info, _ := os.Stat(target); string(content) != "new" || info.Mode().Perm() != 0o600 {
		t.Errorf("target holds %q with mode %v", content, info.Mode())
	}
}

func TestPruneRemovesOnlyWhatIsOld(t *testing.T) {
	dir := t.TempDir()
	files := []struct {
		name string
		age  time.Duration
		kept bool
	}{{"recent", 2 * time.Hour, true}, {"old", 48 * time.Hour, false}, {".a.tmp", 0, true}, {".b.tmp", 2 * time.Hour, false}}
	for _, file := range files {
		if err := os.Chtimes(testenv.WriteFile(t, filepath.Join(dir, file.name), ""), time.Time{}, time.Now().Add(-file.age)); err != nil {
			t.Fatal(err)
		}
	}
	Prune(dir, 24*time.Hour)
	for _, file := range files {
		if _, err := os.Stat(filepath.Join(dir, file.name)); (err == nil) != file.kept {
			t.Errorf("%s: kept = %v, want %v", file.name, err == nil, file.kept)
		}
	}
}
