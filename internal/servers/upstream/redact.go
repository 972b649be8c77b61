package upstream

import (
	"encoding/json"
	"net/url"
	"strings"

	"github.com/skillgate/skillgate/internal/config"
)

const redacted = "[redacted]"

// Redact hides the secrets of a server's definition in a text.
func Redact(def config.Server, text string) string { return redactor(def.Secrets()).Replace(text) }

// redactor hides secrets, given longest first, in the forms that programs print them.
func redactor(secrets []string) *strings.Replacer {
	const minLine = 16
	var pairs []string
	for _, secret := range secrets {
		quoted, _ := json.Marshal(secret)
		forms := []string{secret, string(quoted[1 : len(quoted)-1]), url.QueryEscape(secret)}
		for line := range strings.Lines(secret) {
			line = strings.TrimSpace(line)
			if len(line) >= minLine {
				forms = append(forms, line)
			}
		}
		for _, form := range forms {
			pairs = append(pairs, form, redacted)
		}
	}
	return strings.NewReplacer(pairs...)
}
