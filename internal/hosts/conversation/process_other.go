//go:build !linux && !darwin && !windows

package conversation

func lookUp(int) process { return process{} }
