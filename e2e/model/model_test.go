// Package model_test pulls, uses and removes an embedding model through the built binary.
package model_test

import (
	"crypto/sha1"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/core/embedding/tinymodel"
	"github.com/skillgate/skillgate/internal/testenv"
)

const modelDir = "~/.local/share/skillgate/model"

// A sender writes a file's content as the answer to a download.
type sender func(w http.ResponseWriter, r *http.Request, content string)

func faithfully(w http.ResponseWriter, _ *http.Request, content string) { fmt.Fprint(w, content) }

// newEnv returns a user with a tiny model in ./tiny, and a hub that lists it as acme/tiny.
func newEnv(t *testing.T, send sender) *testenv.Env {
	env := testenv.New(t)
	tinymodel.Write(t, env.Path("tiny"), tinymodel.Unigram, "weather forecast cuaca", "invoice bill faktur")
	tokenizer, weights := env.Read("tiny/tokenizer.json"), env.Read("tiny/model.safetensors")
	files := map[string]string{"tokenizer.json": tokenizer, "model.safetensors": weights}

	hub := http.NewServeMux()
	hub.HandleFunc("/api/models/acme/tiny/tree/main", func(w http.ResponseWriter, _ *http.Request) {
		object := fmt.Appendf(nil, "blob %d\x00%s", len(tokenizer), tokenizer)
		_ = json.NewEncoder(w).Encode([]map[string]any{
			{"path": "tokenizer.json", "size": len(tokenizer), "oid": fmt.Sprintf("%x", sha1.Sum(object))},
			{"path": "model.safetensors", "size": len(weights), "lfs": map[string]string{"oid": fmt.Sprintf("%x", sha256.Sum256([]byte(weights)))}},
		})
	})
	hub.HandleFunc("/api/models/acme/empty/tree/main", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "[]") })
	hub.HandleFunc("/{owner}/{name}/resolve/{revision}/{file}", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, "/storage/"+r.PathValue("file"), http.StatusFound)
	})
	hub.HandleFunc("/storage/{file}", func(w http.ResponseWriter, r *http.Request) { send(w, r, files[r.PathValue("file")]) })
	server := httptest.NewServer(hub)
	t.Cleanup(server.Close)
	env.Setenv("HF_ENDPOINT", server.URL+"/")
	return env
}

// kept returns the names in the model's folder.
func kept(env *testenv.Env) string {
	entries, _ := os.ReadDir(env.Path(modelDir))
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return strings.Join(names, " ")
}

func addSkills(env *testenv.Env) {
	env.Write(".agents/skills/skies/SKILL.md", "---\nname: skies\ndescription: Get the weather forecast.\n---\nLook up.\n")
	env.Write(".agents/skills/ledger/SKILL.md", "---\nname: ledger\ndescription: Send an invoice.\n---\nAdd up.\n")
}

func TestPullAndRemove(t *testing.T) {
	env := newEnv(t, faithfully)
	var fromHub, fromFolder, status struct{ Model string }
	env.JSON(&fromFolder, "model", "pull", "./tiny/")
	env.JSON(&fromHub, "model", "pull", "acme/tiny")
	env.JSON(&status, "status")
	if !strings.HasPrefix(fromFolder.Model, "tiny@") || fromHub.Model != "acme/"+fromFolder.Model || status != fromHub {
		t.Errorf("pulled %v and %v, and status has %v", fromFolder, fromHub, status)
	}
	if got := kept(env); got != "model.bin" {
		t.Errorf("kept %q", got)
	}

	testenv.Contains(t, env.Run("model", "remove").Stderr, "Removed")
	testenv.Contains(t, env.Run("model", "remove").Stderr, "No model is installed")
	if got := kept(env); got != "" {
		t.Errorf("kept %q", got)
	}
	testenv.Contains(t, env.Read("tiny/tokenizer.json"), "cuaca")
}

func TestSearchByMeaning(t *testing.T) {
	env := newEnv(t, faithfully)
	addSkills(env)
	testenv.Lacks(t, env.Run("search", "cuaca").Stdout, "skies")
	env.OK("model", "pull", "acme/tiny")
	testenv.Contains(t, env.OK("search", "--limit", "1", "cuaca"), "skies")
	testenv.Contains(t, env.OK("search", "--limit", "1", "faktur"), "ledger")
	env.OK("model", "remove")
	testenv.Lacks(t, env.Run("search", "cuaca").Stdout, "skies")
}

func TestFailedPullChangesNothing(t *testing.T) {
	altering := func(file string) sender {
		return func(w http.ResponseWriter, r *http.Request, content string) {
			if r.PathValue("file") == file {
				content = content[:len(content)-1] + "?"
			}
			fmt.Fprint(w, content)
		}
	}
	breakingOff := func(w http.ResponseWriter, _ *http.Request, content string) {
		w.Header().Set("Content-Length", fmt.Sprint(len(content)))
		fmt.Fprint(w, content[:100])
	}
	busy := func(w http.ResponseWriter, _ *http.Request, _ string) { w.WriteHeader(http.StatusServiceUnavailable) }
	for name, c := range map[string]struct {
		send       sender
		args, want string
	}{
		"altered weights":        {altering("model.safetensors"), "acme/tiny", "model.safetensors: the checksum is"},
		"altered tokenizer":      {altering("tokenizer.json"), "acme/tiny", "tokenizer.json: the checksum is"},
		"not the pinned default": {faithfully, "", "should be 2c3387be"},
		"broken off":             {breakingOff, "acme/tiny", "unexpected EOF"},
		"hub busy":               {busy, "acme/tiny", "503"},
		"unknown model":          {faithfully, "acme/other", "no such public model"},
		"no model files":         {faithfully, "acme/empty", "has no tokenizer.json"},
		"no such folder":         {faithfully, "./absent", "neither a folder nor"},
		"a file":                 {faithfully, "tiny/model.safetensors", "name the folder"},
		"wrong folder":           {faithfully, ".", "tokenizer.json"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			env := newEnv(t, c.send)
			env.OK("model", "pull", "tiny")
			before := env.Read(modelDir + "/model.bin")
			result := env.Run(strings.Fields("model pull " + c.args)...)
			testenv.Contains(t, result.Stderr, c.want)
			if result.Status == 0 || kept(env) != "model.bin" || env.Read(modelDir+"/model.bin") != before {
				t.Errorf("status %d, and kept %q", result.Status, kept(env))
			}
		})
	}
}

func TestKilledPullIsSweptUp(t *testing.T) {
	started := make(chan struct{})
	env := newEnv(t, func(_ http.ResponseWriter, r *http.Request, _ string) {
		close(started)
		<-r.Context().Done()
	})
	pull := env.Command("model", "pull", "acme/tiny")
	if err := pull.Start(); err != nil {
		t.Fatal(err)
	}
	<-started
	_ = pull.Process.Kill()
	_ = pull.Wait()

	env.OK("model", "pull", "tiny")
	if got := kept(env); got != "model.bin" {
		t.Errorf("kept %q", got)
	}
}

func TestDamagedModelLeavesRankingByWords(t *testing.T) {
	env := newEnv(t, faithfully)
	addSkills(env)
	env.OK("model", "pull", "tiny")
	if err := os.Truncate(filepath.Join(env.Path(modelDir), "model.bin"), 1000); err != nil {
		t.Fatal(err)
	}
	testenv.Contains(t, env.OK("search", "weather"), "skies")
	testenv.Contains(t, env.Run("status", "--json").Stdout, "damaged", "skillgate model pull")

	env.OK("model", "pull", "tiny")
	testenv.Lacks(t, env.OK("status", "--json"), "damaged")
}
