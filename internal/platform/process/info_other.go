//go:build !linux && !darwin && !windows

package process

import "errors"

func lookUp(pid int) Info { return Info{PID: pid} }

// Arguments returns the process's command line, where the system tells it.
func (Info) Arguments() ([]string, error) { return nil, errors.ErrUnsupported }
