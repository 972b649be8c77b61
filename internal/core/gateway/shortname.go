package gateway

import (
	"crypto/sha256"
	"fmt"

	"github.com/skillgate/skillgate/internal/core/catalog"
	"github.com/skillgate/skillgate/internal/core/live"
	"github.com/skillgate/skillgate/internal/format/wire"
)

// A host puts a prefix before each name, which can take a long one past what
// models accept. There such a tool is listed under a shorter name.

func shortened(name string, limit int) string {
	const digestSize = len("_01234567")
	if limit == 0 || len(name) <= limit {
		return name
	}
	return fmt.Sprintf("%s_%.4x", name[:limit-digestSize], sha256.Sum256([]byte(name)))
}

// asListed returns a tool as the host's tool list has it.
func (h Host) asListed(e catalog.Entry) Tool {
	name := shortened(e.Name, h.NameLimit)
	if name == e.Name {
		return Tool{e.Name, e.Definition}
	}
	fields := wire.ParseObject(e.Definition)
	fields.Set("name", wire.Quote(name))
	return Tool{name, fields.JSON()}
}

// findShortened returns the tool that is listed under a shortened name.
func (h Host) findShortened(s *live.Snapshot, name string) (catalog.Entry, bool) {
	if len(name) != h.NameLimit {
		return catalog.Entry{}, false
	}
	for i := s.Skills; i < s.Len(); i++ {
		if shortened(s.Index.Name(i), h.NameLimit) == name {
			return s.Entry(i), true
		}
	}
	return catalog.Entry{}, false
}
