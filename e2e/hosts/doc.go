// Package hosts tests setup and status through the built binary: on each host's
// documented files, and inside the real hosts against a scripted model.
package hosts
