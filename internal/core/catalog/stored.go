package catalog

import (
	"errors"

	"github.com/skillgate/skillgate/internal/core/route"
	"github.com/skillgate/skillgate/internal/core/vectors"
	"github.com/skillgate/skillgate/internal/platform/store"
)

// The sections of a stored snapshot.
const (
	summarySection = iota
	problemSection
	stampSection  // a list
	entrySection  // a list
	digestSection // 32 bits for each entry, of all that its part of the index is made from
	indexSection
	gistSection       // a list of the texts that the entries' vectors are made from, if there is a model
	gistDigestSection // which names those vectors
	sectionCount
)

type sections [sectionCount][]byte

func unpack(stored store.Blobs) (s sections, err error) {
	if stored.Len() != sectionCount {
		return s, errors.New("not a catalog")
	}
	for i := range s {
		s[i] = stored.At(i)
	}
	return s, nil
}

func (s *sections) list(section int) store.Blobs { return s[section] }

func (s *sections) digests() []uint32 { return store.Cast[uint32](s[digestSection]) }

func (s *sections) setGists(gists []string) {
	s[gistSection] = store.Pack(gists)
	s[gistDigestSection] = []byte(vectors.Digest(gists))
}

// items returns a list's items, in a slice that may be changed.
func (s *sections) items(section int) [][]byte {
	items := make([][]byte, s.list(section).Len())
	for i := range items {
		items[i] = s.list(section).At(i)
	}
	return items
}

func open(key string, stored sections, cache *vectors.Cache) (*Catalog, error) {
	index, err := route.Open(stored[indexSection])
	if err != nil {
		return nil, err
	}
	c := &Catalog{Index: index, key: key, stored: stored}
	decode(stored[summarySection], c.code)
	if cache != nil {
		c.cache = cache
		c.meaning = cache.Await(string(stored[gistDigestSection]), stored.list(gistSection).Strings)
		c.Index = index.WithMeaning(c.meaning)
	}
	return c, nil
}
