package usage

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/skillgate/skillgate/internal/testenv"
)

func emptyRecord(t testing.TB) Record { return Record{Dir: filepath.Join(t.TempDir(), "usage")} }

func last(t testing.TB, r Record, days int) Period {
	t.Helper()
	period, err := r.Last(days)
	if err != nil {
		t.Fatal(err)
	}
	return period
}

// addAt records tallies as of some days ago.
func addAt(t testing.TB, r Record, daysAgo int, list ...Tally) {
	t.Helper()
	all := tallies{}
	for _, tally := range list {
		all.add(tally)
	}
	if err := r.add(t.Context(), all, time.Now().AddDate(0, 0, -daysAgo)); err != nil {
		t.Fatal(err)
	}
}

func TestTenWritersLoseNothing(t *testing.T) {
	record := emptyRecord(t)
	var writers sync.WaitGroup
	for range 10 {
		writers.Go(func() {
			r := NewRecorder(record)
			for round := range 6 {
				for tool := range 200 { // enough for the day to be summed up on the way
					r.Used(Tool, fmt.Sprint("server__tool_", tool), time.Millisecond, round, round == 0)
				}
				if err := r.Flush(); err != nil {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()

	period := last(t, record, 2)
	if len(period.Tallies) != 200 {
		t.Errorf("%d tools are on record", len(period.Tallies))
	}
	for _, got := range period.Tallies {
		want := Tally{Kind: Tool, Name: got.Name, Uses: 60, Errors: 10, Took: 60 * time.Millisecond, Bytes: 150, Largest: 5, Last: got.Last}
		if got != want {
			t.Fatalf("got %+v", got)
		}
	}
}

func TestRecordIsBoundedAndPrivate(t *testing.T) {
	record := emptyRecord(t)
	addAt(t, record, MaxDays+1, Tally{Kind: Tool, Name: "expired", Uses: 1})
	var flood []Tally
	for i := range 2 * maxDayTallies {
		flood = append(flood, Tally{Kind: Tool, Name: fmt.Sprint(i), Uses: 1 + i}, Tally{Kind: DeadEnd, Name: fmt.Sprint(i), Uses: 1})
	}
	addAt(t, record, 7, flood...)
	addAt(t, record, 0, Tally{Kind: Skill, Name: "today", Uses: 1})

	if week := last(t, record, 7); week.ActiveDays != 1 || len(week.Tallies) != 1 {
		t.Errorf("in the last week: %+v", week)
	}
	if all := last(t, record, 1000).Tallies; len(all) != maxDayTallies+maxDayDeadEnds+1 || all[0].Uses != 2*maxDayTallies {
		t.Errorf("%d tallies, of which the first is %+v", len(all), all[0])
	}
	files, _ := os.ReadDir(record.Dir)
	if len(files) != 3 {
		t.Errorf("files: %v", files)
	}
	for _, file := range files {
		if info, _ := file.Info(); info.Mode().Perm() != 0o600 && runtime.GOOS != "windows" {
			t.Errorf("%s has mode %v", file.Name(), info.Mode())
		}
	}

	if err := record.Forget(t.Context()); err != nil || last(t, record, 1000).ActiveDays > 0 || len(record.TopSkills()) > 0 {
		t.Errorf("something is left after forgetting: %v", err)
	}
}

func TestTornLineCostsOnlyItself(t *testing.T) {
	record := emptyRecord(t)
	testenv.WriteFile(t, record.path(dayOf(time.Now())), `{"kind":"tool","name":"a","uses":1}`+"\n"+`{"kind":"to`)
	addAt(t, record, 0, Tally{Kind: Tool, Name: "a", Uses: 2})
	if got := last(t, record, 2).Tallies; len(got) != 1 || got[0].Uses != 3 {
		t.Errorf("got %+v", got)
	}
}

func TestTopSkillsFollowRecentUse(t *testing.T) {
	record := emptyRecord(t)
	addAt(t, record, 120, Tally{Kind: Skill, Name: "once-popular", Uses: 20})
	addAt(t, record, 1, Tally{Kind: Skill, Name: "daily", Uses: 3}, Tally{Kind: Tool, Name: "a__tool", Uses: 9})
	addAt(t, record, 0, Tally{Kind: Skill, Name: "new", Uses: 1}, Tally{Kind: Skill, Name: "refused", Uses: 5, Errors: 5})
	if got := record.TopSkills(); !slices.Equal(got, []string{"daily", "once-popular", "new"}) {
		t.Errorf("got %q", got)
	}
}

func TestQueriesKeepOnlyOrdinaryWords(t *testing.T) {
	for query, want := range map[string]string{
		"restart a k8s pod, then list_pull_requests": "restart a k8s pod then list_pull_requests",
		"查询天气 für München":                           "查询天气 für München",
		"log in with sk-live-abcdefghijkl now":       "log in with … now",
		"the password is swordfish, then deploy":     "the password is … then deploy",
		"Authorization: Bearer opensesame":           "Authorization …",
		"query postgres://me:pw@db/x as me@corp.com": "query … as …",
		"use hunter22 or TOKEN=abc":                  "use … or …",
		"try correcthorse here":                      "try … here",
		"0123456789abcdef":                           "",
		strings.Repeat("one two ", 100):              strings.Repeat("one two ", 12) + "one",
	} {
		if got := scrub(query, []string{"correcthorse"}); got != want {
			t.Errorf("%q became %q, want %q", query, got, want)
		}
	}
	testenv.Property(t, func(t *rapid.T) {
		generated := rapid.StringMatching(`[A-Za-z0-9]{20,40}|[0-9a-f]{7}[0-9](-[0-9a-f]{4}){3}`).Draw(t, "key")
		around := rapid.SampledFrom([]string{"%s", `"%s"`, "key=%s", "(%s).", "https://x.test/%s"}).Draw(t, "form")
		if got := scrub("call "+fmt.Sprintf(around, generated), nil); got != "call "+Omitted {
			t.Fatalf("got %q", got)
		}
	})
}

func BenchmarkUsed(b *testing.B) {
	r := NewRecorder(emptyRecord(b))
	for b.Loop() {
		r.Used(Tool, "server__tool", time.Millisecond, 100, false)
	}
	_ = r.Flush()
}

func BenchmarkHintOfOneProcess(b *testing.B) {
	r := NewRecorder(emptyRecord(b))
	for b.Loop() {
		r.HintShown()
		_ = r.Flush()
	}
}

func BenchmarkYear(b *testing.B) {
	record := emptyRecord(b)
	var day []Tally
	for i := range 100 {
		day = append(day, Tally{Kind: Tool, Name: fmt.Sprint("server__tool_", i), Uses: 20, Took: time.Second, Bytes: 1e5, Largest: 1e4, Last: 1e9})
	}
	for ago := 364; ago >= 0; ago-- {
		addAt(b, record, ago, day...)
	}
	for b.Loop() {
		last(b, record, 365)
	}
}
