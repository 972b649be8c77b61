//go:build unix

package main

import (
	"bytes"
	"cmp"
	"fmt"
	"log"
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/skillgate/skillgate/bench/rig"
)

// A sample is one run of a command.
type sample struct {
	ms     float64
	peakMB float64
	output string
}

// run runs a command to its end. Exit status 1 is a finding, as from a linter.
func run(cmd *exec.Cmd) sample {
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	started := time.Now()
	err := cmd.Run()
	took := since(started)
	if err != nil && (cmd.ProcessState.ExitCode() != 1 || stdout.Len() == 0) {
		log.Panicf("%s: %v\n%s", cmd, err, &stderr)
	}
	peak := float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1024
	if runtime.GOOS == "darwin" {
		peak /= 1024 // bytes there, and KiB elsewhere
	}
	return sample{took, peak, stdout.String()}
}

// forgetPeak resets this process's peak memory, which on Linux a child starts out with.
func forgetPeak() {
	debug.FreeOSMemory()
	if runtime.GOOS == "linux" {
		rig.Check(os.WriteFile("/proc/self/clear_refs", []byte("5"), 0))
	}
}

// holding ends the run unless the command did the job that it was timed on.
func (s sample) holding(want string) sample {
	if !strings.Contains(s.output, want) {
		log.Panicf("%q is missing from the output:\n%.2000s", want, s.output)
	}
	return s
}

func since(start time.Time) float64 { return time.Since(start).Seconds() * 1000 }

// medians takes the measurements in turn, so that each meets the same noise,
// and returns the median of each. A first round warms the machine's caches.
func medians(rounds int, measurements ...func() float64) []float64 {
	taken := make([][]float64, len(measurements))
	for round := range rounds + 1 {
		for i, measure := range measurements {
			if value := measure(); round > 0 {
				taken[i] = append(taken[i], value)
			}
		}
	}
	middles := make([]float64, len(taken))
	for i, values := range taken {
		middles[i] = median(values)
	}
	return middles
}

func median[T cmp.Ordered](values []T) T { return slices.Sorted(slices.Values(values))[len(values)/2] }

func printHeader(columns ...string) {
	fmt.Printf("| %s |\n|%s\n", strings.Join(columns, " | "), strings.Repeat("---|", len(columns)))
}

// printRow compares our figure with a peer's, which the target says how many
// times larger should be. A target of 0 is none.
func printRow(what string, ours, peers, target float64) {
	verdict := ""
	if target > 0 {
		verdict = fmt.Sprintf("%gx, %s", target, metOrMissed(peers >= target*ours))
	}
	fmt.Printf("| %s | %s | %s | %.1fx | %s |\n", what, figure(ours), figure(peers), peers/ours, verdict)
}

// printGrowth compares a figure with one that it may be at most limit times as large as.
func printGrowth(what string, base, grown, limit float64) {
	fmt.Printf("| %s | %s | %s | %.1fx | %gx, %s |\n", what, figure(base), figure(grown), grown/base, limit, metOrMissed(grown <= limit*base))
}

func metOrMissed(met bool) string {
	if met {
		return "met"
	}
	return "missed"
}

func figure(value float64) string {
	if value >= 100 {
		return fmt.Sprintf("%.0f", value)
	}
	return fmt.Sprintf("%.3g", value)
}
