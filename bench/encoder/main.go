// Command encoder runs Skillgate's encoder beside ONNX Runtime on the same
// model, and compares their vectors and their speed. From the repository's root:
//
//	pip install onnxruntime 'tokenizers<1'
//	go run ./bench/encoder -model FOLDER -onnx MODEL.onnx
package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/skillgate/skillgate/bench/rig"
	"github.com/skillgate/skillgate/internal/core/embedding"
)

var (
	//go:embed peer.py
	peerScript string
	//go:embed texts.txt
	textLines string

	source    = flag.String("model", "", "the model's `folder`")
	graph     = flag.String("onnx", "", "the same model as an ONNX `file` in 32 bits")
	python    = flag.String("python", "python3", "the `program` that has ONNX Runtime")
	installed = flag.String("first", "", "only embed one text with the model installed in this `folder`")
)

func main() {
	flag.Parse()
	texts := strings.Split(strings.TrimSpace(textLines), "\n")
	if *installed != "" {
		fmt.Println(rig.Must(embedding.Open(*installed)).Query(texts[1]))
		return
	}
	dir := rig.Must(os.MkdirTemp("", "skillgate-bench-"))
	defer os.RemoveAll(dir)
	rig.Check(embedding.Pull(context.Background(), dir+"/model", *source, embedding.PullOptions{Prefixes: &embedding.Prefixes{}}))
	model := rig.Must(embedding.Open(dir + "/model"))

	compareVectors(model, texts)
	fmt.Println("\n| Median, ms | Skillgate | ONNX Runtime | Times better |\n|---|---|---|---|")
	for _, threads := range slices.Compact([]int{1, runtime.NumCPU()}) {
		compareWarm(model, threads, map[string]string{"short": texts[0], "usual": texts[1], "longest": texts[len(texts)-1]})
	}
	compareFirstVectors(dir+"/model", texts[1])
}

func compareVectors(model *embedding.Model, texts []string) {
	p := startPeer(1)
	defer p.stop()
	least, worst := 1.0, ""
	for _, text := range texts {
		var cosine float64
		theirs := p.embed(text, embedding.EntryTokens).Vector
		for i, value := range model.Entry(text) {
			cosine += float64(value) * theirs[i]
		}
		if cosine < least {
			least, worst = cosine, text
		}
	}
	fmt.Printf("The least cosine on %d texts is %.4f, for %q.\n", len(texts), least, worst)
}

func compareWarm(model *embedding.Model, threads int, queries map[string]string) {
	runtime.GOMAXPROCS(threads)
	p := startPeer(threads)
	defer p.stop()
	for _, length := range []string{"short", "usual", "longest"} {
		var ours, theirs []float64
		for range 3 {
			for range 15 {
				theirs = append(theirs, p.embed(queries[length], embedding.QueryTokens).MS)
			}
			time.Sleep(100 * time.Millisecond) // its threads spin for a while after a run
			for range 15 {
				ours = append(ours, timed(func() { model.Query(queries[length]) }))
			}
		}
		printRow(fmt.Sprintf("a warm query, %s, threads: %d", length, threads), ours, theirs)
	}
}

func compareFirstVectors(dir, text string) {
	var ours, theirs []float64
	for range 5 {
		ours = append(ours, timed(func() { rig.Must(exec.Command(rig.Must(os.Executable()), "-first", dir).Output()) }))
		var p *peer
		theirs = append(theirs, timed(func() {
			p = startPeer(runtime.NumCPU())
			p.embed(text, embedding.QueryTokens)
		}))
		p.stop()
	}
	printRow("a new process to its first vector", ours, theirs)
}

func timed(do func()) (ms float64) {
	started := time.Now()
	do()
	return time.Since(started).Seconds() * 1000
}

func printRow(what string, ours, theirs []float64) {
	median := func(times []float64) float64 { return slices.Sorted(slices.Values(times))[len(times)/2] }
	fmt.Printf("| %s | %.2f | %.2f | %.1fx |\n", what, median(ours), median(theirs), median(theirs)/median(ours))
}

// A peer is a running peer.py.
type peer struct {
	cmd     *exec.Cmd
	input   io.WriteCloser
	answers *json.Decoder
}

type answer struct {
	Vector []float64
	MS     float64
}

func startPeer(threads int) *peer {
	cmd := exec.Command(*python, "-c", peerScript, *graph, *source, strconv.Itoa(threads))
	cmd.Stderr = os.Stderr
	p := &peer{cmd, rig.Must(cmd.StdinPipe()), json.NewDecoder(rig.Must(cmd.StdoutPipe()))}
	rig.Check(cmd.Start())
	return p
}

func (p *peer) embed(text string, tokens int) (a answer) {
	rig.Check(json.NewEncoder(p.input).Encode(map[string]any{"text": text, "tokens": tokens}))
	rig.Check(p.answers.Decode(&a))
	return a
}

func (p *peer) stop() {
	rig.Check(p.input.Close())
	rig.Check(p.cmd.Wait())
}
