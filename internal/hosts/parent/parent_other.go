//go:build !linux && !darwin && !windows

package parent

func lookUp(int) process { return process{} }

func commandLine(int) []string { return nil }
