package history

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/skillgate/skillgate/internal/core/route"
)

var noon = time.Date(2027, 3, 1, 12, 0, 0, 0, time.UTC)

func empty(t testing.TB) History { return History{Dir: filepath.Join(t.TempDir(), "history")} }

func learn(t testing.TB, h History, name string, wording route.Wording, at time.Time) {
	if err := h.Learn(t.Context(), route.Skill, name, wording, at); err != nil {
		t.Error(err)
	}
}

func TestATeamsWordIsLearnedAndItsTextIsNotKept(t *testing.T) {
	ix, _ := route.Open(route.Build([]route.Doc{
		{Kind: route.Skill, Name: "release-notes", Description: "Writes a changelog.", ModelInvocable: true},
		{Kind: route.Skill, Name: "font-picker", Description: "Suggests typefaces.", ModelInvocable: true},
	}))
	h := empty(t)
	for i, prompt := range []string{"time for the thursday gazette", "draft the gazette", "gazette for 4.2 please"} {
		learn(t, h, "release-notes", ix.Route(route.Prompt{Text: prompt}).Wording, noon.Add(time.Duration(i)*time.Minute))
	}
	finds := func(h History, at time.Time) bool {
		found := ix.Search(route.Query{Text: "gazette", Past: h.Past(at)}).Matches
		return len(found) == 1 && found[0].Doc == 0
	}
	if !finds(h, noon) {
		t.Error("it was not learned")
	}
	if finds(History{Dir: h.Dir, User: "other"}, noon) {
		t.Error("another person has it too")
	}
	if finds(h, noon.AddDate(1, 0, 0)) {
		t.Error("it is there after a year")
	}
	if stored, _ := os.ReadFile(h.file().Path); len(stored) == 0 || strings.Contains(string(stored), "gazet") {
		t.Errorf("the file holds %q", stored)
	}
	if err := Forget(t.Context(), h.Dir); err != nil || finds(h, noon) {
		t.Errorf("it was not forgotten: %v", err)
	}
}

func TestUseFades(t *testing.T) {
	h := empty(t)
	learn(t, h, "a", route.Wording("w"), noon)
	for age, want := range map[time.Duration]float64{-halfLife: 1, time.Hour: 1, halfLife: 0.5, 2 * halfLife: 0.25} {
		if got := h.Past(noon.Add(age))[0].Weight; got != want {
			t.Errorf("after %v it weighs %v", age, got)
		}
	}
}

func TestManyCallsForOnePromptAreOneUse(t *testing.T) {
	h := empty(t)
	for _, after := range []time.Duration{0, time.Second, time.Minute, 24 * time.Hour} {
		learn(t, h, "a", route.Wording("w"), noon.Add(after))
	}
	if n := len(h.Past(noon)); n != 2 {
		t.Errorf("%d uses", n)
	}
}

func full(t testing.TB) History {
	h := empty(t)
	var records []record
	for i := range maxUses {
		records = append(records, record{route.Use{Kind: route.Skill, Name: fmt.Sprint(i), Wording: make(route.Wording, 60)}, noon})
	}
	if err := h.file().Write(encode(records)); err != nil {
		t.Fatal(err)
	}
	return h
}

func TestTheOldestGoPastTheBounds(t *testing.T) {
	h := full(t)
	for i := range maxUsesOfEntry + 5 {
		learn(t, h, "busy", route.Wording{byte(i)}, noon)
	}
	past := h.Past(noon)
	if len(past) != maxUses || past[0].Wording[0] != maxUsesOfEntry+4 || past[maxUsesOfEntry].Name != "0" {
		t.Errorf("%d uses, of which the newest is %v and the first of the others %s", len(past), past[0], past[maxUsesOfEntry].Name)
	}
}

func TestWritersLoseNothingOfEachOther(t *testing.T) {
	h := empty(t)
	var writers sync.WaitGroup
	for i := range 12 {
		writers.Go(func() { learn(t, h, fmt.Sprint(i), route.Wording("w"), noon) })
	}
	writers.Wait()
	if n := len(h.Past(noon)); n != 12 {
		t.Errorf("%d uses", n)
	}
}

func TestADamagedFileIsBegunAgain(t *testing.T) {
	h := full(t)
	if err := os.Truncate(h.file().Path, 999); err != nil {
		t.Fatal(err)
	}
	learn(t, h, "a", route.Wording("w"), noon)
	if n := len(h.Past(noon)); n != 1 {
		t.Errorf("%d uses", n)
	}
}

func BenchmarkPast(b *testing.B) {
	h := full(b)
	for b.Loop() {
		h.Past(noon)
	}
}
