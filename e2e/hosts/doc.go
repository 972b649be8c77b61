// Package hosts tests setup and the hooks through the built binary: on the
// documented formats of all seven hosts, and inside the real Codex, OpenCode
// and Gemini CLI against a scripted model.
package hosts
