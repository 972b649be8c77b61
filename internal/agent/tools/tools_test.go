package tools

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/skillgate/skillgate"
	"github.com/skillgate/skillgate/internal/testenv"
)

func TestIsPublic(t *testing.T) {
	for want, addresses := range map[bool]string{
		true: "8.8.8.8 172.32.0.1 100.128.0.1 ::ffff:8.8.8.8 2606:4700::1111 64:ff9b::808:808",
		false: `127.0.0.1 127.9.9.9 0.0.0.0 0.1.2.3 10.0.0.1 172.16.0.1 192.168.1.1 169.254.169.254 100.100.100.200 192.0.0.192 198.18.0.1
			224.0.0.1 255.255.255.255 :: ::1 ::ffff:127.0.0.1 ::7f00:1 fd00:ec2::254 fe80::1%eth0 fec0::1 ff02::1 64:ff9b::a00:1 2002:a00:1:: 2001::1`,
	} {
		for address := range strings.FieldsSeq(addresses) {
			if isPublic(netip.MustParseAddr(address)) != want {
				t.Errorf("isPublic(%s) = %v", address, !want)
			}
		}
	}
}

type openGate struct{ Gate }

func (openGate) Authorize(context.Context, skillgate.Use) error { return nil }

// Of two loopback servers, the first stands for the internet.
func TestARedirectCannotReachAPrivateAddress(t *testing.T) {
	private := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("it was reached") }))
	defer private.Close()
	public := httptest.NewServer(http.RedirectHandler(private.URL, http.StatusFound))
	defer public.Close()

	c := call{arguments: arguments{URL: public.URL}, gate: openGate{}}
	_, err := fetch(t.Context(), c, func(to netip.AddrPort) bool { return "http://"+to.String() == public.URL })
	if err == nil || !strings.Contains(err.Error(), private.URL) || !strings.Contains(err.Error(), "is private") {
		t.Errorf("got %v", err)
	}
}

func TestReadingOnGivesTheWholeFile(t *testing.T) {
	numbers, trailer := regexp.MustCompile(`(?m)^\d+\t`), regexp.MustCompile(`\n?\[The (?:file|line) goes on: read with (.*)\.\]$`)
	testenv.Property(t, func(t *rapid.T) {
		var file, got strings.Builder
		for _, length := range rapid.SliceOfN(rapid.IntRange(0, MaxResult), 1, 4).Draw(t, "lengths") {
			file.WriteString(strings.Repeat("é", length) + "\n")
		}
		for line, column := 1, 0; ; {
			text := page(file.String(), line, column, 0)
			if len(text) > MaxResult || strings.ToValidUTF8(text, "") != text {
				t.Fatalf("a page of %d bytes is too long or splits a letter", len(text))
			}
			next := trailer.FindStringSubmatch(text[max(0, len(text)-100):])
			if next == nil {
				got.WriteString(numbers.ReplaceAllString(text, ""))
				break
			}
			got.WriteString(numbers.ReplaceAllString(strings.TrimSuffix(text, next[0]), ""))
			if n, _ := fmt.Sscanf(next[1], "offset %d and column %d", &line, &column); n == 1 {
				column = 0
				got.WriteString("\n")
			}
		}
		if got.String() != file.String() {
			t.Fatal("the pages do not add up to the file")
		}
	})
}

func TestThePrefilterLosesNoMatch(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"ab", "K", "s", "σ", "c?", "(de)*", "|", `\w+`, "(?i)", "(?-i)", "[xX]", "(f|g)"})
	testenv.Property(t, func(t *rapid.T) {
		expression := strings.Join(rapid.SliceOfN(pieces, 1, 6).Draw(t, "pieces"), "")
		if text := rapid.StringMatching(expression).Draw(t, "text"); !prefilter(expression)(text) {
			t.Errorf("%q matches %q", expression, text)
		}
	})
	for _, expression := range []string{"needle", "(?i)needle", `(hey|straw)\s+`, "(?i)hay+ stacks"} {
		if prefilter(expression)("a Needl in a hay stack") {
			t.Errorf("%q rules nothing out", expression)
		}
	}
}
