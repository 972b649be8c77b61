package gateway

import (
	"github.com/skillgate/skillgate/internal/core/catalog"
	"github.com/skillgate/skillgate/internal/core/policy"
)

// A Host is all that the core knows of the coding agent that it serves. The
// zero value is a client of which nothing is known.
type Host struct {
	// Rules reads the host's own rules as they stand now, for a folder and a mode.
	// The mode is "" if no hook has reported one. The function that it returns
	// reads no file, and gives an empty verdict where the host has no say.
	Rules func(dir, mode string) func(policy.Use) policy.Ruling
	// AsksByName is set if the host can ask its user about a tool only when the
	// model calls it under its own name, and not through capability_call.
	AsksByName bool
	// ListsSkill reports whether the host, as it is configured now, shows the model
	// a skill's name and loads that skill by itself. The guide leaves such a name out.
	ListsSkill func(catalog.Entry) bool
	// Cost returns the bytes that the host itself puts into every request for an
	// entry, without the gateway and with it. If nil, they are [FullCost] and none.
	Cost func(catalog.Entry) (without, with int)
	// GuideLimit is how many bytes of a server's instructions reach the model; 0 is all.
	GuideLimit int
	// DropsGuide is set if none do. The guide then goes into a tool's description.
	DropsGuide bool
	// NameLimit is the longest name under which the host can list a tool; 0 is any.
	NameLimit int
}

func (g *Gateway) host() Host { return g.options.Host(g.Config()) }
