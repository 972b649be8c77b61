//go:build !windows

package store

// whenFree has nothing to wait for where an open file can be replaced.
func whenFree(operation func() error) error { return operation() }
