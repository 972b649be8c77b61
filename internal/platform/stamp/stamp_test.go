package stamp_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/skillgate/skillgate/internal/platform/stamp"
	"github.com/skillgate/skillgate/internal/testenv"
)

func TestAStampHoldsUntilItsFileAppearsChangesOrGoes(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	for _, change := range []func(){
		func() { testenv.WriteFile(t, path, "one") },
		func() { testenv.WriteFile(t, path, "two") },
		func() { _ = os.Remove(path) },
	} {
		var taken stamp.Stamp
		testenv.Eventually(t, "the file has settled", func() bool {
			taken = stamp.Take(path)
			return taken.Holds()
		})
		change()
		if taken.Holds() {
			t.Fatal("the stamp outlived a change")
		}
	}
}
