package llm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/platform/loopback"
)

// retries is how often a failed request is sent again.
const retries = 3

// maxDialects bounds the ways in which one refused request is reworded.
const maxDialects = 6

// A vendor is what differs between the providers before any request is made.
type vendor struct {
	name, url      string
	keyEnv, urlEnv string
	model          string
	aliases        map[string]string
	dialect        dialect // until a model shows another
	connect        func(endpoint) api
}

// An endpoint is all that an SDK is given. Neither reads the environment, where
// it would find keys that belong to another server.
type endpoint struct {
	url, key  string
	official  bool
	maxTokens int64
	client    *http.Client
}

// A Provider is the model server that the configuration or the environment names.
type Provider struct {
	Model string // the one to use unless a skill asks for another

	api      api
	host     string
	endpoint endpoint
	aliases  []map[string]string
	keyEnv   string // where the key came from, if one is sent

	usual    dialect
	dialects map[string]dialect // by model
}

// Open chooses the provider. It makes no request.
func Open(c config.Agent) (*Provider, error) {
	v, err := chooseVendor(c)
	if err != nil {
		return nil, err
	}
	address := cmp.Or(c.BaseURL, os.Getenv(v.urlEnv), v.url)
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, fmt.Errorf("agent.baseURL (or %s) must be an http or https address, such as http://localhost:11434/v1", v.urlEnv)
	}
	p := &Provider{
		host: u.Host, keyEnv: c.APIKeyEnv, aliases: []map[string]string{c.Models, v.aliases},
		usual: v.dialect, dialects: map[string]dialect{},
	}
	// The usual key goes to the usual server, or to the one named beside it in the
	// environment. A local address declared as "anthropic" is a proxy to Anthropic,
	// but "openai" names a protocol, which Ollama and others speak.
	proxy := strings.EqualFold(c.Provider, "anthropic") && loopback.Is(u.Hostname())
	if p.keyEnv == "" && (sameOrigin(address, v.url) || sameOrigin(address, os.Getenv(v.urlEnv)) || proxy) {
		p.keyEnv = v.keyEnv
	}
	p.endpoint = endpoint{
		url: address, key: strings.TrimSpace(os.Getenv(p.keyEnv)), official: sameOrigin(address, v.url), maxTokens: int64(c.MaxTokens),
		// A redirect would carry the key elsewhere.
		client: &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }},
	}
	if p.endpoint.key == "" && (p.endpoint.official || c.APIKeyEnv != "") {
		return nil, fmt.Errorf("%s is not set: put your key for %s in it", p.keyEnv, p.host)
	}
	model, known := p.Resolve(cmp.Or(c.Model, v.model))
	if !known {
		return nil, fmt.Errorf("agent.model is %q, which %s lacks: give a model id, or map the alias in agent.models", c.Model, v.name)
	}
	p.Model = model
	p.api = v.connect(p.endpoint)
	return p, nil
}

func chooseVendor(c config.Agent) (vendor, error) {
	vendors := []vendor{anthropicVendor(), openAIVendor()}
	name := strings.ToLower(c.Provider)
	switch {
	case name != "":
	case c.BaseURL != "" && !sameOrigin(c.BaseURL, vendors[0].url):
		name = "openai"
	case strings.HasPrefix(c.Model, "gpt-"):
		name = "openai"
	case c.BaseURL != "", os.Getenv(vendors[0].keyEnv) != "":
		name = "anthropic"
	case os.Getenv(vendors[1].keyEnv) != "", os.Getenv(vendors[1].urlEnv) != "":
		name = "openai"
	case os.Getenv(vendors[0].urlEnv) != "":
		name = "anthropic"
	default:
		return vendor{}, fmt.Errorf(`no model is configured. Do one of these:
  - set ANTHROPIC_API_KEY (keys are at https://platform.claude.com)
  - set OPENAI_API_KEY (keys are at https://platform.openai.com)
  - run a model yourself with Ollama or llama.cpp, and name it in %s:
    {"agent": {"provider": "openai", "baseURL": "http://localhost:11434/v1", "model": "qwen3"}}`, config.UserFile())
	}
	i := slices.IndexFunc(vendors, func(v vendor) bool { return v.name == name })
	if i < 0 {
		return vendor{}, fmt.Errorf("agent.provider is %q: use anthropic, or openai for any OpenAI-compatible server", c.Provider)
	}
	return vendors[i], nil
}

func sameOrigin(a, b string) bool {
	x, errX := url.Parse(a)
	y, errY := url.Parse(b)
	return errX == nil && errY == nil && x.Scheme == y.Scheme && strings.EqualFold(x.Host, y.Host)
}

// Resolve returns the id of a model or alias, and false for an alias that the provider lacks.
func (p *Provider) Resolve(name string) (id string, known bool) {
	alias := strings.ToLower(name)
	for _, aliases := range p.aliases {
		if id := cmp.Or(aliases[name], aliases[alias]); id != "" {
			return id, true
		}
	}
	return name, anthropicVendor().aliases[alias] == ""
}

// KeyVariables returns the usual variables of the providers' keys.
func KeyVariables() []string {
	return []string{anthropicVendor().keyEnv, "ANTHROPIC_AUTH_TOKEN", openAIVendor().keyEnv}
}

// Environ returns the environment for a command: without a provider's key, under any name.
func (p *Provider) Environ() []string {
	environ := config.Without(os.Environ(), append(KeyVariables(), p.keyEnv))
	return slices.DeleteFunc(environ, func(variable string) bool { return p.Redact(variable) != variable })
}

// Redact takes the key out of text. A short one is a local server's stand-in,
// such as "ollama", and also an ordinary word.
func (p *Provider) Redact(text string) string {
	if len(p.endpoint.key) < 12 {
		return text
	}
	return strings.ReplaceAll(text, p.endpoint.key, "[redacted]")
}

// Stream asks for the model's next reply, and passes on its text as it arrives.
// If the server refuses the request's form, other forms are tried, and the one
// that works is kept for that model.
func (p *Provider) Stream(ctx context.Context, r Request, onText func(string)) (Reply, error) {
	current, known := p.dialects[r.Model]
	if !known {
		current = p.usual
	}
	var latest statusError
	candidates := []dialect{current}
	for i := 0; i < len(candidates) && i < maxDialects; i++ {
		reply, err := p.streamWhole(ctx, r, candidates[i], onText)
		if err == nil {
			p.dialects[r.Model] = candidates[i]
		}
		refusal, refused := errors.AsType[statusError](err)
		if !refused || errors.Is(refusal, ErrTooLong) {
			return reply, p.explain(ctx, err)
		}
		latest = refusal
		for _, other := range candidates[i].alternatives(r, refusal) {
			if !slices.ContainsFunc(candidates, other.equal) {
				candidates = append(candidates, other)
			}
		}
	}
	if fault := latest.imageFault(r); fault != nil {
		return Reply{}, fmt.Errorf("%w (%s)", fault, p.Redact(latest.Error()))
	}
	return Reply{}, p.explain(ctx, latest)
}

// streamWhole retries a reply that breaks off before anything of it was shown.
// The SDKs retry a request that fails.
func (p *Provider) streamWhole(ctx context.Context, r Request, d dialect, onText func(string)) (Reply, error) {
	r = d.fit(r)
	for attempt := 0; ; attempt++ {
		shown := false
		reply, err := p.api.stream(ctx, r, d, func(text string) {
			if text != "" {
				shown = true
				onText(text)
			}
		})
		if !errors.Is(err, errBrokenStream) || shown || attempt == retries {
			return reply, err
		}
		select {
		case <-time.After(250 * time.Millisecond << attempt):
		case <-ctx.Done():
			return reply, ctx.Err()
		}
	}
}

// Search runs the provider's own web search, in a request of its own so that
// permissions apply to it as to any tool.
func (p *Provider) Search(ctx context.Context, query string) (Reply, error) {
	reply, err := p.api.search(ctx, p.Model, "Search the web for this, and report what you find with its sources: "+query)
	return reply, p.explain(ctx, err)
}

// explain names the server, and adds the remedy where there is one.
func (p *Provider) explain(ctx context.Context, err error) error {
	if err == nil || ctx.Err() != nil {
		return ctx.Err()
	}
	remedy := ""
	if refusal, ok := errors.AsType[statusError](err); ok {
		refusal.message = p.Redact(refusal.message)
		refusal.body = p.Redact(refusal.body)
		err = refusal
		switch {
		case refusal.status == http.StatusUnauthorized && p.endpoint.key == "":
			remedy = "; no key was sent, so name the variable that holds it in agent.apiKeyEnv"
		case refusal.status == http.StatusUnauthorized:
			remedy = "; check the key in " + p.keyEnv
		case errors.Is(err, ErrUnknownModel):
			remedy = "; set agent.model to one that it has"
		case refusal.status == http.StatusNotFound:
			remedy = "; check agent.baseURL"
		}
	} else if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err
		remedy = "; check that it is up, and agent.baseURL"
	}
	return fmt.Errorf("%s: %w%s", p.host, err, remedy)
}
