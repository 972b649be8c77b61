package process

import (
	"fmt"
	"os"
	"strconv"
	"strings"
)

func lookUp(pid int) Info {
	// The line is "pid (name) state parent …", and the name may hold anything.
	data, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	line := string(data)
	open := strings.IndexByte(line, '(')
	end := strings.LastIndexByte(line, ')')
	fields := strings.Fields(line[end+1:])

	const parentField, startField = 1, 19
	p := Info{PID: pid}
	if open >= 0 && len(fields) > startField {
		p.Name = line[open+1 : end]
		p.parent, _ = strconv.Atoi(fields[parentField])
		p.Started, _ = strconv.ParseInt(fields[startField], 10, 64)
	}
	return p
}

// Arguments returns the process's command line, beginning with the program.
func (p Info) Arguments() ([]string, error) {
	data, err := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", p.PID))
	if err != nil {
		return nil, err
	}
	return strings.Split(strings.TrimSuffix(string(data), "\x00"), "\x00"), nil
}
