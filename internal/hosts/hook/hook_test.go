package hook

import (
	"context"
	"encoding/json"
	"io"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/core/gateway"
	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/hosts"
	"github.com/skillgate/skillgate/internal/hosts/conversation"
	"github.com/skillgate/skillgate/internal/hosts/host"
	"github.com/skillgate/skillgate/internal/testenv"
)

func answer(t testing.TB, name, input string) (string, error) {
	reply, err := Answer(t.Context(), strings.NewReader(input), Options{Host: name})
	return string(reply), err
}

func TestAnEventIsReadInEachHostsOwnWords(t *testing.T) {
	for _, tt := range []struct {
		named, input, sender string
		when                 host.Moment
		session              string
	}{
		{"claude", `{"hook_event_name":"StopFailure","session_id":"a"}`, "claude", host.AfterRun, "a"},
		{"claude", `{"hook_event_name":"SubagentStop","session_id":"a"}`, "claude", 0, "a"},
		{"claude", `{"hook_event_name":"preToolUse","conversation_id":"b","session_id":"a"}`, "cursor", host.BeforeTool, "b"},
		{"claude", `{"hookEventName":"Stop","sessionId":"a","timestamp":"now"}`, "vscode", host.AfterRun, "a"},
		{"gemini", `{"prompt":"again","stop_hook_active":false,"timestamp":"now"}`, "gemini", host.AfterRun, ""},
		{"codex", "\ufeff" + `{"prompt":"hello"}`, "codex", host.BeforePrompt, ""},
		{"crush", `{"event":"PreToolUse","tool_name":"bash","session_id":"a"}`, "crush", host.BeforeTool, "a"},
		{"crush", `{"prompt":"hello"}`, "crush", 0, ""},
	} {
		h, _ := hosts.Named(tt.named)
		e, err := readEvent(h, strings.NewReader(tt.input))
		if err != nil || e.host.Name != tt.sender || e.When != tt.when || e.Session != tt.session {
			t.Errorf("%s: got %s, %+v, %v", tt.input, e.host.Name, e.Event, err)
		}
	}
}

func TestAHostsOwnToolOpensNoCatalog(t *testing.T) {
	home := testenv.Isolate(t)
	testenv.WriteFile(t, config.UserFile(), "{broken")
	event := func(tool string) string {
		return string(wire.Encode(host.Object{"tool_name": tool, "session_id": "a", "cwd": home}))
	}
	if got, err := answer(t, "claude", event("Bash")); got != "{}" || err != nil {
		t.Errorf("got %s, %v", got, err)
	}
	// This one does, and so approves nothing.
	if got, err := answer(t, "claude", event("mcp__skillgate__db__drop")); got != "{}" || err == nil {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestAHookThatStandsByChangesNothing(t *testing.T) {
	testenv.Isolate(t)
	input := strings.NewReader(`{"conversation_id":"a","prompt":"/rust-expert"}`)
	got, err := Answer(t.Context(), input, Options{Host: "cursor", StandBy: true})
	if _, saved := conversation.Identify("cursor", "a").Load(); string(got) != `{"continue":true}` || err != nil || saved {
		t.Errorf("got %s, %v; saved is %v", got, err, saved)
	}
}

func TestAnInputThatStaysOpenGetsAnEmptyAnswer(t *testing.T) {
	input, open := io.Pipe()
	defer open.Close()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if got, err := Answer(ctx, input, Options{Host: "claude"}); string(got) != "{}" || err == nil {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestAMessageStaysWithinItsHostsLimit(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		m := message{said: new([]string)}
		m.host.ContextLimit = rapid.IntRange(0, 4000).Draw(t, "limit")
		for i, size := range rapid.SliceOf(rapid.IntRange(0, 3000)).Draw(t, "sizes") {
			m.expand(gateway.ActiveSkill{Name: strconv.Itoa(i), Text: strings.Repeat("x", size)})
		}
		if got := len(strings.Join(m.parts, "\n\n")); got > m.host.ContextLimit {
			t.Fatalf("%d bytes", got)
		}
	})
}

func FuzzReadEvent(f *testing.F) {
	f.Add(`{"tool_name":"apply_patch","tool_input":"{\"command\":\"*** Add File: a\"}","attachments":[1],"background_tasks":[{}]}`)
	f.Fuzz(func(t *testing.T, input string) {
		for _, h := range hosts.All() {
			e, _ := readEvent(h, strings.NewReader(input))
			_ = h.Check(e.Call, policy.Limits{}.With("skill", []string{"Read"}, nil))
			if reply := e.encode(host.Reply{Verdict: policy.Deny, Reason: input}); !json.Valid(reply) {
				t.Errorf("%s: got %s", h.Name, reply)
			}
		}
	})
}
