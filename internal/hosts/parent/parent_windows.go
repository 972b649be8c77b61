package parent

import (
	"path/filepath"
	"unsafe"

	"golang.org/x/sys/windows"
)

func lookUp(pid int) process {
	handle, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION, false, uint32(pid))
	if err != nil {
		return process{}
	}
	defer windows.CloseHandle(handle) //nolint:errcheck // nothing was written through it

	var (
		path            [windows.MAX_PATH]uint16
		size            = uint32(len(path))
		info            windows.PROCESS_BASIC_INFORMATION
		created, unused windows.Filetime
	)
	if windows.QueryFullProcessImageName(handle, 0, &path[0], &size) != nil ||
		windows.GetProcessTimes(handle, &created, &unused, &unused, &unused) != nil ||
		windows.NtQueryInformationProcess(handle, windows.ProcessBasicInformation, unsafe.Pointer(&info), uint32(unsafe.Sizeof(info)), nil) != nil {
		return process{}
	}
	return process{filepath.Base(windows.UTF16ToString(path[:size])), int(info.InheritedFromUniqueProcessId), created.Nanoseconds()}
}

func commandLine(pid int) []string {
	handle, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION, false, uint32(pid))
	if err != nil {
		return nil
	}
	defer windows.CloseHandle(handle) //nolint:errcheck // nothing was written through it

	const longestLine = 32 << 10
	answer := new(struct {
		line windows.NTUnicodeString
		_    [longestLine]uint16 // where line points
	})
	err = windows.NtQueryInformationProcess(handle, windows.ProcessCommandLineInformation, unsafe.Pointer(answer), uint32(unsafe.Sizeof(*answer)), nil)
	if err != nil {
		return nil
	}
	words, _ := windows.DecomposeCommandLine(answer.line.String())
	return words
}
