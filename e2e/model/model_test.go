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

const (
	modelDir  = "~/.local/share/skillgate/model"
	vectorDir = "~/.cache/skillgate/vectors"
)

// A sender writes a file's content as the answer to a download.
type sender func(w http.ResponseWriter, r *http.Request, content string)

func faithfully(w http.ResponseWriter, _ *http.Request, content string) { fmt.Fprint(w, content) }

// newEnv returns a user with a tiny model in ./tiny, and a hub that lists it as acme/tiny.
func newEnv(t *testing.T, send sender) *testenv.Env {
	env := testenv.New(t)
	model := tinymodel.New(tinymodel.Unigram, 0.1, "weather forecast cuaca", "invoice bill faktur", "train ticket kereta")
	model.Files["1_Pooling/config.json"] = map[string]any{"pooling_mode_mean_tokens": true}
	model.Write(t, env.Path("tiny"))

	files := map[string]string{"model.safetensors": env.Read("tiny/model.safetensors")}
	weights := files["model.safetensors"]
	listing := []map[string]any{
		{"path": "model.safetensors", "size": len(weights), "lfs": map[string]string{"oid": fmt.Sprintf("%x", sha256.Sum256([]byte(weights)))}},
	}
	for name := range model.Files {
		files[name] = env.Read("tiny/" + name)
		object := fmt.Appendf(nil, "blob %d\x00%s", len(files[name]), files[name])
		listing = append(listing, map[string]any{"path": name, "size": len(files[name]), "oid": fmt.Sprintf("%x", sha1.Sum(object))})
	}

	hub := http.NewServeMux()
	hub.HandleFunc("/api/models/acme/tiny/tree/main", func(w http.ResponseWriter, _ *http.Request) { _ = json.NewEncoder(w).Encode(listing) })
	hub.HandleFunc("/api/models/acme/empty/tree/main", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "[]") })
	hub.HandleFunc("/{owner}/{name}/resolve/{revision}/{file...}", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, "/storage?file="+r.PathValue("file"), http.StatusFound)
	})
	hub.HandleFunc("/storage", func(w http.ResponseWriter, r *http.Request) { send(w, r, files[r.FormValue("file")]) })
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
	env.Write(".agents/skills/skies/SKILL.md", "---\nname: skies\ndescription: Get the weather forecast today.\n---\nLook up.\n")
	env.Write(".agents/skills/ledger/SKILL.md", "---\nname: ledger\ndescription: Send an invoice or a bill now.\n---\nAdd up.\n")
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
	if left, _ := os.ReadDir(env.Path(vectorDir)); len(left) > 0 {
		t.Errorf("vectors are left: %v", left)
	}
}

const rails = "---\nname: rails\ndescription: Book a train ticket now.\n---\nGo.\n"

// awaitMaker returns once no process is embedding, so that the home can be deleted.
func awaitMaker(env *testenv.Env) { env.OK("model", "embed") }

func TestNewEntriesAreEmbeddedInTheBackground(t *testing.T) {
	env := newEnv(t, faithfully)
	addSkills(env)
	testenv.Contains(t, env.Run("model", "pull", "tiny").Stderr, "embedding: ")
	defer awaitMaker(env)

	env.Write(".agents/skills/rails/SKILL.md", rails)
	testenv.Contains(t, env.OK("search", "--limit", "1", "train"), "rails")
	testenv.Eventually(t, "the new skill is found by meaning", func() bool {
		return strings.Contains(env.Run("search", "--limit", "1", "kereta").Stdout, "rails")
	})

	// Another project with the same skill needs no new vector.
	env.Write("~/other/.agents/skills/rails/SKILL.md", rails)
	testenv.Contains(t, env.OK("search", "--dir", env.Path("~/other"), "--limit", "1", "kereta"), "rails")
}

func TestARunningGatewayFollowsPullAndRemove(t *testing.T) {
	testenv.Slow(t)
	env := newEnv(t, faithfully)
	addSkills(env)
	client := env.Serve(nil)
	finds := func() bool {
		return strings.Contains(client.Call("capability_catalog", `{"query":"cuaca"}`), "skies")
	}
	if finds() {
		t.Fatal("found without a model")
	}
	env.OK("model", "pull", "tiny")
	testenv.Eventually(t, "the model is used", finds)
	env.OK("model", "remove")
	testenv.Eventually(t, "the model is let go", func() bool { return !finds() })
}

func TestAModelOfTheFirstFormatIsReported(t *testing.T) {
	env := newEnv(t, faithfully)
	addSkills(env)
	file, err := os.ReadFile("testdata/first-format.bin")
	if err != nil {
		t.Fatal(err)
	}
	env.Write(modelDir+"/model.bin", string(file))
	testenv.Contains(t, env.OK("search", "weather"), "skies")
	testenv.Contains(t, env.Run("status", "--json").Stdout, "an earlier skillgate pulled", "skillgate model pull")
	env.OK("model", "pull", "tiny")
	testenv.Contains(t, env.OK("search", "--limit", "1", "cuaca"), "skies")
}

func TestFailedPullChangesNothing(t *testing.T) {
	altering := func(file string) sender {
		return func(w http.ResponseWriter, r *http.Request, content string) {
			if r.FormValue("file") == file {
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
		"not the pinned default": {faithfully, "", "should be aa3b6a5d"},
		"broken off":             {breakingOff, "acme/tiny", "unexpected EOF"},
		"hub busy":               {busy, "acme/tiny", "503"},
		"unknown model":          {faithfully, "acme/other", "no such public model"},
		"no model files":         {faithfully, "acme/empty", "has no model.safetensors"},
		"no such folder":         {faithfully, "./absent", "neither a folder nor"},
		"a file":                 {faithfully, "tiny/model.safetensors", "name the folder"},
		"wrong folder":           {faithfully, ".", "has no config.json"},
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
