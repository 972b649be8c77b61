package tokens

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/skillgate/skillgate/internal/testenv"
)

const (
	firstToken  = "0123456789abcdef"
	sharedToken = "fedcba9876543210"
	cleanTokens = "one " + firstToken + "\n" + sharedToken + "\n"
)

var quiet = slog.New(slog.DiscardHandler)

func fileOf(t *testing.T, text string) File {
	return File(testenv.WriteFile(t, filepath.Join(t.TempDir(), "tokens"), text))
}

func content(t *testing.T, f File) string {
	data, err := os.ReadFile(string(f))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(cleanTokens)
	want := []Token{{User: "one", Digest: digestOf(firstToken)}, {Digest: digestOf(sharedToken)}}
	for _, text := range []string{
		cleanTokens,
		utf16,
		"\ufeff" + strings.ReplaceAll(cleanTokens, "\n", "\r\n"),
		strings.ReplaceAll(cleanTokens, "\n", "\r"),
		strings.Replace(cleanTokens, "\n", "\r", 1),
		"# the team\n\n  one\t" + firstToken + "  # until March\n\n" + sharedToken,
		fmt.Sprintf("one sha256:%x\nSHA256:%X", want[0].Digest, want[1].Digest),
	} {
		got, err := fileOf(t, text).List()
		if err != nil || !slices.EqualFunc(got, want, func(e Entry, token Token) bool { return e.Token == token }) {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
}

func TestBadFiles(t *testing.T) {
	for text, want := range map[string]string{
		"# nobody\n":                      "no token",
		cleanTokens + "two":               "line 3: a token needs at least 16",
		cleanTokens + "two " + firstToken: "line 3: line 1 has the same token",
		"two words " + firstToken:         "line 1: write",
		"one:" + firstToken:               "line 1: put a space",
		"one," + firstToken:               "line 1: put a space",
		"one=" + firstToken:               "line 1: put a space",
		"one sha256:" + firstToken:        "line 1: a digest has 64",
	} {
		_, err := fileOf(t, text).Follow(t.Context(), quiet)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), firstToken) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestTheFirstReleasesFileOpens(t *testing.T) {
	written := content(t, "testdata/first-release")
	f := fileOf(t, written)
	if err := f.CreateIfMissing(t.Context()); err != nil {
		t.Fatal(err)
	}
	added, _, err := f.Add(t.Context(), "ci", false)
	if err != nil {
		t.Fatal(err)
	}
	ring, err := f.Follow(t.Context(), quiet)
	if err != nil || ring.Admit(strings.TrimSpace(written)) == nil || ring.Admit(added) == nil {
		t.Errorf("a token is not admitted from %q: %v", content(t, f), err)
	}
}

func TestEditsKeepTheOtherLinesAndStoreNoSecret(t *testing.T) {
	const before = "# the team\r\none " + firstToken + " # laptop"
	f := fileOf(t, before)
	var adding sync.WaitGroup
	for range 4 {
		adding.Go(func() {
			secret, _, err := f.Add(t.Context(), "Two", false)
			if err != nil {
				t.Error(err)
			}
			testenv.Lacks(t, content(t, f), secret)
		})
	}
	adding.Wait()
	_, token, _ := f.Add(t.Context(), "TWO", true)
	testenv.Contains(t, content(t, f), fmt.Sprintf("\r\nTwo sha256:%x metrics", token.Digest))

	for _, step := range []struct {
		which string
		want  int
	}{{token.ID(), 1}, {"two", 4}, {"two", 0}} {
		if revoked, err := f.Revoke(t.Context(), step.which); len(revoked) != step.want || (err != nil) != (step.want == 0) {
			t.Errorf("revoking %s: %v, %v", step.which, revoked, err)
		}
	}
	if got := content(t, f); got != before+"\r\n" {
		t.Errorf("left %q", got)
	}
}

func TestARingFollowsItsFile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := fileOf(t, cleanTokens)
		var log strings.Builder
		ring, err := f.Follow(t.Context(), slog.New(slog.NewTextHandler(&log, nil)))
		if err != nil {
			t.Fatal(err)
		}
		one, shared := ring.Admit(firstToken), ring.Admit(sharedToken)
		rewrite := func(text string, looks time.Duration) {
			testenv.WriteFile(t, string(f), text)
			time.Sleep(looks * followInterval)
			synctest.Wait()
		}
		rewrite("", 1) // as an editor leaves it for a moment
		rewrite(cleanTokens, 2)
		rewrite("one", 4)
		if one.Valid.Err() != nil || ring.Admit(firstToken) != one || strings.Count(log.String(), "line 1") != 1 {
			t.Fatalf("a token was lost, or the fault was not reported once:\n%s", &log)
		}
		rewrite("renamed "+firstToken, 2)
		if one.Valid.Err() == nil || shared.Valid.Err() == nil || ring.Admit(sharedToken) != nil || ring.Admit(firstToken).User != "renamed" {
			t.Error("the old grants still hold")
		}
		rewrite("# nobody", 2)
		if ring.Admit(firstToken) != nil {
			t.Error("the last token cannot be revoked")
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add(cleanTokens)
	f.Fuzz(func(t *testing.T, file string) {
		text := lines([]byte(file))
		before, err := parse(text)
		if err != nil {
			return
		}
		added := fmt.Sprintf("new sha256:%x", digestOf(file+"."))
		after, err := parse(lines([]byte(strings.Join(appendLine(text, added), ""))))
		if err != nil || len(after) != len(before)+1 {
			t.Errorf("adding a line to %q gives %v, %v", file, after, err)
		}
	})
}
