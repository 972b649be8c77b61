package tools

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
	"golang.org/x/net/html/charset"

	"github.com/skillgate/skillgate"
)

const (
	webTimeout   = time.Minute
	maxRedirects = 10
	maxHits      = 10
)

func fetchTool() Tool {
	return Tool{
		Name: "WebFetch", Description: "Get a web page as Markdown.", ReadOnly: true,
		params: []param{{"url", "string", "An http or https address", true}},
		run: func(ctx context.Context, c call) (string, error) {
			return fetch(ctx, c, func(to netip.AddrPort) bool { return c.box.AllowPrivate || isPublic(to.Addr()) })
		},
	}
}

func searchTool() Tool {
	return Tool{
		Name: "WebSearch", Description: "Search the web.", ReadOnly: true,
		params: []param{{"query", "string", "What to search for", true}},
		run: func(ctx context.Context, c call) (string, error) {
			if err := c.authorize(ctx, skillgate.Use{}); err != nil {
				return "", err
			}
			return c.box.Search(ctx, c.Query)
		},
	}
}

// fetch follows redirects itself, so that each new host is authorized.
func fetch(ctx context.Context, c call, reachable func(netip.AddrPort) bool) (string, error) {
	client := guardedClient(reachable)
	address, err := url.Parse(c.URL)
	if err != nil {
		return "", err
	}
	authorized := ""
	for range maxRedirects + 1 {
		if address.Scheme != "http" && address.Scheme != "https" || address.Host == "" {
			return "", fmt.Errorf("%s is not an http or https address", address)
		}
		if address.Host != authorized {
			if err := c.authorize(ctx, skillgate.Use{URL: address.String()}); err != nil {
				return "", err
			}
		}
		response, err := get(ctx, client, address.String())
		if err != nil {
			return "", err
		}
		next, err := response.Location()
		if response.StatusCode/100 != 3 || err != nil {
			return response.text()
		}
		authorized = address.Host
		address = next
	}
	return "", fmt.Errorf("more than %d redirects", maxRedirects)
}

// guardedClient checks each address as it is dialled, after any name lookup.
// It uses no proxy, which would do the dialling out of its sight.
func guardedClient(reachable func(netip.AddrPort) bool) *http.Client {
	dialer := net.Dialer{Control: func(_, address string, _ syscall.RawConn) error {
		if to, err := netip.ParseAddrPort(address); err != nil || !reachable(to) {
			return errors.New("this address is private; the user can allow such addresses with agent.allowPrivate")
		}
		return nil
	}}
	return &http.Client{
		Transport:     &http.Transport{DialContext: dialer.DialContext, DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// isPublic reports whether an address is one of the open internet's.
func isPublic(addr netip.Addr) bool {
	addr = addr.Unmap().WithZone("")
	in := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return netip.MustParsePrefix(prefix).Contains(addr) })
	}
	switch {
	case in("64:ff9b::/96"): // NAT64 leads to the IPv4 address in its last four bytes
		return isPublic(netip.AddrFrom4([4]byte(addr.AsSlice()[12:])))
	case addr.Is6():
		return in("2000::/3") && !in("2001::/23", "2002::/16") // the two hold tunnels to IPv4
	}
	return addr.IsGlobalUnicast() && !addr.IsPrivate() &&
		!in("0.0.0.0/8", "100.64.0.0/10", "192.0.0.0/24", "198.18.0.0/15", "240.0.0.0/4")
}

// An answer is a response whose body has been read.
type answer struct {
	*http.Response
	body string
}

func get(ctx context.Context, client *http.Client, address string) (answer, error) {
	ctx, cancel := context.WithTimeout(ctx, webTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return answer{}, err
	}
	request.Header.Set("User-Agent", "skillgate")
	response, err := client.Do(request)
	if err != nil {
		return answer{}, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, maxOutput))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		err = fmt.Errorf("the page is larger than the limit of %d MiB", maxOutput>>20)
	}
	return answer{response, string(body)}, err
}

func (a answer) text() (string, error) {
	kind := a.Header.Get("Content-Type")
	body := a.body
	if a.StatusCode/100 != 2 {
		return "", fmt.Errorf("%s answered %s: %.500s", a.Request.URL, a.Status, body)
	}
	if strings.Contains(body, "\x00") {
		return "", fmt.Errorf("the page is %s, not text", kind)
	}
	if !strings.Contains(kind, "html") {
		return body, nil
	}
	html, err := charset.NewReader(strings.NewReader(body), kind)
	if err != nil {
		return "", err
	}
	markdown, err := converter.NewConverter(converter.WithPlugins(base.NewBasePlugin(), commonmark.NewCommonmarkPlugin(), table.NewTablePlugin())).
		ConvertReader(html, converter.WithDomain(a.Request.URL.String()))
	return string(markdown), err
}

// SearXNG returns a search through the instance at address. The user chose
// that address, so it may be private.
func SearXNG(address string) func(ctx context.Context, query string) (string, error) {
	address = strings.TrimSuffix(strings.TrimSuffix(address, "/"), "/search")
	return func(ctx context.Context, query string) (string, error) {
		response, err := get(ctx, http.DefaultClient, address+"/search?format=json&q="+url.QueryEscape(query))
		if err != nil {
			return "", err
		}
		var found struct {
			Results []struct{ Title, URL, Content string }
		}
		if response.StatusCode != http.StatusOK || json.Unmarshal([]byte(response.body), &found) != nil {
			return "", fmt.Errorf("SearXNG answered %s and no JSON; its search.formats setting must list json", response.Status)
		}
		var out strings.Builder
		for _, hit := range found.Results[:min(len(found.Results), maxHits)] {
			fmt.Fprintf(&out, "- %s: %s\n  %s\n", hit.Title, hit.URL, hit.Content)
		}
		return out.String(), nil
	}
}
