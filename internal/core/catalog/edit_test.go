package catalog

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/core/route"
	"github.com/skillgate/skillgate/internal/platform/stamp"
	"github.com/skillgate/skillgate/internal/platform/store"
	"github.com/skillgate/skillgate/internal/testenv"
	"github.com/skillgate/skillgate/skill"
)

func skillFile(name, description, more string) string {
	return fmt.Sprintf("---\nname: %s\ndescription: %s\n%s\n---\nSteps.\n", name, description, more)
}

func TestAnEditReadsOneSkill(t *testing.T) {
	s, root := sources(t, `{"name":"t"}`)
	path := testenv.WriteFile(t, filepath.Join(root, "a", "SKILL.md"), skillFile("a", "Old.", ""))
	testenv.WriteFile(t, filepath.Join(root, "a", "scripts", "run.sh"), "")
	testenv.WriteFile(t, filepath.Join(root, "a-b", "SKILL.md"), skillFile("a-b", "Other.", ""))
	old := settled(t, s)

	// As editors save: a new file takes the old one's place.
	if err := os.Rename(testenv.WriteFile(t, path+"~", skillFile("a", "New.", "")), path); err != nil {
		t.Fatal(err)
	}
	if _, ok := s.edit(old, old.changedPaths()); !ok {
		t.Errorf("all is read again for %q", old.changedPaths())
	}
}

// Whatever happens on disk, the snapshot that follows from the last is the one that is built from nothing.
func TestUpdatesGiveWhatABuildDoes(t *testing.T) {
	testenv.Slow(t)
	s, _ := sources(t, `{"name":"t"}`)
	s.Config.Triggers = map[string][]string{"b": {"ship it"}}
	testenv.Property(t, func(r *rapid.T) {
		root := t.TempDir()
		s.Config.SkillRoots = []config.Root{{Path: root, Source: config.User}}
		for range 8 {
			folder := rapid.SampledFrom([]string{"a", "a", "b", "b", "a/examples/c", "more/a"}).Draw(r, "folder")
			name := rapid.SampledFrom([]string{filepath.Base(folder), filepath.Base(folder), filepath.Base(folder), "a"}).Draw(r, "name")
			description := rapid.SampledFrom([]string{"Send mail.", "Read files."}).Draw(r, "description")
			more := rapid.SampledFrom([]string{"", "", "", "priority: 3", "priority: x", "disable-model-invocation: true", "remove"}).Draw(r, "more")
			if more == "remove" {
				_ = os.RemoveAll(filepath.Join(root, folder))
			} else {
				testenv.WriteFile(t, filepath.Join(root, folder, "SKILL.md"), skillFile(name, description, more))
			}
			old := s.Load(nil)
			built := s.build(s.gather(s.Config.SkillRoots), nil)
			for section := range built {
				if section != stampSection && !bytes.Equal(old.stored[section], built[section]) {
					r.Fatalf("section %d is %q, want %q", section, old.stored[section], built[section])
				}
			}
			settleStamps(t, old)
		}
	})
}

// settleStamps stores a snapshot with stamps that hold at once, to spare the wait for its files to age.
func settleStamps(t *testing.T, c *Catalog) {
	stored := c.stored
	stamps := stored.items(stampSection)
	for i := len(c.Servers); i < len(stamps); i++ { // the listings' come first
		path := stamp.Stamp(stamps[i]).Path()
		_ = os.Chtimes(path, time.Time{}, time.Unix(1e9, 0)) // so that the next write shows, however soon
		stamps[i] = stamp.Exact(path)
	}
	stored[stampSection] = store.Pack(stamps)
	if err := snapshotEntry(c.key).Write(store.Parts(stored[:])...); err != nil {
		t.Fatal(err)
	}
}

// fill gives every field that can be set a value of its own.
func fill(v reflect.Value, next *int) {
	*next++
	switch v.Kind() {
	case reflect.String:
		v.SetString(fmt.Sprint(*next))
	case reflect.Int:
		v.SetInt(int64(-*next))
	case reflect.Uint8:
		v.SetUint(uint64(*next))
	case reflect.Bool:
		v.SetBool(true)
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0), next)
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), next)
	case reflect.Struct:
		for _, field := range v.Fields() {
			if field.CanSet() {
				fill(field, next)
			}
		}
	}
}

func TestEveryFieldIsStored(t *testing.T) {
	type all struct {
		Entry    Entry
		Summary  Summary
		Problems []skill.Problem
	}
	code := func(a *all) func(*coder) {
		return func(c *coder) {
			a.Entry.code(c)
			a.Summary.code(c)
			codeProblems(c, &a.Problems)
		}
	}
	var want, got all
	fill(reflect.ValueOf(&want).Elem(), new(int))
	want.Entry.Skill.Body = ""
	want.Entry.Skill.Description = want.Entry.Description
	want.Entry.Skill.AllowedTools = []string{} // which allows no tool, where nil allows all

	decode(encode(code(&want)), code(&got))
	if diff := cmp.Diff(want, got, cmp.AllowUnexported(Entry{})); diff != "" {
		t.Errorf("coder.go lacks a field:\n%s", diff)
	}
}

func TestPluginsAndExamplesLeaveNamesToOthers(t *testing.T) {
	s, root := sources(t)
	for _, folder := range []string{"project/examples/review", "project/examples/only", "user/review", "first/review", "second/review"} {
		testenv.WriteFile(t, filepath.Join(root, folder, "SKILL.md"), "From "+folder+".")
	}
	s.Config.SkillRoots = []config.Root{
		{Path: filepath.Join(root, "project"), Source: config.Project},
		{Path: filepath.Join(root, "first"), Source: config.User, Plugin: "kit", PluginRoot: root},
		{Path: filepath.Join(root, "second"), Source: config.User, Plugin: "kit"},
		{Path: filepath.Join(root, "user"), Source: config.User},
	}
	c := s.Load(nil)
	var got []string
	for e := range c.All(route.Skill) {
		got = append(got, fmt.Sprint(e.Name, " ", e.Description, e.Hides))
	}
	want := []string{"examples:review From project/examples/review.[]", "kit:review From first/review.[]", "only From project/examples/only.[]", "review From user/review.[]"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if loaded, err := c.Entry(1).Load(); err != nil || loaded.PluginRoot != root {
		t.Errorf("loaded %+v, %v", loaded, err)
	}
}
