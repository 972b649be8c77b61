package host

import "github.com/skillgate/skillgate/internal/format/wire"

// indexFrom is the size from which an object is worth an index.
const indexFrom = 1024

// Get is [Value.Get] for a file, which may be asked about each of its thousand servers.
func (f *File) Get(path ...string) Value {
	v := f.Value
	for _, key := range path {
		if len(v) < indexFrom {
			v = v.Get(key)
		} else {
			v = f.indexOf(v)[key]
		}
	}
	return v
}

func (f *File) indexOf(object Value) map[string]Value {
	if known, ok := f.indexes.Load(&object[0]); ok {
		return known.(map[string]Value)
	}
	index := map[string]Value{}
	for _, member := range wire.ParseObject(object) {
		index[member.Key] = Value(member.Value)
	}
	f.indexes.Store(&object[0], index)
	return index
}
