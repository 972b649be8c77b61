package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
)

// A Record is a JSON file, private to the user, that holds one T.
type Record[T any] struct {
	Path    string
	Version int // of T's format
}

type envelope[T any] struct {
	Version int `json:"version"`
	Data    T   `json:"data"`
}

// Read returns the stored value, or the zero value if there is no file.
func (r Record[T]) Read() (T, error) {
	var value T
	data, err := readShared(r.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return value, nil
	}
	if err != nil {
		return value, err
	}

	var stored envelope[json.RawMessage]
	err = json.Unmarshal(data, &stored)
	if err == nil {
		if stored.Version > r.Version {
			return value, fmt.Errorf("%s has format %d, which needs a newer skillgate", r.Path, stored.Version)
		}
		err = json.Unmarshal(stored.Data, &value)
	}
	if err != nil {
		return value, fmt.Errorf("%s is damaged (%w); repair or delete it", r.Path, err)
	}
	return value, nil
}

// Update changes the stored value under its lock. A file that cannot be read
// is never overwritten.
func (r Record[T]) Update(ctx context.Context, change func(*T) error) error {
	unlock, err := Lock(ctx, r.Path)
	if err != nil {
		return err
	}
	defer unlock()

	value, err := r.Read()
	if err != nil {
		return err
	}
	if err := change(&value); err != nil {
		return err
	}
	data, err := json.MarshalIndent(envelope[T]{r.Version, value}, "", "  ")
	if err != nil {
		return err
	}
	return WriteFile(r.Path, append(data, '\n'), 0o600)
}
