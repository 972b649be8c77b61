package catalog

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/internal/core/route"
	"github.com/skillgate/skillgate/internal/servers/pool"
	"github.com/skillgate/skillgate/internal/servers/upstream"
	"github.com/skillgate/skillgate/internal/testenv"
)

func sources(t *testing.T, tools ...string) (s Sources, root string) {
	root = filepath.Join(testenv.Isolate(t), "skills")
	c := &config.Config{SkillRoots: []config.Root{{Path: root, Source: config.User}}, Servers: map[string]config.Server{"s": {Command: "s"}}}
	s = Sources{Config: c, Servers: pool.New(pool.Options{}).Hold(c.Servers)}
	var listing upstream.Listing
	for _, tool := range tools {
		listing.Tools = append(listing.Tools, json.RawMessage(tool))
	}
	s.Servers.Get("s").Save(listing)
	return s, root
}

// settled loads until a snapshot is reused, which its files' ages decide.
func settled(t *testing.T, s Sources) (c *Catalog) {
	testenv.Eventually(t, "a snapshot is reused", func() bool {
		before := c
		c = s.Load(c)
		return c == before
	})
	return c
}

func TestDefinitionChangesOnlyInItsName(t *testing.T) {
	s, _ := sources(t, `{"z":1.0,"name":"a.b","inputSchema":{"type":"object","enum":[9007199254740993,"<é>"]}}`)
	s.Load(nil)
	e, _ := s.Load(nil).Find(route.Tool, "s__a_b")
	if want := `{"z":1.0,"name":"s__a_b","inputSchema":{"type":"object","enum":[9007199254740993,"<é>"]}}`; string(e.Definition) != want || e.Tool != "a.b" {
		t.Errorf("%s is defined as %s", e.Tool, e.Definition)
	}
}

func TestRulesHideAToolUnderAnyOfItsNames(t *testing.T) {
	for name, test := range map[string]struct {
		rules policy.Rules
		tools int
	}{
		"no rule":             {policy.Rules{}, 3},
		"as the server names": {policy.Rules{Deny: []string{"s__删除"}}, 2},
		"a respelt twin":      {policy.Rules{Deny: []string{"s__a_b"}}, 1},
		"as Claude Code does": {policy.Rules{Deny: []string{"mcp__s"}}, 0},
		"by default":          {policy.Rules{Default: policy.Deny, Ask: []string{"s__删除"}}, 1},
	} {
		s, _ := sources(t, `{"name":"删除"}`, `{"name":"a.b"}`, `{"name":"a_b"}`)
		s.Config.Permissions = test.rules
		if got := s.Load(nil).Tools; got != test.tools {
			t.Errorf("%s: %d tools are left, want %d", name, got, test.tools)
		}
	}
}

func TestEditThatKeepsSizeAndTimeIsSeen(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs a change time")
	}
	s, root := sources(t)
	path := testenv.WriteFile(t, filepath.Join(root, "a", "SKILL.md"), "one")
	info, _ := os.Stat(path)
	before := settled(t, s)

	if err := os.Chtimes(testenv.WriteFile(t, path, "two"), info.ModTime(), info.ModTime()); err != nil {
		t.Fatal(err)
	}
	if e, _ := s.Load(before).Find(route.Skill, "a"); e.Description != "two" {
		t.Errorf("description = %q", e.Description)
	}
}

func TestDamagedCacheIsRebuilt(t *testing.T) {
	s, root := sources(t, `{"name":"t"}`)
	testenv.WriteFile(t, filepath.Join(root, "a", "SKILL.md"), "Does a.")
	settled(t, s)
	files, _ := filepath.Glob(filepath.Join(config.CacheDir(), "*", "*"))
	for _, file := range files {
		testenv.WriteFile(t, file, "damaged in every way")
	}
	if c := s.Load(nil); c.Skills != 1 || len(c.Unlisted()) != 1 {
		t.Errorf("%+v", c.Summary)
	}
}

func TestOneSkillLinkedTwiceHidesNothing(t *testing.T) {
	s, root := sources(t)
	testenv.WriteFile(t, filepath.Join(root, "a", "SKILL.md"), "Does a.")
	if err := os.Symlink(root, root+"-link"); err != nil {
		t.Skip(err)
	}
	s.Config.SkillRoots = append(s.Config.SkillRoots, config.Root{Path: root + "-link", Source: config.User})
	if c := s.Load(nil); c.Skills != 1 || c.Entry(0).Hides != nil {
		t.Errorf("%d skills, hiding %q", c.Skills, c.Entry(0).Hides)
	}
}

func TestAnUnrankedSnapshotIsNeverRankedWith(t *testing.T) {
	s, root := sources(t, `{"name":"t","description":"Books flights."}`)
	testenv.WriteFile(t, filepath.Join(root, "a", "SKILL.md"), "Does a.")
	listing := s
	listing.Unranked = true
	unranked := settled(t, listing)
	if e, _ := unranked.Find(route.Tool, "s__t"); e.Description != "Books flights." {
		t.Errorf("found %+v", e)
	}

	whole := s.build(s.gather(s.Config.SkillRoots), nil)[indexSection]
	if bytes.Equal(unranked.stored[indexSection], whole) || !bytes.Equal(s.Load(unranked).stored[indexSection], whole) {
		t.Error("the index is not whole exactly when it is to rank")
	}
	if !bytes.Equal(listing.Load(nil).stored[indexSection], whole) {
		t.Error("a listing does not take the whole snapshot that is stored")
	}
}

func TestListingALargeCatalogLeavesNoIndexingToAHook(t *testing.T) {
	tools := make([]string, maxUnranked+1)
	for i := range tools {
		tools[i] = fmt.Sprintf(`{"name":"t%d"}`, i)
	}
	s, _ := sources(t, tools...)
	listing := s
	listing.Unranked = true
	if c := listing.Load(nil); s.Load(c) != c {
		t.Error("it is built again in order to rank")
	}
}
