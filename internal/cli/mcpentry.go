package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/format/plain"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/platform/paths"
)

const maxSnippetSize = 1 << 20

// entryFlags are those that go into a server's entry. They are spelt as the
// hosts' own commands spell them, so that a README's line works here too.
type entryFlags struct {
	env, headers                     []string
	url, transport, description      string
	bearerVariable                   string
	clientID, clientSecret, resource string
	askSecret                        bool
	callbackPort                     int
}

func (f *entryFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVarP(&f.env, "env", "e", nil, "set a variable, as `KEY=VALUE` (repeatable)")
	flags.StringArrayVarP(&f.headers, "header", "H", nil, "send a header, as `'Name: value'` (repeatable)")
	flags.StringVarP(&f.transport, "transport", "t", "", "stdio, http or sse; the `type` is rarely needed")
	flags.StringVar(&f.url, "url", "", "the server's `address`, in place of URL")
	flags.StringVar(&f.description, "description", "", "a few `words` on what the server is for")
	flags.StringVar(&f.bearerVariable, "bearer-token-env-var", "", "send the token in this `variable`")
	flags.StringVar(&f.clientID, "client-id", "", "the OAuth client's `id`, if you registered one")
	flags.BoolVar(&f.askSecret, "client-secret", false, "ask for its secret, or read $MCP_CLIENT_SECRET")
	flags.IntVar(&f.callbackPort, "callback-port", 0, "the `port` of its redirect address")
	flags.StringVar(&f.resource, "oauth-resource", "", "the `resource` to ask for at login")

	flags.StringVar(&f.clientID, "oauth-client-id", "", "")
	flags.StringVar(&f.clientSecret, "oauth-client-secret", "", "")
	flags.Lookup("oauth-client-id").Hidden = true
	flags.Lookup("oauth-client-secret").Hidden = true
}

// parse returns the servers that the arguments define. Dash is how many of them came before "--", or -1.
func (add *adder) parse(args []string, dash int) ([]config.Pasted, error) {
	servers, err := add.parseArguments(args, dash)
	if err == nil && add.askSecret {
		add.clientSecret, err = add.readClientSecret()
	}
	if err != nil {
		return nil, err
	}
	for i := range servers {
		server := &servers[i]
		if err := add.applyFlags(server); err != nil {
			return nil, err
		}
		if strings.TrimSpace(server.Name) == "" || strings.Contains(server.Name, "://") {
			return nil, usagef("give the server a NAME first")
		}
		if startsGateway(server.Entry) {
			return nil, usagef("server %q is the gateway itself, which would start itself without end", server.Name)
		}
		// A variable may be set only where the gateway runs.
		if _, err := config.ParseServer(server.Entry.JSON(), "."); err != nil && !errors.Is(err, config.ErrUnset) {
			return nil, usagef("server %q: %w", server.Name, err)
		}
	}
	return servers, nil
}

// startsGateway reports whether an entry runs "skillgate serve" on this same
// configuration, as the entry that setup puts into a host's file does.
func startsGateway(entry wire.Object) bool {
	program := strings.TrimSuffix(filepath.Base(wire.Text(entry.Get("command"))), ".exe")
	args := string(entry.Get("args"))
	return program == "skillgate" && strings.Contains(args, `"serve"`) && !strings.Contains(args, `"--config`)
}

func (add *adder) parseArguments(args []string, dash int) ([]config.Pasted, error) {
	words, command := args, []string(nil)
	if dash >= 0 {
		words, command = args[:dash], args[dash:]
	}
	if dash >= 0 && len(add.env) > 0 {
		// One --env may be followed by several variables.
		words = slices.DeleteFunc(slices.Clone(words), func(word string) bool {
			if strings.Contains(word, "=") {
				add.env = append(add.env, word)
			}
			return strings.Contains(word, "=")
		})
	}
	if dash < 0 && len(words) > 0 && len(words) <= 2 && isSnippet(words[len(words)-1]) {
		return add.parseSnippet(words[:len(words)-1], words[len(words)-1])
	}

	args = slices.Concat(words, command)
	if add.url != "" {
		args = append(args, add.url)
	}
	if len(args) < 2 || len(words) == 0 {
		return nil, usagef("give a NAME, and then a URL, a command after --, or a JSON snippet")
	}
	server := config.Pasted{Name: args[0]}
	isRemote := strings.Contains(args[1], "://") || add.url != "" || add.transport != "" && add.transport != config.Stdio
	switch {
	case isRemote && len(args) > 2:
		return nil, usagef("a server with a URL takes no command; repeat --header for each header")
	case isRemote:
		server.Entry.Set("url", wire.Encode(args[1]))
	default:
		server.Entry.Set("command", wire.Encode(args[1]))
		if len(args) > 2 {
			server.Entry.Set("args", wire.Encode(args[2:]))
		}
	}
	return []config.Pasted{server}, nil
}

func isSnippet(word string) bool {
	return word == "-" || strings.ContainsAny(word, "\n\"") || strings.HasPrefix(word, "{")
}

func (add *adder) parseSnippet(names []string, snippet string) ([]config.Pasted, error) {
	text := []byte(snippet)
	if snippet == "-" {
		if isTerminal(add.stdin) {
			add.notef("Paste the snippet, and end with Ctrl-D on a line of its own.")
		}
		var err error
		if text, err = io.ReadAll(io.LimitReader(add.stdin, maxSnippetSize+1)); err != nil {
			return nil, err
		}
	}
	if len(text) > maxSnippetSize {
		return nil, usagef("a snippet may have at most %d MiB", maxSnippetSize>>20)
	}
	servers, err := config.ReadSnippet(text)
	switch {
	case err != nil:
		return nil, usageError{err}
	case len(names) == 0:
		return servers, nil
	case len(servers) == 1:
		servers[0].Name = names[0]
		return servers, nil
	}
	if i := slices.IndexFunc(servers, func(s config.Pasted) bool { return s.Name == names[0] }); i >= 0 {
		return servers[i : i+1], nil
	}
	return nil, usagef("the snippet has %s, and none is named %q", plain.Count(len(servers), "server"), names[0])
}

func (add *adder) readClientSecret() (string, error) {
	if secret := os.Getenv("MCP_CLIENT_SECRET"); secret != "" {
		return secret, nil
	}
	terminal, ok := add.stdin.(*os.File)
	if !ok || !isTerminal(terminal) {
		return "", usagef("there is no terminal to ask for the client's secret on: set MCP_CLIENT_SECRET")
	}
	fmt.Fprint(add.stderr, "The client's secret: ")
	defer add.say("")
	secret, err := term.ReadPassword(int(terminal.Fd()))
	return string(secret), err
}

// applyFlags puts the flags into an entry, over what a snippet gave. Its errors quote no value.
func (f *entryFlags) applyFlags(server *config.Pasted) error {
	isRemote := server.Entry.Get("url") != nil
	if isRemote && len(f.env) > 0 {
		return usagef("--env is for a command; a server with a URL takes --header")
	}
	if !isRemote && (len(f.headers) > 0 || f.bearerVariable != "" || f.clientID != "") {
		return usagef("headers and logins are for a server with a URL; a command takes --env")
	}
	for _, variable := range f.env {
		name, value, ok := strings.Cut(variable, "=")
		if !ok || name == "" {
			return usagef("write --env as KEY=VALUE")
		}
		server.SetIn("env", name, value)
	}
	for _, header := range f.headers {
		at := strings.IndexAny(header, ":=")
		if at <= 0 {
			return usagef("write --header as 'Name: value'")
		}
		server.SetIn("headers", strings.TrimSpace(header[:at]), strings.TrimSpace(header[at+1:]))
	}

	if f.transport != "" {
		server.Entry.Set("type", wire.Encode(f.transport))
	}
	if f.description != "" {
		server.Entry.Set("description", wire.Encode(f.description))
	}
	if f.bearerVariable != "" {
		server.SetIn("headers", "Authorization", "Bearer ${"+f.bearerVariable+"}")
	}
	if f.clientID != "" {
		server.SetIn("oauth", "clientId", f.clientID)
	}
	if f.clientSecret != "" {
		server.SetIn("oauth", "clientSecret", f.clientSecret)
	}
	if f.callbackPort != 0 {
		server.SetIn("oauth", "callbackPort", f.callbackPort)
	}
	if f.resource != "" {
		server.SetIn("oauth", "params", map[string]string{"resource": f.resource})
	}
	return nil
}

// anchorFiles returns the entry with the files that it names from the working
// folder spelt so that they are found from any other.
func (add *adder) anchorFiles(entry wire.Object, dir, configFile string) json.RawMessage {
	anchor := func(word json.RawMessage) json.RawMessage {
		name := wire.Text(word)
		path := filepath.Join(dir, name)
		info, err := os.Stat(path)
		if err != nil || !info.Mode().IsRegular() || filepath.IsAbs(name) || !strings.ContainsAny(name, `./\`) {
			return word
		}
		if rel, ok := paths.Under(filepath.Dir(configFile), path); ok && add.inProjectFile() {
			path = "${projectDir}/" + rel
		}
		return wire.Encode(path)
	}
	if entry.Get("command") == nil || entry.Get("cwd") != nil {
		return entry.JSON()
	}
	entry.Set("command", anchor(entry.Get("command")))
	if args := wire.ParseArray(entry.Get("args")); args != nil {
		for i := range args {
			args[i] = anchor(args[i])
		}
		entry.Set("args", wire.Encode(args))
	}
	return entry.JSON()
}
