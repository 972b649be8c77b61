package process

import (
	"path/filepath"
	"unsafe"

	"golang.org/x/sys/windows"
)

func lookUp(pid int) Info {
	handle, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION, false, uint32(pid))
	if err != nil {
		return Info{PID: pid}
	}
	defer windows.CloseHandle(handle) //nolint:errcheck // nothing was written through it

	var (
		path            [windows.MAX_PATH]uint16
		size            = uint32(len(path))
		basics          windows.PROCESS_BASIC_INFORMATION
		created, unused windows.Filetime
	)
	if windows.NtQueryInformationProcess(handle, windows.ProcessBasicInformation, unsafe.Pointer(&basics), uint32(unsafe.Sizeof(basics)), nil) != nil ||
		windows.QueryFullProcessImageName(handle, 0, &path[0], &size) != nil ||
		windows.GetProcessTimes(handle, &created, &unused, &unused, &unused) != nil {
		return Info{PID: pid}
	}
	name := filepath.Base(windows.UTF16ToString(path[:size]))
	return Info{PID: pid, Name: name, Started: created.Nanoseconds(), parent: int(basics.InheritedFromUniqueProcessId)}
}

// Arguments returns the process's command line, beginning with the program.
func (p Info) Arguments() ([]string, error) {
	handle, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION, false, uint32(p.PID))
	if err != nil {
		return nil, err
	}
	defer windows.CloseHandle(handle) //nolint:errcheck // nothing was written through it

	// The system writes the string's header, and its text behind that.
	line := new(struct {
		header windows.NTUnicodeString
		_      [1 << 16]uint16
	})
	err = windows.NtQueryInformationProcess(handle, windows.ProcessCommandLineInformation, unsafe.Pointer(line), uint32(unsafe.Sizeof(*line)), nil)
	if err != nil {
		return nil, err
	}
	return windows.DecomposeCommandLine(line.header.String())
}
