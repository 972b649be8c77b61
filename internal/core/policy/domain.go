package policy

import (
	"errors"
	"net/url"
	"strings"
	"unicode"
)

const domainPrefix = "domain:"

func checkDomainSpec(spec string) error {
	domain := domainOf(spec)
	if !strings.HasPrefix(strings.ToLower(spec), domainPrefix) || domain == "" || strings.Contains(domain, "/") {
		return errors.New("write it as WebFetch(domain:example.com)")
	}
	return nil
}

func domainOf(spec string) string {
	domain := strings.TrimPrefix(strings.ToLower(spec), domainPrefix)
	return strings.TrimSuffix(strings.TrimSpace(domain), ".")
}

// hostOf returns the host that a URL leads to, or "" if that is uncertain: an
// HTTP client maps some letters outside ASCII onto those inside it.
func hostOf(address string) string {
	u, err := url.Parse(address)
	if err != nil || strings.ContainsFunc(u.Hostname(), func(r rune) bool { return r > unicode.MaxASCII || r == '*' }) {
		return ""
	}
	return strings.TrimSuffix(strings.ToLower(u.Hostname()), ".")
}

func coversURL(spec, address string) bool {
	host := hostOf(address)
	return host != "" && match(strings.Split(domainOf(spec), "*"), host)
}

// touchesURL also takes in the domain's subdomains.
func touchesURL(spec, address string) bool {
	host := hostOf(address)
	return host == "" || match(strings.Split("*."+domainOf(spec), "*"), "."+host)
}
