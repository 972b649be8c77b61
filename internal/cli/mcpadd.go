package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/format/plain"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/hosts"
	"github.com/skillgate/skillgate/internal/platform/version"
	"github.com/skillgate/skillgate/internal/servers/oauth"
	"github.com/skillgate/skillgate/internal/servers/pool"
	"github.com/skillgate/skillgate/internal/servers/upstream"
)

// An adder is the command `mcp add`.
type adder struct {
	*manager
	entryFlags
	force, noCheck bool
}

func mcpAddCommand(m *manager) *cobra.Command {
	add := &adder{manager: m}
	cmd := &cobra.Command{
		Use:     "add NAME (URL | -- COMMAND [ARGUMENT...] | SNIPPET)",
		Aliases: []string{"add-json"},
		Short:   "Add a server, and try it",
		Long: "Add a server, start it once, and say what it offers.\n\n" +
			"SNIPPET is the JSON from the server's README, or - to read it from standard input.\n" +
			"It needs no NAME if it has one. Write ${NAME} for a variable. No secret is written\n" +
			"to a file in a repository: a variable takes its place, and the value stays with you.",
		Example: `  skillgate mcp add memory -- npx -y @modelcontextprotocol/server-memory
  skillgate mcp add db --env DB_PASSWORD=hunter2 --project -- uvx db-server
  skillgate mcp add wiki https://example.com/mcp -H 'X-Api-Key: ${WIKI_KEY}'
  skillgate mcp add '{"mcpServers": {"time": {"command": "uvx", "args": ["mcp-server-time"]}}}'
  skillgate mcp add - < snippet.json`,
		RunE: func(cmd *cobra.Command, args []string) error {
			servers, err := add.parse(args, cmd.ArgsLenAtDash())
			if err != nil {
				return err
			}
			return add.run(cmd.Context(), servers)
		},
	}
	add.register(cmd)
	cmd.Flags().BoolVar(&add.force, "force", false, "replace a server of the same name")
	cmd.Flags().BoolVar(&add.noCheck, "no-check", false, "do not start the server")
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		if strings.HasPrefix(err.Error(), "unknown") {
			// The rest of the message may quote a secret.
			flag, _, _ := strings.Cut(err.Error(), " in ")
			return fmt.Errorf("%s; if it is the server's, put -- before its command", flag)
		}
		return err
	})
	return cmd
}

// An addedServer is what --json prints of one.
type addedServer struct {
	change
	Tools      []string `json:"tools"`
	NeedsLogin bool     `json:"needs_login,omitempty"`
	Error      string   `json:"error,omitempty"`
}

func (add *adder) run(ctx context.Context, servers []config.Pasted) error {
	target, err := add.save(ctx, servers)
	if err != nil {
		return err
	}
	c, counts, err := add.reload(target.File)
	if err != nil {
		return err
	}
	if counts {
		if err := add.noteRivals(servers, target); err != nil {
			return err
		}
	}
	var added []addedServer
	var outcome error
	for _, server := range servers {
		report := addedServer{change: changeAt(target, "add", server.Name), Tools: []string{}}
		if counts && !add.noCheck {
			if err := add.try(ctx, c, target, &report); err != nil {
				report.Error = err.Error()
				add.notef("skillgate: %s does not work yet: %s\nMend it by adding it again with --force, or take it out with `skillgate mcp remove %[1]s`.",
					server.Name, strings.TrimPrefix(report.Error, fmt.Sprintf("server %q: ", server.Name)))
				outcome = errReported
			}
		}
		added = append(added, report)
	}
	if add.json {
		return errors.Join(add.printJSON(map[string]any{"changes": added}), outcome)
	}
	return outcome
}

// save writes all of the servers, or none.
func (add *adder) save(ctx context.Context, servers []config.Pasted) (config.Origin, error) {
	c, err := hosts.Load(add.view())
	if err != nil {
		return config.Origin{}, err
	}
	target, err := add.target(c)
	if err != nil {
		return target, err
	}
	var notes []string
	err = c.Edit(ctx, target.File, func(e *config.Editor) error {
		for _, server := range servers {
			before := e.Server(target.Scope, server.Name)
			variables := e.SetPrivateServer(target.Scope, server.Name, add.anchorFiles(server.Entry, c.Dir, target.File))
			if before != nil && !add.force && !wire.Equal(before, e.Server(target.Scope, server.Name)) {
				return fmt.Errorf("%s already has a server named %q; --force replaces it", placeOf(target), server.Name)
			}
			notes = append(notes, additionNotes(server, target, variables)...)
		}
		return nil
	})
	if err == nil {
		add.notef("%s", strings.Join(notes, "\n"))
	}
	return target, err
}

func additionNotes(server config.Pasted, target config.Origin, variables []string) []string {
	notes := []string{fmt.Sprintf("%s is added to %s.", server.Name, placeOf(target))}
	if len(server.Dropped) > 0 {
		notes = append(notes, fmt.Sprintf("Left out, as Skillgate has no use for them: %s.", strings.Join(server.Dropped, ", ")))
	}
	if len(variables) > 0 {
		notes = append(notes, fmt.Sprintf("That file may be shared, so its secrets went to %s.\nAnyone else sets %s.",
			config.Tilde(config.SecretsFile()), strings.Join(variables, ", ")))
	}
	return notes
}

// noteRivals says where a narrower scope has another server of the same name.
func (add *adder) noteRivals(servers []config.Pasted, target config.Origin) error {
	configs, err := add.configs()
	for _, c := range configs {
		for _, server := range servers {
			if rival := c.Definitions[server.Name]; !samePlace(rival.Origin, target) {
				add.notef("But another %s takes its place: the one in %s.", server.Name, placeOf(rival.Origin))
			}
		}
	}
	return err
}

func samePlace(a, b config.Origin) bool { return strings.EqualFold(placeOf(a), placeOf(b)) }

// try starts a server that was just added, and says what it offers.
func (add *adder) try(ctx context.Context, c *config.Config, target config.Origin, report *addedServer) error {
	name := report.Name
	definition := c.Definitions[name]
	server, isOn := c.Servers[name]
	switch {
	case !samePlace(definition.Origin, target):
		return nil // noteRivals has said so
	case definition.Err != nil:
		return definition.Err
	case !isOn:
		add.notef("It is switched off, so it was not tried.")
		return nil
	}

	listing, err := add.list(ctx, server)
	if errors.Is(err, oauth.ErrLogin) {
		if add.confirm(false, name+" wants you to sign in. Open the browser?") != nil {
			report.NeedsLogin = true
			add.notef("Sign in with `skillgate login %s`.", name)
			return nil
		}
		if err := add.signIn(ctx, server); err != nil {
			return err
		}
		listing, err = add.list(ctx, server)
	}
	if err != nil {
		return err
	}
	pool.Cache(server, listing)
	for _, tool := range listing.Tools {
		report.Tools = append(report.Tools, wire.View(tool).Get("name").Str)
	}
	if !add.json {
		add.printf("%s offers %s\n", cell(name), cell(offerOf(listing, report.Tools)))
	}
	return nil
}

func (add *adder) list(ctx context.Context, definition config.Server) (upstream.Listing, error) {
	ctx, stop := untilSignal(ctx)
	defer stop()
	server := upstream.New(definition.Entry.Name, definition, upstream.Options{Version: version.String()})
	defer server.Close()
	defer add.spin(func() string { return "Starting " + definition.Entry.Name })()
	return server.List(ctx)
}

func offerOf(listing upstream.Listing, tools []string) string {
	const named = 3
	parts := []string{plain.Count(len(tools), "tool")}
	if len(tools) > 0 {
		parts[0] += " (" + plain.Few(tools, named) + ")"
	}
	mention := func(count int, noun string) {
		if count > 0 {
			parts = append(parts, plain.Count(count, noun))
		}
	}
	mention(len(listing.Skills), "skill")
	mention(len(listing.Prompts), "prompt")
	mention(len(listing.Resources)+len(listing.Templates), "resource")
	return strings.Join(parts, ", ") + "."
}
