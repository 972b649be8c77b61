package vectors

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"os"
	"slices"

	"github.com/skillgate/skillgate/internal/platform/store"
)

const (
	maxBatches = 32      // files, past which they are joined
	maxKnown   = 250_000 // vectors, past which only those in use are kept
)

// A key stands for a text.
type key [16]byte

func keyOf(text string) key {
	sum := sha256.Sum256([]byte(text))
	return key(sum[:])
}

// Digest names the set of some texts.
func Digest(texts []string) string {
	name := sha256.Sum256(store.Pack(slices.Concat(texts, landmarks)))
	return hex.EncodeToString(name[:16])
}

// knownVectors are all that a model has made. They are kept in batches that
// never change, so processes need no lock to share them.
type knownVectors struct {
	cache   Cache
	batches []store.Entry
	records map[key][]byte // the key, then the vector
}

func (c Cache) readKnown() *knownVectors {
	k := &knownVectors{cache: c, records: map[key][]byte{}}
	k.batches = store.Entries(c.path(knownFolder), formatVersion)
	for _, entry := range k.batches {
		batch, err := entry.Read()
		if err != nil {
			continue // what it held is made again
		}
		for i := range store.Blobs(batch).Len() {
			record := store.Blobs(batch).At(i)
			k.records[key(record)] = record
		}
	}
	return k
}

// vector returns a text's vector, or nil.
func (k *knownVectors) vector(text string) []int8 {
	record := k.records[keyOf(text)]
	if record == nil {
		return nil
	}
	return store.Cast[int8](record[len(key{}):])
}

// missing returns, once each, the texts that must be embedded before there can be a set of these.
func (k *knownVectors) missing(texts []string) []string {
	missing := slices.DeleteFunc(slices.Concat(texts, landmarks), func(text string) bool { return k.vector(text) != nil })
	slices.Sort(missing)
	return slices.Compact(missing)
}

func (k *knownVectors) add(texts []string, vectors [][]int8) error {
	records := make([][]byte, len(texts))
	for i, text := range texts {
		key := keyOf(text)
		records[i] = slices.Concat(key[:], store.Cast[byte](vectors[i]))
		k.records[key] = records[i]
	}
	return k.write(records)
}

func (k *knownVectors) write(records [][]byte) error {
	batch := k.cache.entry(knownFolder, rand.Text())
	k.batches = append(k.batches, batch)
	return batch.Write(store.Pack(records))
}

// tidy joins the batches into one, if they have become many.
func (k *knownVectors) tidy(inUse []string) {
	if len(k.batches) <= maxBatches {
		return
	}
	kept := k.records
	if len(kept) > maxKnown {
		kept = map[key][]byte{}
		for _, text := range slices.Concat(inUse, landmarks) {
			kept[keyOf(text)] = k.records[keyOf(text)]
		}
	}
	old := k.batches
	if k.write(slices.Collect(maps.Values(kept))) != nil {
		return
	}
	for _, batch := range old {
		_ = os.Remove(batch.Path)
	}
}
