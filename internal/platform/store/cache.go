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

// Read returns the payload. The error is [fs.ErrNotExist], [ErrCorrupt],
// [ErrOtherVersion] or one from the file system.
func (e Entry) Read() ([]byte, error) {
	data, err := os.ReadFile(e.Path)
	switch {
	case err != nil:
		return nil, err
	case len(data) < headerSize || binary.LittleEndian.Uint32(data) != crc32.ChecksumIEEE(data[4:]):
		return nil, fmt.Errorf("%s: %w", e.Path, ErrCorrupt)
	case binary.LittleEndian.Uint32(data[4:]) != e.Version:
		return nil, fmt.Errorf("%s: %w", e.Path, ErrOtherVersion)
	}
	return data[headerSize:], nil
}

// Write replaces the entry.
func (e Entry) Write(payload []byte) error {
	header := make([]byte, headerSize)
	binary.LittleEndian.PutUint32(header[4:], e.Version)
	binary.LittleEndian.PutUint32(header, crc32.Update(crc32.ChecksumIEEE(header[4:]), crc32.IEEETable, payload))

	dir := filepath.Dir(e.Path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	temp, err := os.CreateTemp(dir, ".*"+tempSuffix)
	if err != nil {
		return err
	}
	_, headerErr := temp.Write(header)
	_, payloadErr := temp.Write(payload)
	if err = errors.Join(headerErr, payloadErr, temp.Close()); err == nil {
		err = os.Rename(temp.Name(), e.Path)
	}
	if err != nil {
		_ = os.Remove(temp.Name())
	}
	return err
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
