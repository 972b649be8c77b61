package upstream

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/testenv"
)

func TestARealServerStartsThroughABatchFileOnItsOwnPath(t *testing.T) {
	testenv.Installed(t, "node")
	shims := filepath.Join(t.TempDir(), "my tools")
	script := testenv.NPM(t, "@modelcontextprotocol/server-filesystem/dist/index.js")
	testenv.WriteFile(t, filepath.Join(shims, "files.cmd"), `@node "`+script+`" %*`+"\r\n")
	allowed := filepath.Join(t.TempDir(), "this & that")
	testenv.WriteFile(t, filepath.Join(allowed, "note.txt"), "")

	def := config.Server{Command: "files", Args: []string{allowed}, Env: map[string]string{"Path": shims + ";" + os.Getenv("PATH")}}
	testenv.Contains(t, mustCall(t, open(t, def, Options{}), "list_allowed_directories", "{}", Caller{}), "this & that")
}
