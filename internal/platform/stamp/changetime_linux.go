package stamp

import (
	"io/fs"
	"syscall"
	"time"
)

// changeTime moves even when a copy or an unpacking keeps the modification time.
func changeTime(info fs.FileInfo) time.Time {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		return time.Unix(stat.Ctim.Unix())
	}
	return info.ModTime()
}
