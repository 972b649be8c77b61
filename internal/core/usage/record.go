package usage

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/platform/parallel"
	"github.com/skillgate/skillgate/internal/platform/store"
)

// The bounds of the record. Past them the oldest days go, and the least used things of a day.
const (
	MaxDays        = 400
	maxBytes       = 32 << 20
	maxDayBytes    = 512 << 10
	maxDayTallies  = 1500
	maxDayDeadEnds = 100
)

const daySuffix = ".jsonl"

// A Record is the folder that holds what was used.
type Record struct{ Dir string }

func (r Record) path(day string) string { return filepath.Join(r.Dir, day+daySuffix) }

func dayOf(t time.Time) string { return t.Format(time.DateOnly) }

// days returns the days on record, the oldest first.
func (r Record) days() ([]string, error) {
	files, err := os.ReadDir(r.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var days []string
	for _, file := range files {
		if day, ok := strings.CutSuffix(file.Name(), daySuffix); ok {
			days = append(days, day)
		}
	}
	return days, err
}

func (r Record) add(ctx context.Context, all tallies, now time.Time) error {
	unlock, err := store.Lock(ctx, r.Dir)
	if err != nil {
		return err
	}
	defer unlock()

	today := dayOf(now)
	switch info, missing := os.Stat(r.path(today)); {
	case missing != nil:
		err = r.beginDay(now)
	case info.Size() > maxDayBytes:
		err = r.sumUp(today)
	}
	if err != nil {
		return err
	}

	file, err := os.OpenFile(r.path(today), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(encode(slices.Collect(maps.Values(all))))
	return errors.Join(err, file.Close(), r.rankSkills(all, now))
}

// encode starts each line with its break, so that a write that was cut short spoils no other.
func encode(list []Tally) []byte {
	var lines []byte
	for _, t := range list {
		lines = append(lines, '\n')
		lines = append(lines, wire.Encode(t)...)
	}
	return lines
}

// beginDay sums up the last day, and removes the days that are past the bounds.
func (r Record) beginDay(now time.Time) error {
	if err := os.MkdirAll(r.Dir, 0o700); err != nil {
		return err
	}
	days, err := r.days()
	if len(days) == 0 {
		return err
	}
	if err := r.sumUp(days[len(days)-1]); err != nil {
		return err
	}

	expired := dayOf(now.AddDate(0, 0, -MaxDays))
	size := int64(maxDayBytes) // the new day's
	for _, day := range slices.Backward(days) {
		if info, err := os.Stat(r.path(day)); err == nil {
			size += info.Size()
		}
		if day <= expired || size > maxBytes {
			_ = os.Remove(r.path(day))
		}
	}
	return nil
}

// sumUp rewrites a day with one line for each thing.
func (r Record) sumUp(day string) error {
	sums, err := r.read([]string{day})
	if err != nil {
		return err
	}
	var kept, deadEnds []Tally
	for _, t := range sums.mostUsedFirst() {
		if t.Kind == DeadEnd {
			deadEnds = append(deadEnds, t)
		} else {
			kept = append(kept, t)
		}
	}
	kept = slices.Concat(kept[:min(len(kept), maxDayTallies)], deadEnds[:min(len(deadEnds), maxDayDeadEnds)])
	return store.WriteFile(r.path(day), encode(kept), 0o600)
}

func (r Record) read(days []string) (tallies, error) {
	lists := make([][]Tally, len(days))
	errs := make([]error, len(days))
	parallel.For(len(days), func(i int) { lists[i], errs[i] = r.readDay(days[i]) })
	sums := tallies{}
	for _, list := range lists {
		for _, t := range list {
			sums.add(t)
		}
	}
	return sums, errors.Join(errs...)
}

func (r Record) readDay(day string) ([]Tally, error) {
	lines, err := store.ReadFile(r.path(day), maxBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil // it has just expired
	}
	var list []Tally
	for line := range bytes.Lines(lines) {
		var t Tally
		if json.Unmarshal(line, &t) == nil {
			list = append(list, t)
		}
	}
	return list, err
}

func (all tallies) mostUsedFirst() []Tally {
	return slices.SortedFunc(maps.Values(all), func(a, b Tally) int {
		return cmp.Or(b.Uses-a.Uses, strings.Compare(a.Name, b.Name), strings.Compare(a.Kind, b.Kind))
	})
}

// A Period is what was used in some days.
type Period struct {
	Days       int
	ActiveDays int     // those on which anything was recorded
	Tallies    []Tally // the most used first
}

// Last returns what was used in so many days, of which today is one.
func (r Record) Last(count int) (Period, error) {
	days, err := r.days()
	if err != nil {
		return Period{}, err
	}
	before := dayOf(time.Now().AddDate(0, 0, -min(count, MaxDays)))
	days = slices.DeleteFunc(days, func(day string) bool { return day <= before })
	sums, err := r.read(days)
	return Period{Days: min(count, MaxDays), ActiveDays: len(days), Tallies: sums.mostUsedFirst()}, err
}

// Forget deletes the record.
func (r Record) Forget(ctx context.Context) error {
	unlock, err := store.Lock(ctx, r.Dir)
	if err != nil {
		return err
	}
	defer unlock()
	return os.RemoveAll(r.Dir)
}
