// Package rig gives the benchmarks a release build of skillgate and throwaway
// homes to run it in.
package rig

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// A Rig is a scratch folder with the built programs.
type Rig struct {
	Dir        string
	Skillgate  string
	fakeServer string
}

// ModelUsage describes a flag whose value is passed to [New].
const ModelUsage = "rank with this embedding model: a `name`, a folder, or \"default\""

// New builds the programs as a release does, and pulls the model if one is
// named. It runs from the repository's root.
func New(model string) (*Rig, error) {
	dir, err := os.MkdirTemp("", "skillgate-bench-")
	if err != nil {
		return nil, err
	}
	build := exec.Command("go", "build", "-ldflags=-s -w", "-o", dir, "./cmd/skillgate", "./internal/testenv/fakeserver")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		return nil, errors.Join(fmt.Errorf("build: %w\n%s", err, out), os.RemoveAll(dir))
	}
	r := &Rig{dir, filepath.Join(dir, "skillgate"), filepath.Join(dir, "fakeserver")}
	if model == "" {
		return r, nil
	}

	pull := exec.Command(r.Skillgate, "model", "pull")
	if model != "default" {
		pull.Args = append(pull.Args, model)
	}
	pull.Env, pull.Stderr = append(os.Environ(), sharedData(dir)), os.Stderr
	if err := pull.Run(); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

// sharedData gives all of a rig's homes the one model.
func sharedData(rigDir string) string { return "XDG_DATA_HOME=" + filepath.Join(rigDir, "data") }

// Close removes the scratch folder.
func (r *Rig) Close() error { return os.RemoveAll(r.Dir) }

// A Server is an entry of "mcpServers".
type Server struct {
	Command string   `json:"command"`
	Args    []string `json:"args"`
}

// Replay returns, for each tools/list result in dir, a server that offers it
// and answers every call at once.
func (r *Rig) Replay(dir string) map[string]Server {
	dir, _ = filepath.Abs(dir)
	files, _ := filepath.Glob(filepath.Join(dir, "*.json"))
	servers := map[string]Server{}
	for _, file := range files {
		servers[strings.TrimSuffix(filepath.Base(file), ".json")] = Server{r.fakeServer, []string{"-tools", file}}
	}
	return servers
}

// A Home is one user's folder, with a project in it.
type Home struct {
	Dir     string
	Project string
	Config  string // the user's configuration file
}

// NewHome returns a home whose user has these servers.
func (r *Rig) NewHome(servers map[string]Server) (Home, error) {
	dir, err := os.MkdirTemp(r.Dir, "home-")
	if err != nil {
		return Home{}, err
	}
	h := Home{dir, filepath.Join(dir, "project"), filepath.Join(dir, ".config", "skillgate", "config.json")}
	config, _ := json.Marshal(map[string]any{"mcpServers": servers})
	return h, errors.Join(os.MkdirAll(filepath.Join(h.Project, ".git"), 0o755), WriteFile(h.Config, config))
}

// Command returns a program that runs in the project, as that user.
func (h Home) Command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = h.Project, []string{"HOME=" + h.Dir, "PATH=" + os.Getenv("PATH"), "DO_NOT_TRACK=1", sharedData(filepath.Dir(h.Dir))}
	return cmd
}

// Check ends the run if a step failed, which leaves no figure worth printing.
func Check(err error) {
	if err != nil {
		panic(err)
	}
}

// Must is [Check] for a step that gives a value.
func Must[T any](value T, err error) T {
	Check(err)
	return value
}

// WriteFile saves a file with its folders.
func WriteFile(path string, data []byte) error {
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, data, 0o644))
}
