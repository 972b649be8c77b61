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

// New builds the programs as a release does. It runs from the repository's root.
func New() (*Rig, error) {
	dir, err := os.MkdirTemp("", "skillgate-bench-")
	if err != nil {
		return nil, err
	}
	build := exec.Command("go", "build", "-ldflags=-s -w", "-o", dir, "./cmd/skillgate", "./internal/testenv/fakeserver")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		return nil, errors.Join(fmt.Errorf("build: %w\n%s", err, out), os.RemoveAll(dir))
	}
	return &Rig{dir, filepath.Join(dir, "skillgate"), filepath.Join(dir, "fakeserver")}, nil
}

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
	cmd.Dir, cmd.Env = h.Project, []string{"HOME=" + h.Dir, "PATH=" + os.Getenv("PATH"), "DO_NOT_TRACK=1"}
	return cmd
}

// WriteFile saves a file with its folders.
func WriteFile(path string, data []byte) error {
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, data, 0o644))
}
