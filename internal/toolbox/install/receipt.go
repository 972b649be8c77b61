package install

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/platform/store"
)

// A receipt records that these very files were once installed on this machine.
// When a teammate's lock file pins another version, it tells an old version from
// an edited one. It is found by the files' digests, so a project can be moved.
type receipt struct {
	Executable []string `json:"executable"`
}

func receiptFor(files contents) store.Entry {
	sum := sha256.Sum256(wire.Encode(files.digests()))
	return store.Entry{Path: filepath.Join(config.StateDir(), "installs", "receipts", fmt.Sprintf("%x", sum[:16])), Version: 1}
}

func readReceipt(files contents) (r receipt, found bool) {
	err := receiptFor(files).ReadJSON(&r)
	return r, err == nil
}

// writeReceipt does its best. Without a receipt, an old version only needs --force.
func writeReceipt(files contents, executable []string) {
	_, _ = receiptFor(files).WriteJSON(receipt{executable})
}

// lastInstall holds the digests of the files that were last put into a folder.
func lastInstall(dir string) store.Entry {
	sum := sha256.Sum256([]byte(dir))
	return store.Entry{Path: filepath.Join(config.StateDir(), "installs", "last", fmt.Sprintf("%x", sum[:16])), Version: 1}
}

func lastInstalledIn(dir string) (digests map[string]string) {
	_ = lastInstall(dir).ReadJSON(&digests) // there may have been none
	return digests
}

// noteInstalledIn does its best, as writeReceipt does.
func noteInstalledIn(dir string, files contents) { _, _ = lastInstall(dir).WriteJSON(files.digests()) }
