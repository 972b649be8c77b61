package parent

import (
	"fmt"
	"os"
	"strconv"
	"strings"
)

func lookUp(pid int) process {
	// The line is "pid (name) state parent …", and the name may hold anything.
	data, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	line := string(data)
	open, end := strings.IndexByte(line, '('), strings.LastIndexByte(line, ')')
	fields := strings.Fields(line[end+1:])

	const parentField, startField = 1, 19
	if open < 0 || len(fields) <= startField {
		return process{}
	}
	p := process{name: line[open+1 : end]}
	p.parent, _ = strconv.Atoi(fields[parentField])
	p.started, _ = strconv.ParseInt(fields[startField], 10, 64)
	return p
}

func commandLine(pid int) []string {
	data, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
	return strings.Split(strings.TrimSuffix(string(data), "\x00"), "\x00")
}
