package cli

import (
	"fmt"
	"os"
	"strings"
	"syscall"
)

// releaseProgramPages hands the program's own file back to the system's cache.
// Starting touches pages all over it, and a gateway at rest needs few of them.
func releaseProgramPages() {
	regions, _ := os.ReadFile("/proc/self/smaps")
	var start, end uintptr
	var readOnlyFile bool
	for line := range strings.Lines(string(regions)) {
		fields := strings.Fields(line)
		switch {
		case len(fields) >= 5 && !strings.HasSuffix(fields[0], ":"): // addresses, permissions, offset, device, inode
			_, err := fmt.Sscanf(fields[0], "%x-%x", &start, &end)
			readOnlyFile = err == nil && (fields[1] == "r--p" || fields[1] == "r-xp") && fields[4] != "0"
		case readOnlyFile && len(fields) >= 2 && fields[0] == "Anonymous:" && fields[1] == "0":
			// No loader or debugger has changed a page of it, so the file has them all.
			_, _, _ = syscall.Syscall(syscall.SYS_MADVISE, start, end-start, syscall.MADV_DONTNEED)
		}
	}
}
