package process

import (
	"encoding/binary"
	"errors"
	"strings"

	"golang.org/x/sys/unix"
)

func lookUp(pid int) Info {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return Info{PID: pid}
	}
	return Info{PID: pid, Name: unix.ByteSliceToString(info.Proc.P_comm[:]), Started: info.Proc.P_starttime.Nano(), parent: int(info.Eproc.Ppid)}
}

// Arguments returns the process's command line, beginning with the program.
func (p Info) Arguments() ([]string, error) {
	// The count, the program's path, padding, the arguments and then the environment.
	const countSize = 4
	data, err := unix.SysctlRaw("kern.procargs2", p.PID)
	if err != nil {
		return nil, err
	}
	if len(data) < countSize {
		return nil, errors.New("the process has no command line")
	}
	count := int(binary.NativeEndian.Uint32(data))
	_, rest, _ := strings.Cut(string(data[countSize:]), "\x00")
	words := strings.Split(strings.TrimLeft(rest, "\x00"), "\x00")
	return words[:min(count, len(words))], nil
}
