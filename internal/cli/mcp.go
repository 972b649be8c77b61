package cli

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/hosts"
	"github.com/skillgate/skillgate/internal/servers/oauth"
)

func mcpCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Add, list, remove and switch MCP servers",
		Long:  "Add, list, remove and switch MCP servers. Running gateways follow each change.",
		Example: `  skillgate mcp add memory -- npx -y @modelcontextprotocol/server-memory
  skillgate mcp list
  skillgate mcp disable memory`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	m := newManager(a, cmd)
	remove := m.serverCommand("remove", "Delete a server, with its login", m.removeServer)
	remove.Aliases = []string{"rm"}
	cmd.AddCommand(
		mcpAddCommand(m), mcpListCommand(m), remove,
		m.serverCommand("enable", "Switch a server on again", m.enableServer),
		m.serverCommand("disable", "Switch a server off, and keep its entry", m.disableServer),
	)
	return cmd
}

// A serverEdit changes a server as one view has it, and returns where.
type serverEdit func(ctx context.Context, c *config.Config, name string) (config.Origin, error)

func (m *manager) serverCommand(verb, short string, apply serverEdit) *cobra.Command {
	return &cobra.Command{
		Use:               verb + " NAME",
		Short:             short,
		Example:           "  skillgate mcp " + verb + " memory",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: m.completeServers,
		RunE: func(cmd *cobra.Command, args []string) error {
			return m.editServer(cmd.Context(), verb, args[0], apply)
		},
	}
}

// editServer applies an edit to each entry of that name, since each host may have its own.
func (m *manager) editServer(ctx context.Context, verb, name string, apply serverEdit) error {
	configs, err := m.configs()
	if err != nil {
		return err
	}
	var changes []change
	var done []string
	for _, c := range configs {
		entry := placeOf(c.Definitions[name].Origin)
		if !slices.Contains(serverNames(c), name) || slices.Contains(done, entry) {
			continue
		}
		origin, err := apply(ctx, c, name)
		if err != nil {
			return err
		}
		done = append(done, entry)
		changes = append(changes, changeAt(origin, verb, name))
		m.notef("%s is %sd; see %s.", name, verb, placeOf(origin))
	}
	if changes == nil {
		return noSuchServer(name, configs)
	}
	if err := m.checkEdit(verb, name, changes[0].File); err != nil {
		return err
	}
	return m.printChanges(changes)
}

// checkEdit says so if an entry in another scope undoes what the user asked for.
func (m *manager) checkEdit(verb, name, file string) error {
	c, counts, err := m.reload(file)
	if !counts {
		return err
	}
	switch other, defined := c.Definitions[name]; {
	case !defined:
	case verb == "remove":
		m.notef("Another entry of that name now applies: %s.", other.Origin)
	case other.Disabled != (verb == "disable"):
		return fmt.Errorf("but its entry at %s decides; %s that one too", other.Origin, verb)
	}
	return nil
}

func (m *manager) removeServer(ctx context.Context, c *config.Config, name string) (config.Origin, error) {
	origin, err := m.entryOf(c, name)
	if err != nil {
		return origin, err
	}
	err = c.Edit(ctx, origin.File, func(e *config.Editor) error {
		e.RemoveServer(origin.Scope, name)
		return nil
	})
	if server := c.Servers[name]; err == nil && server.MayLogIn() {
		_, err = oauth.Logout(ctx, server)
	}
	return origin, err
}

func (m *manager) enableServer(ctx context.Context, c *config.Config, name string) (config.Origin, error) {
	origin, err := m.entryOf(c, name)
	if err != nil {
		return origin, err
	}
	return origin, switchServer(ctx, c, origin, name, true)
}

// disableServer turns a server off in its entry or, if the flags name a narrower scope, only there.
func (m *manager) disableServer(ctx context.Context, c *config.Config, name string) (config.Origin, error) {
	origin, err := m.entryOf(c, name)
	if err != nil {
		narrower := *m
		if _, defined := c.Definitions[name]; !defined && m.scope == "" && !m.project {
			narrower.scope = localScope // a followed file speaks for one project
		}
		origin, err = narrower.target(c)
	}
	if err != nil {
		return origin, err
	}
	return origin, switchServer(ctx, c, origin, name, false)
}

func switchServer(ctx context.Context, c *config.Config, origin config.Origin, name string, on bool) error {
	return c.Edit(ctx, origin.File, func(e *config.Editor) error {
		e.SwitchServer(origin.Scope, name, on)
		return nil
	})
}

// entryOf returns where a server's entry stands, if that is a place which the flags mean.
func (m *manager) entryOf(c *config.Config, name string) (config.Origin, error) {
	definition, defined := c.Definitions[name]
	switch {
	case !defined:
		return config.Origin{}, fmt.Errorf("%s comes from %s; `skillgate mcp disable` switches it off", name, config.Tilde(c.Servers[name].File))
	case !m.means(c, definition.Origin):
		return config.Origin{}, fmt.Errorf("%s is defined in another scope than the flags name: %s", name, placeOf(definition.Origin))
	}
	return definition.Origin, nil
}

// serverNames returns the name of every server, also of those that are off or broken.
func serverNames(configs ...*config.Config) []string {
	var names []string
	for _, c := range configs {
		names = slices.AppendSeq(names, maps.Keys(c.Servers))
		names = slices.AppendSeq(names, maps.Keys(c.Definitions))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func noSuchServer(name string, configs []*config.Config) error {
	if names := serverNames(configs...); len(names) > 0 {
		return fmt.Errorf("no server is named %q; there are %s", name, strings.Join(names, ", "))
	}
	return fmt.Errorf("no server is named %q", name)
}

func (m *manager) completeServers(_ *cobra.Command, args []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
	c, err := hosts.Load(m.view())
	if err != nil || len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return serverNames(c), cobra.ShellCompDirectiveNoFileComp
}
