package upstream

import (
	"encoding/json"
	"net/url"
	"strings"
	"sync"
)

// Far more is kept than shown, so that a secret which the cut would split is
// still whole when it is redacted.
const (
	tailKept  = 16 << 10
	tailShown = 2000
)

const redacted = "[redacted]"

// A tail keeps the end of what is written to it.
type tail struct {
	mu   sync.Mutex
	data []byte
}

func (t *tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.data = append(t.data, p...)
	if len(t.data) > 2*tailKept {
		t.data = append(t.data[:0], t.data[len(t.data)-tailKept:]...)
	}
	return len(p), nil
}

func (t *tail) text(redact func(string) string) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	text := strings.TrimSpace(redact(string(t.data)))
	return strings.ToValidUTF8(text[max(0, len(text)-tailShown):], "")
}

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
