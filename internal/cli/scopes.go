package cli

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/core/gateway"
	"github.com/skillgate/skillgate/internal/core/live"
	"github.com/skillgate/skillgate/internal/format/edit"
	"github.com/skillgate/skillgate/internal/hosts"
	"github.com/skillgate/skillgate/internal/hosts/setup"
)

func manageCommands(a *app) []*cobra.Command {
	return []*cobra.Command{mcpCommand(a), permissionsCommand(a), statsCommand(a), schemaCommand(a)}
}

// The values of --scope.
const (
	userScope    = "user"    // the user's file, for every project
	localScope   = "local"   // the user's file, for this project
	projectScope = "project" // the project's file
)

// A manager is what the commands that edit the configuration share: the flags
// that say which scope is meant.
type manager struct {
	*app
	scope   string
	project bool
	user    string
}

func newManager(a *app, cmd *cobra.Command) *manager {
	m := &manager{app: a}
	flags := cmd.PersistentFlags()
	flags.VarP(oneOf(&m.scope, userScope, localScope, projectScope), "scope", "s",
		"user (every project; the default), local (this project, for you) or project (its "+config.ProjectFileName+")")
	flags.BoolVar(&m.project, "project", false, "the same as --scope project")
	flags.StringVar(&m.user, "user", "", "the scope of the token's holder of this `name`")
	return m
}

// views returns the options for each host that is set up, unless the flags name
// a host or a file. There is at least one.
func (m *manager) views() []config.Options {
	options := m.configOptions()
	options.User = m.user
	var views []config.Options
	if options.Host == "" && options.File == "" {
		for _, host := range setup.RecordedHosts() {
			options.Host = host
			views = append(views, options)
		}
		options.Host = setup.OnlyHost(m.dir) // the team may have set one up
	}
	if views == nil {
		return []config.Options{options}
	}
	return views
}

// view returns the options for the one host that is set up or, of several, for none.
func (m *manager) view() config.Options {
	views := m.views()
	if len(views) > 1 {
		views[0].Host = ""
	}
	return views[0]
}

// inspect opens a gateway that only looks, and hands it over with a snapshot.
func (m *manager) inspect(ctx context.Context, view config.Options, need live.Need, look func(*gateway.Gateway, *live.Snapshot) error) error {
	g, err := hosts.Open(gateway.Options{Config: view, Untracked: true})
	if err != nil {
		return err
	}
	defer g.Close()
	ctx, stop := untilSignal(ctx)
	defer stop()

	stopSpinner := m.spinOn(g, "Reading the catalog")
	snapshot := g.Snapshot(ctx, need)
	stopSpinner()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return look(g, snapshot)
}

// configs loads every view.
func (m *manager) configs() ([]*config.Config, error) {
	var all []*config.Config
	for _, view := range m.views() {
		c, err := hosts.Load(view)
		if err != nil {
			return nil, err
		}
		all = append(all, c)
	}
	return all, nil
}

func (m *manager) inProjectFile() bool { return m.project || m.scope == projectScope }

// target returns the scope that additions go to.
func (m *manager) target(c *config.Config) (config.Origin, error) {
	target := config.Origin{File: c.Files[0]}
	if m.inProjectFile() {
		if m.configFile != "" || m.user != "" || m.scope != "" && m.scope != projectScope {
			return target, usagef("a project's file goes with no other --scope, and with neither --config nor --user")
		}
		target.File = c.ProjectFile()
	}
	if m.user != "" {
		target.Scope = target.Scope.To("users", m.user)
	}
	if m.host != "" {
		target.Scope = target.Scope.To("hosts", m.host)
	}
	if m.scope == localScope {
		target.Scope = target.Scope.To("projects", c.Project)
	}
	return target, nil
}

// means reports whether a setting stands within what the flags name. Without any, all do.
func (m *manager) means(c *config.Config, origin config.Origin) bool {
	within := func(kind string) bool { return scopeName(origin.Scope, kind) != "" }
	inUserFile := origin.File == c.Files[0]
	switch {
	case m.user != "" && !within("users"), m.host != "" && !within("hosts"):
		return false
	case m.inProjectFile():
		return !inUserFile
	case m.scope != "":
		return inUserFile && within("projects") == (m.scope == localScope)
	}
	return true
}

// scopeName returns the host, project or person that a scope is for, or "".
func scopeName(scope edit.Path, kind string) string {
	for pair := range slices.Chunk(scope, 2) {
		if pair[0] == kind {
			return pair[1]
		}
	}
	return ""
}

// scopeLabel says in a word or two for whom and where a setting holds.
func scopeLabel(origin config.Origin) string {
	label := userScope
	if filepath.Base(origin.File) == config.ProjectFileName {
		label = projectScope
	} else if scopeName(origin.Scope, "projects") != "" {
		label = localScope
	}
	words := []string{label, scopeName(origin.Scope, "hosts"), scopeName(origin.Scope, "users")}
	return cell(strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), ", "))
}

// placeOf names a file and the scope in it.
func placeOf(origin config.Origin) string {
	if len(origin.Scope) == 0 {
		return config.Tilde(origin.File)
	}
	return config.Tilde(origin.File) + ", under " + strings.Join(origin.Scope, ".")
}

// reload reads the configuration after an edit of a file. It reports whether that file counts.
func (m *manager) reload(edited string) (c *config.Config, counts bool, err error) {
	c, err = hosts.Load(m.view())
	if err != nil {
		return nil, false, err
	}
	if m.configFile == "" && edited == c.Trust.File && !c.Trust.Counts {
		m.notef("That file counts once you have reviewed it with `skillgate trust`.")
		return c, false, nil
	}
	return c, true, nil
}

// A change is what --json prints of one edit.
type change struct {
	Action string   `json:"action"`
	Name   string   `json:"name"`
	File   string   `json:"file"`
	Scope  []string `json:"scope"`
}

func changeAt(origin config.Origin, action, name string) change {
	return change{action, name, origin.File, orEmpty(origin.Scope)}
}

func (m *manager) printChanges(changes []change) error {
	if !m.json {
		return nil
	}
	return m.printJSON(map[string]any{"changes": orEmpty(changes)})
}
