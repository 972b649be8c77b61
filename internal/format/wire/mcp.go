package wire

import (
	"encoding/base64"
	"slices"
	"strings"
)

// The newest protocol revisions of each kind. Revisions compare as strings.
const (
	Stateless = "2026-07-28" // every request describes its client
	Handshake = "2025-11-25" // a connection opens with initialize
)

// Keys of _meta under the stateless revision.
const (
	MetaVersion      = "io.modelcontextprotocol/protocolVersion"
	MetaClientInfo   = "io.modelcontextprotocol/clientInfo"
	MetaCapabilities = "io.modelcontextprotocol/clientCapabilities"
	MetaServerInfo   = "io.modelcontextprotocol/serverInfo"
	MetaLogLevel     = "io.modelcontextprotocol/logLevel"
	MetaSubscription = "io.modelcontextprotocol/subscriptionId"
)

// SkillsExtension names the skills extension among a server's capabilities.
const SkillsExtension = "io.modelcontextprotocol/skills"

const encodedPrefix, encodedSuffix = "=?base64?", "?="

// EncodeHeader makes text fit for an Mcp-Name or Mcp-Param header.
func EncodeHeader(text string) string {
	unprintable := strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' })
	if unprintable || text != strings.TrimSpace(text) || strings.HasPrefix(text, encodedPrefix) {
		return encodedPrefix + base64.StdEncoding.EncodeToString([]byte(text)) + encodedSuffix
	}
	return text
}

// Severity ranks MCP's log levels, from debug at 0. Anything else is -1.
func Severity(level string) int {
	return slices.Index([]string{"debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"}, level)
}
