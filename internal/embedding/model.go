// Package embedding places texts by meaning, with a small local model.
package embedding

// A Model embeds texts. It is safe for concurrent use.
type Model struct{ id string }

// Open returns the model in dir, or nil if none has been pulled.
func Open(dir string) (*Model, error) { return nil, nil }

// ID changes whenever the model's vectors do.
func (m *Model) ID() string { return m.id }

// Embed returns a vector of unit length, or of zeros.
func (m *Model) Embed(text string) []float32 { return nil }
