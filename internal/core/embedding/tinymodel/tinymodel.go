// Package tinymodel generates source models for tests.
package tinymodel

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/testenv"
)

// A Kind is a layout of source model.
type Kind string

// The kinds that can be pulled.
const (
	WordPiece Kind = "WordPiece"
	Unigram   Kind = "Unigram"
	Model2Vec Kind = "model2vec"
)

const (
	width   = 64
	fillers = 600 // unrelated words, commoner than the topics', so that there is a spread to fit
)

// Write saves a model in dir and returns dir. Each topic is a list of words,
// separated by spaces, that mean the same. A word led by ## continues another.
func Write(t testing.TB, dir string, kind Kind, topics ...string) string {
	t.Helper()
	all := []string{"[UNK]"}
	for i := range fillers {
		all = append(all, fmt.Sprintf("qz%c%c", 'a'+i/26, 'a'+i%26))
	}
	random := rand.New(rand.NewPCG(1, 2))
	var words []string
	var vectors []float32
	for _, topic := range append(all, topics...) {
		var meaning [width]float64
		for d := range meaning {
			meaning[d] = random.NormFloat64()
		}
		for word := range strings.FieldsSeq(topic) {
			words = append(words, word)
			for _, v := range meaning {
				vectors = append(vectors, float32(v+random.NormFloat64()/5))
			}
		}
	}
	tokenizer, err := json.Marshal(map[string]any{"model": vocabulary(kind, words)})
	if err != nil {
		t.Fatal(err)
	}
	tensor := "embeddings.word_embeddings.weight"
	if kind == Model2Vec {
		tensor = "embeddings"
	}
	header := fmt.Sprintf(`{"__metadata__":{"format":"pt"},%q:{"dtype":"F32","shape":[%d,%d],"data_offsets":[0,%d]}}`,
		tensor, len(words), width, 4*len(vectors))
	testenv.WriteFile(t, filepath.Join(dir, "tokenizer.json"), string(tokenizer))
	testenv.WriteFile(t, filepath.Join(dir, "model.safetensors"), Safetensors(header, vectors...))
	return dir
}

// Safetensors returns a file with the given header and values.
func Safetensors(header string, values ...float32) string {
	file := append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header...)
	file, _ = binary.Append(file, binary.LittleEndian, values)
	return string(file)
}

func vocabulary(kind Kind, words []string) map[string]any {
	if kind == Unigram {
		var pairs [][2]any
		for token, word := range words {
			pairs = append(pairs, [2]any{strings.TrimPrefix("▁"+word, "▁##"), -4 - float64(token)/60})
		}
		return map[string]any{"type": "Unigram", "vocab": pairs}
	}
	tokens := map[string]int{}
	for token, word := range words {
		tokens[word] = token
	}
	return map[string]any{"type": "WordPiece", "continuing_subword_prefix": "##", "vocab": tokens}
}
