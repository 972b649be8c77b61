package store

import "syscall"

func releasePages(memory []byte) { _ = syscall.Madvise(memory, syscall.MADV_DONTNEED) }
