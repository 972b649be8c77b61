package claudedesktop

import (
	"path/filepath"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/hosts/host"
	"github.com/skillgate/skillgate/internal/hosts/setup"
	"github.com/skillgate/skillgate/internal/testenv"
)

func TestAPackagedAppHasAFolderOfItsOwn(t *testing.T) {
	home := testenv.Isolate(t)
	t.Setenv("LOCALAPPDATA", home)
	usual := folder()
	packaged := filepath.Join(home, "Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming/Claude")
	testenv.WriteFile(t, filepath.Join(packaged, configName), "{}")
	if usual == packaged || folder() != packaged {
		t.Errorf("got %s, and then %s", usual, folder())
	}
}

// The app has no rules in files. What it does have is that it expands nothing.
func TestAServerStartsWithItsTextAsItIs(t *testing.T) {
	home := testenv.Isolate(t)
	texts := rapid.SampledFrom([]string{"${HOME}", "$HOME", "~/x", "%APPDATA%", "${env:X}", "$${X}", "${X:-y}", "a b", "", `"`})
	testenv.Property(t, func(t *rapid.T) {
		args := rapid.SliceOfN(texts, 1, 3).Draw(t, "args")
		value := texts.Draw(t, "before") + texts.Draw(t, "after")
		var s setup.Server
		serverFormat().ReadInto(&s, wire.Encode(host.Object{"command": "server", "args": args, "env": host.Object{"KEY": value}, "cwd": "/unused"}))
		got, err := config.ParseServer(s.Entry.JSON(), home)
		if err != nil || !s.Moves() || !slices.Equal(got.Args, args) || got.Env["KEY"] != value || got.Dir != home {
			t.Fatalf("got %+v, %v", got, err)
		}
	})
}
