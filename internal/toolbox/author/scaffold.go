// Package author starts new skills, and tests whether skills trigger when they should.
package author

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/skillgate/skillgate/internal/format/skillfile"
	"github.com/skillgate/skillgate/internal/toolbox/lint"
)

const template = `---
name: %s
description: %s
# What a user asks for when this skill should be used, in the user's words.
when_to_use: %s
# Words or phrases that call for it by themselves.
triggers: [%s]
argument_hint: "[what to work on]"
# While the skill is active, no other tool is offered. Add those that it needs, such as Edit or Bash(git log:*).
allowed_tools: [Read, Grep, Glob]
---

# %s

Work on: $ARGUMENTS

1. Read the files that the request names, and ask if it names none.
2. Replace this step with your own: the commands to run, the rules to apply, an example of a good result.
3. Check the result, then report what you did and what is left.
`

// Scaffold writes a new skill and its trigger tests under root, and returns their paths. It overwrites nothing.
func Scaffold(root, name, description string, singleFile bool) ([]string, error) {
	if !lint.ValidName(name) || !filepath.IsLocal(name) {
		return nil, fmt.Errorf("%q cannot be a skill's name: use up to 64 lower-case letters and digits, joined by single hyphens, such as %s", name, lint.SuggestName(name))
	}
	path := filepath.Join(root, name, skillfile.Name)
	if singleFile {
		path = filepath.Join(root, name+".md")
	}
	tests := testsPath(path)
	for _, taken := range []string{filepath.Join(root, name), filepath.Join(root, name+".md"), tests} {
		if _, err := os.Lstat(taken); err == nil {
			return nil, fmt.Errorf("%s already exists; choose another name", taken)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}

	topic := strings.ReplaceAll(name, "-", " ")
	text := fmt.Sprintf(template, skillfile.Scalar(name), skillfile.Scalar(cmp.Or(description, "Helps with "+topic+".")),
		"When the user asks about "+topic, skillfile.Scalar(topic), strings.ToUpper(topic[:1])+topic[1:])
	cases, err := json.MarshalIndent([]Case{
		{Query: "help me with " + topic, ShouldTrigger: true},
		{Query: "thanks, that is all for today", ShouldTrigger: false},
	}, "", "  ")
	if err != nil {
		return nil, err
	}
	if err := create(path, []byte(text)); err != nil {
		return nil, err
	}
	return []string{path, tests}, create(tests, append(cases, '\n'))
}

func create(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Close())
}
