package config

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/testenv"
)

func TestSnippetsInTheirUsualShapes(t *testing.T) {
	const local = `{"command": "npx", "args": ["-y", "it"], "env": {"KEY": "${API_KEY}"}}`
	const remote = `{"url": "https://example.com/mcp", "headers": {"Authorization": "Bearer ${API_KEY}"}}`
	for snippet, want := range map[string]string{
		`{"mcpServers": {"it": ` + local + `}}`:                                      local,
		"\ufeff```json\r\n{\r\n  // comment\r\n  \"it\": " + local + ",\r\n}\r\n```": local,
		`"mcpServers": {"it": ` + local + `},`:                                       local,
		`{"name": "it", "alwaysAllow": [], ` + local[1:]:                             local,
		`{"mcp": {"inputs": [{"id": "api-key"}], "servers": {"it": ` + strings.Replace(local, "API_KEY", "input:api-key", 1) + `}}}`: local,
		`{"mcp": {"it": {"command": ["npx", "-y", "it"], "environment": {"KEY": "{env:API_KEY}"}}}}`:                                 local,
		"[mcp_servers.it]\ncommand = 'npx'\nargs = ['-y', 'it']\nenv = { KEY = '${API_KEY}' }":                                       local,
		`{"mcpServers": {"it": ` + strings.Replace(remote, `"url"`, `"serverUrl"`, 1) + `}}`:                                         remote,
		"[mcp_servers.it]\nurl = 'https://example.com/mcp'\nbearer_token_env_var = 'API_KEY'":                                        remote,
	} {
		got, err := ReadSnippet([]byte(snippet))
		if err != nil || len(got) != 1 || got[0].Name != "it" || !wire.Equal(got[0].Entry.JSON(), json.RawMessage(want)) {
			t.Errorf("%s\ngave %s, %v", snippet, got, err)
		}
	}
}

func FuzzReadSnippet(f *testing.F) {
	f.Add(`"a": {"command": ["x"], "env": {"K": "${input:k}"}},`)
	f.Add("```toml\n[a]\nurl = 'x'\n```")
	f.Fuzz(func(t *testing.T, snippet string) {
		servers, _ := ReadSnippet([]byte(snippet))
		for _, server := range servers {
			hidden := hider{server.Name, map[string]string{}}.entry(server.Entry.JSON())
			if !json.Valid(hidden) {
				t.Errorf("the entry is %s", hidden)
			}
		}
	})
}

func TestWhatASharedFileMayHold(t *testing.T) {
	for variable, stays := range map[string]bool{
		"LEVEL=debug": true, "AWS_REGION=us-east-1": true, "MODEL=gpt-4o-mini": true, "TOKEN_LIMIT=4000": true, "USE_AUTH=true": true,
		"KEY_FILE=./key.pem": true, "BASE=https://example.com/v1": true, "API_KEY=${MINE}": true,
		"PASSWORD=1234": false, "API_KEY_PROD=sesame": false, "DB=hunter2": false, "LOGIN=open!sesame": false, "DB=pg://me:sesame@db/x": false,
	} {
		name, value, _ := strings.Cut(variable, "=")
		entry := wire.Encode(map[string]any{"env": map[string]string{name: value}})
		if hidden := (hider{"s", map[string]string{}}).entry(entry); wire.Equal(hidden, entry) != stays {
			t.Errorf("%s became %s", variable, hidden)
		}
	}
}

func TestHiddenSecretsComeBackAsTheyWere(t *testing.T) {
	c := load(t, Options{Dir: project(t, "")})
	testenv.Property(t, func(rt *rapid.T) {
		draw := func(name string) string { return "Z" + rapid.StringMatching(`[a-c0-9 "}:=!-]{1,12}`).Draw(rt, name) }
		args := []string{"--token", draw("token"), "--password=" + draw("password"), "pg://me:Zpw@db/x"}
		env := map[string]string{"API_KEY": draw("key"), "S_SECRET": draw("clash"), "LEVEL": "debug"}
		h := hider{"s", map[string]string{}}
		hidden := h.entry(wire.Encode(map[string]any{"command": "x", "args": args, "env": env}))
		if strings.Contains(string(hidden), "Z") {
			rt.Fatalf("a secret is left in %s", hidden)
		}

		c.secrets = storedSecrets{secretsKey("file", nil, "s"): h.variables}
		must(0, c.merge("file", []byte(`{"mcpServers": {"s": `+string(hidden)+`}}`), place{}))
		if got := c.Servers["s"]; !slices.Equal(got.Args, args) || !maps.Equal(got.Env, env) {
			rt.Fatalf("%s gave %q and %q", hidden, got.Args, got.Env)
		}
	})
}
