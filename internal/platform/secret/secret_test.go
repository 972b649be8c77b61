package secret

import (
	"slices"
	"strings"
	"testing"
)

func TestSecretsInArguments(t *testing.T) {
	const password, key = "open-sesame", "9f86d081884c7d659a2feaa0"
	for _, args := range [][]string{
		{"--api-key", password},
		{"--accessToken=" + password},
		{"--auth", password},
		{"run", "-e", "GITHUB_PAT=" + password},
		{"--env=DB_PASSWORD=" + password},
		{"--header", "Authorization: Bearer " + password},
		{"-H", "X-Api-Key:" + password},
		{"--config", `{"service":{"apiKey":"` + password + `"}}`},
		{"postgres://app:" + password + "@db/main"},
		{"--url=redis://:" + password + "@cache:6379"},
		{"mysql://app:open%2Dsesame@db/main"},
		{"app:" + password + "@tcp(db:3306)/main"},
		{"Server=db;User Id=app;Password=" + password + ";"},
		{"-c", "TOKEN=" + password + " exec server"},
		{"-c", "server --token '" + password + "'"},
		{"https://example.com/mcp?apiKey=" + password},
		{"https://example.com/s/" + key + "/mcp"},
		{"https://" + key + "@example.com/1"},
		{key},
		{"-k", key},
		{"--workspace=" + key},
	} {
		if found := InArgs(args); !slices.Contains(found, password) && !slices.Contains(found, key) {
			t.Errorf("in %q: found %q", args, found)
		}
	}
}

func TestOrdinaryArgumentsHoldNoSecret(t *testing.T) {
	for _, line := range []string{
		"-y @modelcontextprotocol/server-filesystem@2026.8.31 /home/a1b2c3d4e5f6 ./docs",
		"run -i --rm -e GITHUB_TOKEN ghcr.io/github/github-mcp-server:v1.2.3",
		"--from git+https://example.com/team/k8s-mcp-server@main --transport=stdio",
		"--token-file ./token.txt --max-tokens 4000 --no-auth --verbose",
		"mcp-remote http://localhost:8080/@team/mcp?read_only=true&features=database",
		"awslabs.s3-tables-mcp-server@latest npm:some-server@1.0.0 --python python3.12",
	} {
		if found := InArgs(strings.Fields(line)); found != nil {
			t.Errorf("in %s: found %q", line, found)
		}
	}
}

func FuzzInArgs(f *testing.F) {
	f.Add("--key", `a=b;{"token":["x y"]} s://u:p@h/p?q=%zz`)
	f.Fuzz(func(t *testing.T, flag, value string) {
		InArgs([]string{flag, value})
		if !strings.HasPrefix(value, "--") && !slices.Contains(InArgs([]string{flag, "--password", value}), value) {
			t.Errorf("%q was missed", value)
		}
	})
}
