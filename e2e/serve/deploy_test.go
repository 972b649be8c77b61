package serve_test

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skillgate/skillgate/internal/testenv"
)

// Kubernetes changes a mounted file by turning a link to another folder.
func TestTheImagesCommandFollowsAMountedVolume(t *testing.T) {
	t.Parallel()
	const rotated = "the-token-after-the-change"
	env := testenv.New(t)
	mount := func(version, tokens string) {
		env.Write("~/volume/"+version+"/tokens", tokens)
		env.Write("~/volume/"+version+"/config.json", env.Read(filepath.Join(testenv.Root(), "deploy", "kubernetes", "config.json")))
		if err := errors.Join(os.Symlink(version, env.Path("~/volume/next")), os.Rename(env.Path("~/volume/next"), env.Path("~/volume/..data"))); err != nil {
			t.Skip(err)
		}
	}
	mount("first", "intern "+token)
	for _, name := range []string{"tokens", "config.json"} {
		if err := os.Symlink("..data/"+name, env.Path("~/volume/"+name)); err != nil {
			t.Fatal(err)
		}
	}

	_, command, _ := strings.Cut(env.Read(filepath.Join(testenv.Root(), "Dockerfile")), "\nCMD ")
	var args []string
	if err := json.Unmarshal([]byte(command), &args); err != nil {
		t.Fatal(err)
	}
	here := strings.NewReplacer("/etc/skillgate", env.Path("~/volume"), "0.0.0.0:8080", "127.0.0.1:0")
	for i, arg := range args {
		args[i] = here.Replace(arg)
	}
	s := serveHTTP(t, env, args[1:]...)
	equal(t, "the first token", s.admits(t, token), true)
	testenv.Lacks(t, s.log.String(), `"level":"WARN"`)

	mount("second", "intern "+rotated)
	testenv.Eventually(t, "the tokens have changed", func() bool { return s.admits(t, rotated) && !s.admits(t, token) })
}
