package faults_test

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skillgate/skillgate/internal/platform/store"
	"github.com/skillgate/skillgate/internal/testenv"
)

var tornWrites = flag.Int("torn", 3, "writes that the shared cache test must interrupt")

const gateways = 10

func cacheFiles(env *testenv.Env) (files []string) {
	_ = filepath.WalkDir(env.Path("~/.cache/skillgate"), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			files = append(files, path)
		}
		return nil
	})
	return files
}

func unfinished(file string) bool { return strings.HasSuffix(file, ".tmp") }

func countUnfinished(env *testenv.Env) int {
	return len(slices.DeleteFunc(cacheFiles(env), func(file string) bool { return !unfinished(file) }))
}

func TestTenGatewaysKilledMidWriteShareOneCache(t *testing.T) {
	testenv.Slow(t)
	// Long instructions make the entry slow enough to write for a kill to land in it.
	entry, journal := watched(t, "-instructions", strings.Repeat("x", 100_000))
	env := machine(t, object{"s": entry})
	whole := list(env).Get("tools.#").Int()

	waves := 0
	deadline := time.Now().Add(5 * patience)
	for torn := 0; torn < *tornWrites; torn = countUnfinished(env) {
		waves++
		if time.Now().After(deadline) {
			t.Fatalf("only %d writes were interrupted in %d waves", torn, waves)
		}
		var hosts []*host
		for range gateways {
			hosts = append(hosts, serve(t, env))
		}
		for i, h := range hosts {
			h.begin("tools/call", byName("s__change", fmt.Sprintf(`{"add":"extra_%d_%d"}`, waves, i)))
			h.begin("tools/call", direct("capability_catalog", `{"query":"echo"}`))
		}
		for until := time.Now().Add(time.Second); countUnfinished(env) == torn && time.Now().Before(until); {
			checkEntries(t, env)
		}
		for _, h := range hosts {
			_ = h.cmd.Process.Kill()
		}
		for _, h := range hosts {
			h.kill()
		}

		checkEntries(t, env)
		for _, pid := range journal.Starts() {
			testenv.Eventually(t, "the servers end", func() bool { return !testenv.Alive(t, pid) })
		}
		_ = os.Remove(string(journal))
		catalog := list(env)
		if tools := catalog.Get("tools.#").Int(); tools < whole || tools > whole+1 || catalog.Get("problems.#").Int() > 0 || journal.Starts() != nil {
			t.Fatalf("after wave %d the cache was not whole (the server started as %v): %s", waves, journal.Starts(), catalog.Raw)
		}
	}
	t.Logf("%d gateways killed, %d of them mid-write", waves*gateways, countUnfinished(env))
}

func checkEntries(t *testing.T, env *testenv.Env) {
	for _, file := range slices.DeleteFunc(cacheFiles(env), unfinished) {
		if _, err := (store.Entry{Path: file}).Read(); errors.Is(err, store.ErrCorrupt) {
			t.Fatal(err)
		}
	}
}

func TestADamagedCacheIsRebuilt(t *testing.T) {
	entry, journal := watched(t)
	env := machine(t, object{"s": entry})
	want := list(env).Raw
	for name, damage := range map[string]func([]byte) []byte{
		"emptied":   func([]byte) []byte { return nil },
		"cut short": func(data []byte) []byte { return data[:len(data)/2] },
		"misspelt":  func(data []byte) []byte { return []byte(strings.ReplaceAll(string(data), "echo", "ecko")) },
		"zeroed":    func(data []byte) []byte { return make([]byte, len(data)) },
	} {
		for _, file := range cacheFiles(env) {
			data, err := os.ReadFile(file)
			if err = errors.Join(err, os.WriteFile(file, damage(data), 0o600)); err != nil {
				t.Fatal(err)
			}
		}
		equal(t, "the catalog from a cache "+name, list(env).Raw, want)
		starts := len(journal.Starts())
		list(env)
		equal(t, "starts once it is rebuilt", len(journal.Starts()), starts)
	}
}

func TestAListFromAWarmUpDoesNotStick(t *testing.T) {
	testenv.Slow(t)
	tools := testenv.WriteFile(t, filepath.Join(t.TempDir(), "tools.json"), `{"tools":[{"name":"restart"},{"name":"count_goats"}]}`)
	env := machine(t, object{"called": testenv.Fake(t, "-warm-up", "400ms"), "searched": testenv.Fake(t, "-tools", tools, "-warm-up", "400ms")})
	env.OK("list")
	env.OK("call", "called__inspect")

	h := serve(t, env)
	testenv.Eventually(t, "a search finds the late tool", func() bool {
		found := h.request("tools/call", direct("capability_catalog", `{"query":"count goats"}`))
		return strings.Contains(found.Raw, "searched__count_goats")
	})
	h.kill()

	env.OK("status", "--check")
	testenv.Contains(t, env.OK("list"), "called__inspect", "searched__count_goats")
}
