package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/core/gateway"
	"github.com/skillgate/skillgate/internal/core/live"
	"github.com/skillgate/skillgate/internal/format/plain"
)

// The states of a listed server.
const (
	serverOn       = "on"
	serverUnlisted = "not listed yet"
	serverFailing  = "failing"
	serverOff      = "off"
	serverWithheld = "not allowed"
)

type listedServer struct {
	Name    string `json:"name"`
	Enabled bool   `json:"enabled"`
	State   string `json:"state"`
	Error   string `json:"error,omitempty"`
	Tools   int    `json:"tools"`
	Target  string `json:"target"`
	Scope   string `json:"scope"`
	File    string `json:"file"`
	Line    int    `json:"line,omitempty"`
}

func mcpListCommand(m *manager) *cobra.Command {
	return &cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List the servers, also those that are off",
		Long:    "List the servers, also those that are off. Only a new one is started;\n`skillgate status --check` starts them all.",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			servers, err := m.listServers(cmd.Context())
			if err != nil {
				return err
			}
			if m.json {
				return m.printJSON(map[string]any{"servers": orEmpty(servers)})
			}
			m.printServers(servers)
			return nil
		},
	}
}

func (m *manager) listServers(ctx context.Context) ([]listedServer, error) {
	var servers []listedServer
	for i, view := range m.views() {
		err := m.inspect(ctx, view, live.Settled, func(_ *gateway.Gateway, s *live.Snapshot) error {
			for _, name := range serverNames(s.Config) {
				server := describeServer(s, name)
				sameEntry := func(other listedServer) bool {
					return other.Name == name && other.Scope == server.Scope && other.File == server.File
				}
				if i == 0 || !slices.ContainsFunc(servers, sameEntry) {
					servers = append(servers, server)
				}
			}
			if i == 0 {
				m.noteUntrusted(s.Config)
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(servers, func(a, b listedServer) int { return strings.Compare(a.Name, b.Name) })
	return servers, nil
}

func describeServer(s *live.Snapshot, name string) listedServer {
	definition, defined := s.Config.Definitions[name]
	scope := scopeLabel(definition.Origin)
	if !defined {
		definition.File = s.Config.Servers[name].File
		definition.Target = "as " + config.Tilde(definition.File) + " defines it"
		scope = "followed"
	}
	server := listedServer{
		Name: name, Enabled: !definition.Disabled, Tools: s.Server(name).Tools,
		Target: definition.Target, Scope: scope, File: definition.File, Line: definition.Line,
	}
	switch running := s.Pool.Get(name); {
	case definition.Disabled:
		server.State = serverOff
	case definition.Err != nil:
		server.State, server.Error = serverFailing, definition.Err.Error()
	case running == nil:
		server.State = serverWithheld
	case running.Health().Error != "":
		server.State, server.Error = serverFailing, running.Health().Error
	case s.Server(name).Listed:
		server.State = serverOn
	default:
		server.State = serverUnlisted
	}
	return server
}

func (m *manager) printServers(servers []listedServer) {
	if len(servers) == 0 {
		m.notef("There are no servers. Add one with `skillgate mcp add`, or take in an agent's with `skillgate setup`.")
	}
	colors := paletteFor(m.stdout)
	var rows [][]string
	for _, server := range servers {
		state, detail := colors.dim(server.State), server.Target
		switch server.State {
		case serverOn:
			state = colors.good(plain.Count(server.Tools, "tool"))
		case serverFailing:
			state, detail = colors.bad(server.State), server.Error
		}
		rows = append(rows, []string{colors.bold(cell(server.Name)), state, server.Scope, colors.dim(cell(detail))})
	}
	m.printTable("", rows)
}

func (m *manager) noteUntrusted(c *config.Config) {
	if m.configFile == "" && c.Trust.File != "" && !c.Trust.Counts {
		m.notef("%s does not count until you have reviewed it with `skillgate trust`.", config.Tilde(c.Trust.File))
	}
}
