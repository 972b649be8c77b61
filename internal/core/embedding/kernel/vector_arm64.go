//go:build !purego

package kernel

// Every arm64 processor has the instructions that are used.
const vectorized = true
