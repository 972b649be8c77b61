package llm

import (
	"testing"

	"github.com/skillgate/skillgate/internal/config"
)

func TestWhichServerGetsWhichKey(t *testing.T) {
	t.Setenv("ANTHROPIC_API_KEY", "anthropic's")
	t.Setenv("ANTHROPIC_BASE_URL", "")
	t.Setenv("OPENAI_API_KEY", "openai's")
	t.Setenv("OPENAI_BASE_URL", "https://proxy.example/v1")
	t.Setenv("OWN_KEY", "its own")
	for _, c := range []struct{ provider, baseURL, keyEnv, want string }{
		{"", "", "", "anthropic's"},
		{"openai", "", "", "openai's"},
		{"openai", "https://api.openai.com/v1", "", "openai's"},
		{"openai", "http://localhost:11434/v1", "", ""},
		{"anthropic", "http://[::1]:4000", "", "anthropic's"},
		{"", "http://localhost:11434/v1", "", ""},
		{"openai", "https://other.example/v1", "", ""},
		{"openai", "http://api.openai.com/v1", "", ""},
		{"anthropic", "https://proxy.example/v1", "", ""},
		{"anthropic", "http://localhost.example", "", ""},
		{"openai", "https://other.example/v1", "OWN_KEY", "its own"},
	} {
		p, err := Open(config.Agent{Provider: c.provider, BaseURL: c.baseURL, APIKeyEnv: c.keyEnv})
		if err != nil {
			t.Fatal(err)
		}
		if p.endpoint.key != c.want {
			t.Errorf("%+v: the key is %q", c, p.endpoint.key)
		}
	}
}
