package oauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/skillgate/skillgate/internal/config"
)

// A target is all that a token is asked for with.
type target struct {
	resource string // the server, by the name that its provider knows; "" is left out
	scopes   []string
	provider provider
}

// A provider is an authorisation server.
type provider struct {
	address string // under which it was looked for
	issuer  string // as it calls itself

	authorizationURL, tokenURL, registrationURL string

	scopes, grants, authMethods []string
	hasPKCE                     bool
	namesItself                 bool // in its answer to the browser
}

// A protectedResource is a server's description of itself, by RFC 9728.
type protectedResource struct {
	name              string
	providers, scopes []string
}

// discover finds out who grants the server's tokens, and what to ask them for.
func (w *web) discover(ctx context.Context, def config.Server) (target, error) {
	asked, err := w.provoke(ctx)
	if err != nil {
		return target{}, err
	}
	past := recallChallenge(def)
	chosenName, nameIsChosen := def.OAuth.Params["resource"]
	resource, passedOver := w.findResource(ctx, cmp.Or(asked.Metadata, past.Metadata), nameIsChosen)
	if errors.Is(passedOver, errOtherOrigin) {
		return target{}, passedOver
	}

	// The query may hold a key, and is no part of the server's name.
	t := target{resource: cmp.Or(resource.name, Origin(w.server)+w.server.EscapedPath()), scopes: def.OAuth.Scopes}
	if nameIsChosen {
		t.resource = chosenName
	}
	if len(t.scopes) == 0 {
		t.scopes = asked.Scopes
		if len(t.scopes) == 0 {
			t.scopes = resource.scopes
		}
		t.scopes = union(t.scopes, past.Scopes)
	}

	// Before the protocol had resource metadata, a server was its own provider.
	addresses := resource.providers
	if len(addresses) == 0 {
		addresses = []string{Origin(w.server) + pathOf(w.server)}
	}
	t.provider, err = w.findProvider(ctx, addresses, def.OAuth.Issuer)
	switch undescribed := errors.Is(err, errNoMetadata); {
	case err == nil:
	case def.OAuth.TokenURL != "" && (def.OAuth.AuthorizationURL != "" || def.OAuth.GrantType == config.ClientCredentials):
		t.provider = provider{issuer: def.OAuth.Issuer, hasPKCE: true}
	case !undescribed:
		return t, err
	case passedOver != nil:
		return t, passedOver
	case len(resource.providers) > 0 && def.OAuth.AssumePKCE:
		t.provider = conventionalProvider(strings.TrimRight(addresses[0], "/"))
	case len(resource.providers) > 0 || def.OAuth.Issuer != "":
		return t, fmt.Errorf("%w; set oauth.authorizationUrl and oauth.tokenUrl", err)
	case asked.asksForLogin() || past.asksForLogin():
		t.provider = conventionalProvider(Origin(w.server))
	default:
		return t, fmt.Errorf("it offers no login (it answers HTTP %d without one)", asked.status)
	}
	t.provider.authorizationURL = cmp.Or(def.OAuth.AuthorizationURL, t.provider.authorizationURL)
	t.provider.tokenURL = cmp.Or(def.OAuth.TokenURL, t.provider.tokenURL)
	return t, w.check(parse(t.provider.tokenURL))
}

var errOtherOrigin = errors.New("a token for that would go to another party")

// findResource returns the server's description, which is empty if it has none.
// The error tells of one that was passed over, as being of another server.
func (w *web) findResource(ctx context.Context, announced string, anyName bool) (protectedResource, error) {
	wellKnown := Origin(w.server) + "/.well-known/oauth-protected-resource"
	addresses := union([]string{wellKnown + pathOf(w.server), wellKnown + w.server.EscapedPath(), wellKnown})
	if u, err := w.server.Parse(announced); err == nil && announced != "" {
		addresses = union([]string{u.String()}, addresses)
	}
	var passedOver error
	for _, address := range addresses {
		status, document, err := w.exchange(ctx, http.MethodGet, address, nil)
		providers := texts(document.Get("authorization_servers"))
		if err != nil || status != http.StatusOK || len(providers) == 0 {
			continue
		}
		found := protectedResource{providers: providers, scopes: texts(document.Get("scopes_supported"))}
		names := texts(document.Get("resource"))
		if i := slices.IndexFunc(names, func(name string) bool { return covers(parse(name), w.server) }); i >= 0 {
			found.name = names[i]
			return found, nil
		}
		if anyName || len(names) == 0 {
			return found, nil
		}
		name, _, _ := strings.Cut(names[0], "?")
		const remedy = "if that is this server, set oauth.params.resource to it"
		if Origin(parse(name)) != Origin(w.server) {
			return protectedResource{}, fmt.Errorf("its metadata is of %q, and %w; %s", name, errOtherOrigin, remedy)
		}
		passedOver = fmt.Errorf("its metadata is of %q, not of its url; %s", name, remedy)
	}
	return protectedResource{}, passedOver
}

// covers reports whether a resource's name is the server's address, or one above it.
func covers(resource, server *url.URL) bool {
	return Origin(resource) == Origin(server) && strings.HasPrefix(pathOf(server)+"/", pathOf(resource)+"/")
}

var errNoMetadata = errors.New("its provider publishes no metadata")

// findProvider returns the first of these providers that describes itself or,
// if the user has chosen an issuer, that one.
func (w *web) findProvider(ctx context.Context, addresses []string, chosen string) (provider, error) {
	if chosen != "" {
		addresses = union(addresses, []string{chosen})
	}
	var failure error
	for _, address := range addresses {
		p, err := w.describeProvider(ctx, address)
		switch {
		case errors.Is(err, errNoMetadata):
		case err != nil:
			failure = cmp.Or(failure, err)
		case chosen != "" && strings.TrimRight(p.issuer, "/") == strings.TrimRight(chosen, "/"):
			return p, nil
		case chosen != "" && address != chosen:
		case sameOperator(parse(address), parse(p.issuer)):
			return p, nil
		default:
			failure = fmt.Errorf("the provider at %s names another issuer, %q; if you trust it, set oauth.issuer to that", Origin(parse(address)), p.issuer)
		}
	}
	return provider{}, cmp.Or(failure, errNoMetadata)
}

// sameOperator reports whether metadata from address may speak for an issuer.
// RFC 8414 wants them identical, but Entra and Atlassian name another path, and
// Slack and Atlassian a parent domain or a subdomain.
func sameOperator(address, issuer *url.URL) bool {
	a, b := strings.ToLower(address.Host), strings.ToLower(issuer.Host)
	nested := strings.HasSuffix(a, "."+b) || strings.HasSuffix(b, "."+a)
	return Origin(address) == Origin(issuer) || nested && address.Scheme == "https" && issuer.Scheme == "https"
}

func (w *web) describeProvider(ctx context.Context, address string) (provider, error) {
	const plain, openID = "/.well-known/oauth-authorization-server", "/.well-known/openid-configuration"
	root, path := Origin(parse(address)), pathOf(parse(address))
	failure := errNoMetadata
	for _, candidate := range union([]string{root + plain + path, root + openID + path, root + path + openID, root + path + plain, root + plain, root + openID}) {
		status, document, err := w.exchange(ctx, http.MethodGet, candidate, nil)
		switch {
		case err != nil:
			return provider{}, fmt.Errorf("cannot reach its provider: %w", err)
		case status >= http.StatusInternalServerError:
			failure = fmt.Errorf("its provider answers HTTP %d", status)
		case status == http.StatusOK && document.Get("token_endpoint").Exists():
			return readProvider(address, document), nil
		}
	}
	return provider{}, failure
}

func readProvider(address string, document gjson.Result) provider {
	return provider{
		address:          address,
		issuer:           cmp.Or(document.Get("issuer").Str, address),
		authorizationURL: document.Get("authorization_endpoint").Str,
		tokenURL:         document.Get("token_endpoint").Str,
		registrationURL:  document.Get("registration_endpoint").Str,
		scopes:           texts(document.Get("scopes_supported")),
		grants:           texts(document.Get("grant_types_supported")),
		authMethods:      texts(document.Get("token_endpoint_auth_methods_supported")),
		hasPKCE:          slices.Contains(texts(document.Get("code_challenge_methods_supported")), "S256"),
		namesItself:      document.Get("authorization_response_iss_parameter_supported").Bool(),
	}
}

// conventionalProvider has the endpoints of the protocol's revision 2025-03-26.
func conventionalProvider(address string) provider {
	return provider{issuer: address, authorizationURL: address + "/authorize", tokenURL: address + "/token", registrationURL: address + "/register", hasPKCE: true}
}

// checkAnswer refuses what the browser brought from another provider, by RFC 9207.
func (p provider) checkAnswer(answer url.Values) error {
	named := answer.Get("iss")
	// Entra's endpoint for all tenants stands for each of theirs.
	before, after, isPattern := strings.Cut(p.issuer, "{tenantid}")
	switch {
	case named == "" && p.namesItself && !answer.Has("error"):
		return errors.New("the provider's answer does not name its issuer, as its metadata promises")
	case named == "", p.issuer == "", named == p.issuer, named == p.address:
		return nil
	case isPattern && strings.HasPrefix(named, before) && strings.HasSuffix(named, after):
		return nil
	}
	return fmt.Errorf("the answer comes from the issuer %q, not from %q", named, p.issuer)
}
