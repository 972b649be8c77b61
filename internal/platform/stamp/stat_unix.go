//go:build linux || darwin

package stamp

import "golang.org/x/sys/unix"

// fingerprintAt spares what os.Stat allocates, since a hook takes thousands.
func fingerprintAt(path string) uint64 {
	var stat unix.Stat_t
	err := unix.Stat(path, &stat)
	for err == unix.EINTR {
		err = unix.Stat(path, &stat)
	}
	if err != nil {
		return absent
	}
	return combine(stat.Size, stat.Mtim.Nano(), stat.Ctim.Nano())
}
