package author

import (
	"errors"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/skillgate/skillgate/internal/format/skillfile"
	"github.com/skillgate/skillgate/skill"
)

const testsFile = "evals/triggers.json"

// A Case is one prompt, and whether it should bring up the skill.
type Case struct {
	Query         string `json:"query"`
	ShouldTrigger bool   `json:"should_trigger"`
	Line          int    `json:"-"`
}

// testsPath returns where the tests of the skill at path are. Single files share one evals folder.
func testsPath(path string) string {
	if skillfile.InFolder(path) {
		return filepath.Join(filepath.Dir(path), testsFile)
	}
	name := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	return filepath.Join(filepath.Dir(path), "evals", name+".triggers.json")
}

// readCases returns a skill's tests: none if it has no file of them.
func readCases(s *skill.Skill) ([]Case, *skillfile.Error) {
	read := skillfile.Stat(testsPath(s.Path)).Read
	if !filepath.IsAbs(s.Path) {
		read = func() ([]byte, error) { return s.ReadFile(testsFile) } // built in
	}
	data, err := read()
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, &skillfile.Error{Line: 1, Message: err.Error()}
	}
	return parseCases(data)
}

func parseCases(data []byte) ([]Case, *skillfile.Error) {
	var written []struct {
		Query         string `json:"query"`
		ShouldTrigger *bool  `json:"should_trigger"`
	}
	lines, fault := skillfile.DecodeJSON(data, &written)
	if fault != nil {
		return nil, fault
	}
	if len(written) == 0 {
		return nil, &skillfile.Error{Line: 1, Message: "there are no tests in it"}
	}
	cases := make([]Case, len(written))
	for i, c := range written {
		if strings.TrimSpace(c.Query) == "" || c.ShouldTrigger == nil {
			return nil, &skillfile.Error{Line: lines[i], Message: "a test lacks query or should_trigger"}
		}
		cases[i] = Case{c.Query, *c.ShouldTrigger, lines[i]}
	}
	return cases, nil
}
