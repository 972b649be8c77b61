//go:build !linux && !darwin

package stamp

import (
	"io/fs"
	"os"
	"time"
)

func changeTime(info fs.FileInfo) time.Time { return info.ModTime() }

func fingerprintAt(path string) uint64 {
	info, _ := os.Stat(path)
	return fingerprint(info)
}
