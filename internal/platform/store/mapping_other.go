//go:build !linux

package store

func releasePages([]byte) {}
