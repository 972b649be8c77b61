// Package internal_test holds the packages to the architecture in docs/architecture.md.
package internal_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const module = "github.com/skillgate/skillgate"

// library stands for the root package.
const library = "."

var foundations = []string{"platform", "format", "config", "../skill"}

// mayImport lists, for each part, the other parts that it may import besides the foundations.
var mayImport = map[string][]string{
	"servers": {},
	"core":    {"servers/pool", "servers/upstream"},
	"mcp":     {"core", "servers/pool", "servers/upstream", "hosts/host", "hosts/conversation"},
	"hosts":   {"core/gateway", "core/policy", "core/catalog", "core/live", "servers"},
	"toolbox": {"core", library},
	"agent":   {"core/policy", library},
}

// foundationMayImport is the same for the foundations, which may import nothing else.
var foundationMayImport = map[string][]string{
	"platform": {"format/wire"},
	"format":   {"platform"},
	"config":   {"platform", "format", "core/policy", "../skill"},
}

// confined names the only folder that may import each of these modules.
var confined = map[string]string{
	"github.com/modelcontextprotocol/go-sdk/mcp": "mcp",
	"github.com/anthropics":                      "agent/llm",
	"github.com/openai":                          "agent/llm",
	"github.com/spf13/cobra":                     "cli",
}

func within(pkg, folder string) bool { return pkg == folder || strings.HasPrefix(pkg, folder+"/") }

// imports returns what the product's files import, by their package's folder.
func imports(t *testing.T) map[string][]string {
	all := map[string][]string{}
	err := filepath.WalkDir(".", func(name string, entry fs.DirEntry, err error) error {
		if entry.IsDir() && (name == "testenv" || entry.Name() == "tinymodel" || entry.Name() == "testdata") {
			return filepath.SkipDir
		}
		if err != nil || filepath.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		pkg := path.Dir(filepath.ToSlash(name))
		for _, spec := range file.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value)
			if !slices.Contains(all[pkg], imported) {
				all[pkg] = append(all[pkg], imported)
			}
		}
		return nil
	})
	if err != nil || len(all) == 0 {
		t.Fatalf("found %d packages: %v", len(all), err)
	}
	return all
}

// ours returns an import as a folder under internal, if it is of this module.
func ours(imported string) (folder string, ok bool) {
	switch rest, ok := strings.CutPrefix(imported, module); {
	case !ok:
		return "", false
	case rest == "":
		return library, true
	case rest == "/skill":
		return "../skill", true
	default:
		return strings.TrimPrefix(rest, "/internal/"), true
	}
}

func TestEachPartImportsOnlyWhatItMay(t *testing.T) {
	for pkg, all := range imports(t) {
		part, _, _ := strings.Cut(pkg, "/")
		allowed, isFoundation := foundationMayImport[part]
		if others, isPart := mayImport[part]; isPart {
			allowed = slices.Concat(foundations, others)
		} else if !isFoundation && part != "cli" {
			t.Errorf("%s is in no part of the architecture", pkg)
		}

		for _, imported := range all {
			for outside, folder := range confined {
				if within(imported, outside) && !within(pkg, folder) {
					t.Errorf("%s imports %s, which is for %s alone", pkg, imported, folder)
				}
			}
			folder, ok := ours(imported)
			permits := func(permitted string) bool { return within(folder, permitted) }
			if ok && part != "cli" && !permits(part) && !slices.ContainsFunc(allowed, permits) {
				t.Errorf("%s imports %s", pkg, folder)
			}
		}
	}
}
