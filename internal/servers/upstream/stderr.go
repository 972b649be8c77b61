package upstream

import (
	"strings"
	"sync"
)

// Far more is kept than shown, so that a secret which the cut would split is
// still whole when it is redacted.
const (
	tailKept  = 16 << 10
	tailShown = 2000
)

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
