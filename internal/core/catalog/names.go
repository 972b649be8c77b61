package catalog

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"unicode"

	"github.com/skillgate/skillgate/internal/format/plain"
)

const (
	// MaxToolName leaves room for a host's prefix within the models' limit of 64.
	MaxToolName = 60

	separator  = "__"
	digestSize = 8 // hex digits
	// maxServerPart leaves most of a shortened name to the tool.
	maxServerPart = 20
)

// nameTools gives each tool a safe name of its own. The names depend on which
// tools there are, never on their order: a name goes to the one tool that has
// the best claim to it, and the others get a digest of who they are.
func nameTools(tools []Entry) {
	type claim struct {
		name     string
		strength int
	}
	claims := make([]claim, len(tools))
	rivals := map[claim]int{}
	strongest := map[string]int{}
	for i, e := range tools {
		claims[i].name, claims[i].strength = wantedName(e)
		rivals[claims[i]]++
		strongest[claims[i].name] = max(strongest[claims[i].name], claims[i].strength)
	}
	for i, c := range claims {
		tools[i].Name = c.name
		if rivals[c] > 1 || c.strength < strongest[c.name] {
			tools[i].Name = digestName(tools[i])
		}
	}
}

// The strengths of a claim to a name.
const (
	respelt = iota
	asTyped
	digested // stronger than asTyped, or a server could take over another's tool
	own
)

func wantedName(e Entry) (name string, strength int) {
	joined := e.Server + separator + e.Tool
	safe := plain.SafeName(joined)
	switch {
	case e.Server == "":
		return e.Tool, own
	case len(safe) > MaxToolName || strings.ContainsFunc(joined, func(r rune) bool { return r > unicode.MaxASCII }):
		return digestName(e), digested
	case safe != joined:
		return safe, respelt
	}
	return joined, asTyped
}

func digestName(e Entry) string {
	server := plain.SafeName(e.Server)
	tool := strings.Trim(plain.SafeName(e.Tool), "_")
	room := MaxToolName - len(separator) - len("_") - digestSize
	server = server[:min(len(server), max(maxServerPart, room-len(tool)))]
	tool = tool[:min(len(tool), room-len(server))]
	if tool != "" {
		tool += "_"
	}
	sum := sha256.Sum256([]byte(e.Server + "\x00" + e.Tool))
	return fmt.Sprintf("%s%s%s%x", server, separator, tool, sum[:digestSize/2])
}

// ToolName returns the catalog name of a server's tool, if no other tool has a claim to it.
func ToolName(server, tool string) string {
	name, _ := wantedName(Entry{Server: server, Tool: tool})
	return name
}

// ValidToolName reports whether a name can stand in the catalog as it is.
func ValidToolName(name string) bool {
	return name != "" && len(name) <= MaxToolName && plain.SafeName(name) == name
}

// MayOwn reports whether a name, in the catalog or as a host knew it, could be
// that of one of the server's tools.
func MayOwn(server, name string) bool {
	server, name = plain.SafeName(server), plain.SafeName(name)
	prefix := server + "_"
	if len(server) > maxServerPart {
		prefix = server[:maxServerPart]
	}
	unprefixed := strings.TrimLeft(strings.TrimPrefix(name, "mcp_"), "_")
	return strings.HasPrefix(name, prefix) || strings.HasPrefix(unprefixed, prefix)
}
