package tokenizer

// A table maps strings to numbers by open addressing. A slot holds the top of
// its key's hash with the number below, or is zero. The keys are not kept:
// one look-up in 10^12 would find a wrong piece.
type table []uint64

const (
	valueBits = 21
	valueMask = 1<<valueBits - 1
)

// MaxTokens is the size of the largest vocabulary that can be compiled.
const MaxTokens = valueMask

func newTable(keys int) table { return make(table, keys+keys/2+1) }

// A hash is FNV-1a, which can be extended as a piece is.
type hash uint64

const emptyHash hash = 14695981039346656037

func (h hash) extend(text string) hash {
	for i := range len(text) {
		h = (h ^ hash(text[i])) * 1099511628211
	}
	return h
}

// slot returns where a key is or would go, or nil if a damaged table has no room.
func (t table) slot(key hash) (slot *uint64, tag uint64) {
	mixed := uint64(key) * 0x9e3779b97f4a7c15 // FNV leaves the last byte out of the top bits
	tag = mixed&^valueMask | 1<<valueBits
	at := int(mixed >> 32 * uint64(len(t)) >> 32)
	for range t {
		if t[at] == 0 || t[at]&^valueMask == tag {
			return &t[at], tag
		}
		at = (at + 1) % len(t)
	}
	return nil, tag
}

func (t table) set(key hash, value int) {
	slot, tag := t.slot(key)
	*slot = tag | uint64(value)
}

func (t table) get(key hash) (value int, found bool) {
	slot, _ := t.slot(key)
	if slot == nil || *slot == 0 {
		return 0, false
	}
	return int(*slot & valueMask), true
}
