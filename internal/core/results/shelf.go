package results

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// The bounds on what is kept for all owners together.
const (
	maxBytes = 1 << 30
	maxIdle  = 30 * 24 * time.Hour // since a result was last read
)

const idLength = 12

// keep stores a text, and returns its id. Nobody knows the id until the file is whole.
func (s Shelf) keep(text string) (id string, err error) {
	if err := os.MkdirAll(s.Dir, 0o700); err != nil {
		return "", err
	}
	prune(s.Dir, maxBytes-int64(len(text)))

	id = strings.ToLower(rand.Text()[:idLength])
	file, err := os.OpenFile(s.path(id), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return "", err
	}
	_, err = file.WriteString(text)
	if err = errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(file.Name())
	}
	return id, err
}

func (s Shelf) path(id string) string {
	owner := sha256.Sum256([]byte(s.Owner))
	return filepath.Join(s.Dir, fmt.Sprintf("%x-%s", owner[:12], id))
}

// open opens a kept result, which so counts as used.
func (s Shelf) open(id string) (*os.File, error) {
	if len(id) != idLength || strings.Trim(id, "abcdefghijklmnopqrstuvwxyz234567") != "" {
		return nil, errors.New(`"id" must be the id that came with a large result`)
	}
	file, err := os.Open(s.path(id))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("result %q has expired, or was not kept for you; call its tool again", id)
	}
	_ = os.Chtimes(s.path(id), time.Time{}, time.Now())
	return file, err
}

// A holding is what one owner has, the longest unread first.
type holding struct {
	files []fs.FileInfo
	bytes int64
}

// prune removes what is idle, and then whatever is past the room. That is taken
// from whoever has most, so that one owner cannot push out the others' results.
func prune(dir string, room int64) {
	holdings := holdingsIn(dir)
	for _, h := range holdings {
		room -= h.bytes
	}
	removeOldest := func(h *holding) {
		oldest := h.files[0]
		_ = os.Remove(filepath.Join(dir, oldest.Name()))
		h.files = h.files[1:]
		h.bytes -= oldest.Size()
		room += oldest.Size()
	}
	for _, h := range holdings {
		for len(h.files) > 0 && time.Since(h.files[0].ModTime()) > maxIdle {
			removeOldest(h)
		}
	}
	for room < 0 && len(holdings) > 0 {
		largest := slices.MaxFunc(holdings, func(a, b *holding) int { return cmp.Compare(a.bytes, b.bytes) })
		if len(largest.files) == 0 {
			return
		}
		removeOldest(largest)
	}
}

func holdingsIn(dir string) []*holding {
	entries, _ := os.ReadDir(dir)
	byOwner := map[string]*holding{}
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil {
			continue // another process removed it
		}
		owner, _, _ := strings.Cut(entry.Name(), "-")
		if byOwner[owner] == nil {
			byOwner[owner] = &holding{}
		}
		byOwner[owner].files = append(byOwner[owner].files, info)
		byOwner[owner].bytes += info.Size()
	}
	for _, h := range byOwner {
		slices.SortFunc(h.files, func(a, b fs.FileInfo) int { return a.ModTime().Compare(b.ModTime()) })
	}
	return slices.Collect(maps.Values(byOwner))
}
