package store

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/skillgate/skillgate/internal/format/wire"
)

// The reasons why an entry that exists is of no use.
var (
	ErrCorrupt      = errors.New("damaged")
	ErrOtherVersion = errors.New("written by another version")
)

const (
	headerSize = 8 // checksum, then version
	tempSuffix = ".tmp"
)

// An Entry is one file of a cache. Readers see a whole entry or an error.
type Entry struct {
	Path    string
	Version uint32 // of the payload's format
}

// Entries returns those in a cache folder, without the ones that are being written.
func Entries(dir string, version uint32) (entries []Entry) {
	files, _ := os.ReadDir(dir)
	for _, file := range files {
		if !strings.HasSuffix(file.Name(), tempSuffix) {
			entries = append(entries, Entry{filepath.Join(dir, file.Name()), version})
		}
	}
	return entries
}

// Exists reports whether the entry has a file, sound or not.
func (e Entry) Exists() bool {
	_, err := os.Stat(e.Path)
	return err == nil
}

// Read returns the payload. The error is [fs.ErrNotExist], [ErrCorrupt],
// [ErrOtherVersion] or one from the file system.
func (e Entry) Read() ([]byte, error) {
	data, err := readShared(e.Path)
	if err != nil {
		return nil, err
	}
	return e.payload(data, time.Time{})
}

// payload checks an entry's file, which was last changed at the given time.
func (e Entry) payload(data []byte, modified time.Time) ([]byte, error) {
	if len(data) < headerSize {
		return nil, fmt.Errorf("%s: %w", e.Path, ErrCorrupt)
	}
	checksum := binary.LittleEndian.Uint32(data)
	sealed := len(data) >= sealedSize && modified.Nanosecond() == seal(checksum, len(data))
	if !sealed && checksum != crc32.ChecksumIEEE(data[4:]) {
		return nil, fmt.Errorf("%s: %w", e.Path, ErrCorrupt)
	}
	if binary.LittleEndian.Uint32(data[4:]) != e.Version {
		return nil, fmt.Errorf("%s: %w", e.Path, ErrOtherVersion)
	}
	return data[headerSize:], nil
}

// A large entry takes too long to check on every prompt. So it is synced, which
// rules out a torn write, and its time of change is given a fraction of a second
// that follows from its content, which any later write would replace.
const sealedSize = 4 << 20

// seal returns that fraction in nanoseconds. It is never zero.
func seal(checksum uint32, size int) int { return int((checksum+uint32(size))%999_999+1) * 1000 }

// Write replaces the entry with the parts of a payload.
func (e Entry) Write(payload ...[]byte) error {
	dir := filepath.Dir(e.Path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	temp, err := os.CreateTemp(dir, ".*"+tempSuffix)
	if err != nil {
		return err
	}
	err = e.writeAndClose(temp, payload)
	if err == nil {
		err = whenFree(func() error { return os.Rename(temp.Name(), e.Path) })
	}
	if err != nil {
		_ = os.Remove(temp.Name())
	}
	return err
}

func (e Entry) writeAndClose(file *os.File, payload [][]byte) error {
	header := make([]byte, headerSize)
	binary.LittleEndian.PutUint32(header[4:], e.Version)
	checksum := crc32.ChecksumIEEE(header[4:])
	size := headerSize
	for _, part := range payload {
		checksum = crc32.Update(checksum, crc32.IEEETable, part)
		size += len(part)
	}
	binary.LittleEndian.PutUint32(header, checksum)

	for _, part := range append([][]byte{header}, payload...) {
		if _, err := file.Write(part); err != nil {
			return errors.Join(err, file.Close())
		}
	}
	if size < sealedSize {
		return file.Close()
	}
	if err := errors.Join(file.Sync(), file.Close()); err != nil {
		return err
	}
	// Without the seal, readers go by the checksum.
	_ = os.Chtimes(file.Name(), time.Time{}, time.Unix(time.Now().Unix(), int64(seal(checksum, size))))
	return nil
}

// ReadJSON decodes the payload into v.
func (e Entry) ReadJSON(v any) error {
	payload, err := e.Read()
	if err != nil {
		return err
	}
	return json.Unmarshal(payload, v)
}

// WriteJSON replaces the entry with v, unless it holds that already: others
// take a new modification time to mean new content.
func (e Entry) WriteJSON(v any) (changed bool, err error) {
	payload, err := wire.Marshal(v)
	if err != nil {
		return false, err
	}
	if old, err := e.Read(); err == nil && bytes.Equal(old, payload) {
		return false, nil
	}
	return true, e.Write(payload)
}

// Prune removes from a cache folder the entries last written more than maxAge
// ago, and what killed writers left behind.
func Prune(dir string, maxAge time.Duration) {
	files, _ := os.ReadDir(dir)
	for _, file := range files {
		limit := maxAge
		if strings.HasSuffix(file.Name(), tempSuffix) {
			limit = time.Hour
		}
		if info, err := file.Info(); err == nil && info.Mode().IsRegular() && time.Since(info.ModTime()) > limit {
			_ = os.Remove(filepath.Join(dir, file.Name()))
		}
	}
}
