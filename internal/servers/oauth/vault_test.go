package oauth

import (
	"os"
	"strings"
	"testing"

	"github.com/zalando/go-keyring"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/testenv"
)

func TestTokensGoToTheKeyringIfItTakesThem(t *testing.T) {
	for name, c := range map[string]struct {
		failure error
		setting string
		inFile  bool
	}{
		"working":      {},
		"too small":    {failure: keyring.ErrSetDataTooBig, inFile: true},
		"switched off": {setting: "0", inFile: true},
	} {
		t.Run(name, func(t *testing.T) {
			testenv.Isolate(t)
			t.Setenv(keyringSwitch, c.setting)
			keyring.MockInit()
			if c.failure != nil {
				keyring.MockInitWithError(c.failure)
			}
			def := config.Server{URL: "https://example.com/mcp"}
			v := ownVault(def)
			if _, err := v.replace(t.Context(), &credentials{AccessToken: "first"}); err != nil {
				t.Fatal(err)
			}
			if _, err := v.update(t.Context(), func(c *credentials) error { c.AccessToken += " renewed"; return nil }); err != nil {
				t.Fatal(err)
			}
			got, err := v.read()
			file, _ := os.ReadFile(v.file.Path)
			if err != nil || got.AccessToken != "first renewed" || strings.Contains(string(file), "first") != c.inFile {
				t.Errorf("read %+v, %v; the file holds %s", got, err, file)
			}

			deleted, err := Logout(t.Context(), def)
			left, _ := keyring.Get(keyringService, v.file.Path)
			if got, _ = v.read(); !deleted || err != nil || left != "" || got.AccessToken != "" {
				t.Errorf("logout gave %v, %v, and left %q and %+v", deleted, err, left, got)
			}
		})
	}
}
