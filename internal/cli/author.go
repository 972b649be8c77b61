package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/spf13/cobra"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/format/shell"
	"github.com/skillgate/skillgate/internal/format/skillfile"
	"github.com/skillgate/skillgate/internal/hosts"
	"github.com/skillgate/skillgate/internal/platform/paths"
	"github.com/skillgate/skillgate/internal/toolbox/author"
)

func authorCommands(a *app) []*cobra.Command {
	return []*cobra.Command{newCommand(a), lintCommand(a), testCommand(a), addCommand(a), updateCommand(a), removeCommand(a)}
}

func newCommand(a *app) *cobra.Command {
	var description string
	var singleFile, user bool
	cmd := &cobra.Command{
		Use:   "new NAME",
		Short: "Start a skill, with its trigger tests",
		Example: `  skillgate new release-notes --description "Drafts release notes from the git log."
  skillgate new --user --single-file commit-style`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(_ *cobra.Command, args []string) error {
			root, err := a.skillFolder(user)
			if err != nil {
				return err
			}
			files, err := author.Scaffold(root, args[0], description, singleFile)
			if err != nil {
				return err
			}
			if a.json {
				return a.printJSON(map[string]any{"name": args[0], "path": files[0], "files": files})
			}
			for _, path := range files {
				a.printf("%s\n", shortPath(path))
			}
			a.notef("Edit these, then run:\n  skillgate lint %s\n  skillgate test %[1]s", shell.POSIX.Word(shortPath(files[0])))
			return nil
		},
	}
	cmd.Flags().StringVarP(&description, "description", "d", "", "what the skill does, in a `sentence`")
	cmd.Flags().BoolVar(&singleFile, "single-file", false, "write NAME.md, not a folder")
	cmd.Flags().BoolVar(&user, "user", false, "put it among your own skills, not the project's")
	return cmd
}

// skillFolder returns where new and installed skills go: the project's nearest .sage/skills, or else a new one at its root.
func (a *app) skillFolder(user bool) (string, error) {
	switch {
	case len(a.skillDirs) > 1 || len(a.skillDirs) == 1 && user:
		return "", usagef("choose one folder to work on: --user, or a single --skills")
	case len(a.skillDirs) == 1:
		return a.absPath(a.skillDirs[0]), nil
	case user:
		return config.UserSkillDir(), nil
	}
	c, err := hosts.Load(a.configOptions())
	if err != nil {
		return "", err
	}
	for dir := c.Dir; ; dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, ".sage")); err == nil || dir == c.Project || dir == filepath.Dir(dir) {
			return filepath.Join(dir, ".sage", "skills"), nil
		}
	}
}

// ownSkills returns what lint and test look at when given no path: the skill
// that the user is in, else the project's skill folders, else the working folder.
func (a *app) ownSkills() ([]string, error) {
	here := a.absPath(".")
	if _, err := os.Stat(filepath.Join(here, skillfile.Name)); err == nil && len(a.skillDirs) == 0 {
		return []string{here}, nil
	}
	c, err := hosts.Load(a.configOptions())
	if err != nil {
		return nil, err
	}
	var folders []string
	for _, root := range c.SkillRoots {
		if _, err := os.Stat(root.Path); !errors.Is(err, fs.ErrNotExist) && (root.Source == config.Project || len(a.skillDirs) > 0) {
			folders = append(folders, root.Path)
		}
	}
	if len(folders) == 0 {
		return []string{here}, nil
	}
	return folders, nil
}

func errNoSkills(folders []string) error {
	return fmt.Errorf("there is no skill in %s; name a folder that has one, or start one with skillgate new", shortPath(folders[0]))
}

// absPath resolves a path that the user typed.
func (a *app) absPath(path string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(a.dir, path)
	}
	path, _ = filepath.Abs(path) // fails only without a working folder, which the path's first use reports
	return path
}

// shortPath returns a path relative to the working folder, if it lies there.
func shortPath(path string) string {
	if rel, under := paths.Under(workingDir(), path); under {
		return filepath.FromSlash(rel)
	}
	return path
}

var workingDir = sync.OnceValue(func() string {
	dir, _ := os.Getwd() // without one, paths stay long
	return dir
})
