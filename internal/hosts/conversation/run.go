package conversation

import (
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/skillgate/skillgate/internal/core/gateway"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/platform/store"
)

// What happens during a run is kept beside the record, each thing in a file of
// its own. So several processes can add to it, and the server's run goes on.

func runsFolder() string { return filepath.Join(recordFolder(), "runs") }

func (id ID) runFolder() string { return filepath.Join(runsFolder(), string(id)) }

func (id ID) runEntry(name string) store.Entry {
	return store.Entry{Path: filepath.Join(id.runFolder(), name), Version: formatVersion}
}

// AddSkill notes that the model has loaded a skill in the conversation's run:
// in the conversation itself, or in one of its subagents.
func (id ID) AddSkill(by ID, s gateway.ActiveSkill) error {
	s.Text = "" // only its rules matter
	_, err := id.runEntry(string(by + "-" + Identify("", s.Name))).WriteJSON(s)
	return err
}

// LoadedSkills returns the skills that [ID.AddSkill] has noted.
func (id ID) LoadedSkills(by ID) []gateway.ActiveSkill {
	var skills []gateway.ActiveSkill
	files, _ := os.ReadDir(id.runFolder()) // most runs have none
	for _, file := range files {
		var s gateway.ActiveSkill
		if strings.HasPrefix(file.Name(), string(by)) && id.runEntry(file.Name()).ReadJSON(&s) == nil {
			skills = append(skills, s)
		}
	}
	return skills
}

const backgroundFile = "background"

// SetBackground notes the subagents that are still at work though the model has stopped.
func (id ID) SetBackground(agents []ID) error {
	return id.runEntry(backgroundFile).Write(wire.Encode(agents))
}

// Background returns the subagents that [ID.SetBackground] has noted in this run, and whether it has.
func (id ID) Background() (agents []ID, noted bool) {
	err := id.runEntry(backgroundFile).ReadJSON(&agents)
	return agents, err == nil
}

// pruneRuns removes what is left of runs whose end was never reported.
func pruneRuns() {
	folders, _ := os.ReadDir(runsFolder())
	for _, folder := range folders {
		if info, err := folder.Info(); err == nil && time.Since(info.ModTime()) > maxAge {
			_ = os.RemoveAll(filepath.Join(runsFolder(), folder.Name())) // the next server tries again
		}
	}
}
