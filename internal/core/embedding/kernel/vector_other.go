//go:build !(amd64 || arm64) || purego

package kernel

const vectorized = false

var (
	roundVector      = round[int16]
	linearTileVector = linearTile
	floatTileVector  = floatTile
	softmaxVector    = softmax
	geluVector       = gelu
	dotVector        = dot
)
