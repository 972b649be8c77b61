// Package store keeps files that several processes read and write at once,
// any of which may be killed at any moment.
//
// There are two kinds. A record holds something the user decided: it is JSON,
// changed under a lock and synced to disk. A cache entry can be made again: it
// is written without a lock or a sync, and carries a checksum instead.
package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/moby/sys/atomicwriter"
)

// lockWait bounds the wait for another process, which may be suspended.
const lockWait = time.Minute

// WriteFile replaces a file atomically and durably, making its folder if
// needed. A symlink is written through, and an existing file keeps its mode.
func WriteFile(path string, data []byte, perm fs.FileMode) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if info, err := os.Stat(path); err == nil {
		perm = info.Mode().Perm()
	}
	// Whoever may read the file may enter its folder.
	if err := os.MkdirAll(filepath.Dir(path), perm|0o700|perm&0o044>>2); err != nil {
		return err
	}
	return whenFree(func() error { return atomicwriter.WriteFile(path, data, perm) })
}

// readShared reads a file that another process may be replacing.
func readShared(path string) (data []byte, err error) {
	err = whenFree(func() error {
		data, err = os.ReadFile(path)
		return err
	})
	return data, err
}

// Lock takes the lock that guards path across processes. The lock is a file
// beside path, because an atomic write replaces the file that it writes.
func Lock(ctx context.Context, path string) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, lockWait, errors.New("another skillgate holds it"))
	defer cancel()

	lock := flock.New(path + ".lock")
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		if ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		return nil, fmt.Errorf("lock %s: %w", path, err)
	}
	return func() { _ = lock.Unlock() }, nil
}

// TryLock is like [Lock], but does not wait: unlock is nil if another has the lock.
func TryLock(path string) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(path + ".lock")
	if locked, err := lock.TryLock(); !locked {
		return nil, err
	}
	return func() { _ = lock.Unlock() }, nil
}

// ReadFile reads a file that a user or another program wrote. It refuses at once
// what is past the limit or is no regular file, since a device or a pipe may never end.
func ReadFile(path string, limit int64) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s: not a regular file", path)
	case info.Size() > limit:
		return nil, fmt.Errorf("%s: larger than the limit of %d MiB", path, limit>>20)
	}
	return os.ReadFile(path)
}
