package agent_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/skillgate/skillgate/internal/testenv"
)

// deltas is a reply of Chat Completions, chunk by chunk as a server would send it.
func deltas(chunks ...string) turn {
	return turn{serve: func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		for _, delta := range chunks {
			fmt.Fprintf(w, "data: {\"choices\":[{\"delta\":%s}]}\n\n", delta)
		}
		fmt.Fprint(w, "data: {\"choices\":[{\"delta\":{},\"finish_reason\":\"stop\"}]}\n\ndata: [DONE]\n\n")
	}}
}

func refusal(message string) turn { return turn{status: http.StatusBadRequest, text: message} }

// replies returns the model's own messages in a request.
func (r request) replies() (replies []object) {
	var body struct{ Messages []object }
	_ = json.Unmarshal([]byte(r.body), &body) // the server has checked it
	for _, m := range body.Messages {
		if m["role"] == "assistant" {
			replies = append(replies, m)
		}
	}
	return replies
}

const (
	// loadSkill changes the system prompt, which must not cost the reasoning.
	loadSkill = `"type":"function","function":{"name":"capability_skill_show","arguments":"{\"name\":\"rust-expert\"}"}`
	oneCall   = `"tool_calls":[{"id":"a",` + loadSkill + `}]`
)

func TestReasoningGoesBackAsItCame(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		chunks []string
		want   string
	}{
		"text in pieces": {
			[]string{`{"content":null,"reasoning_content":"Let "}`, `{"reasoning_content":"me <see>"}`, `{"reasoning_content":null,` + oneCall + `}`},
			`"reasoning_content":"Let me <see>",` + oneCall,
		},
		"a signature on the first of two calls without an index": {
			[]string{
				`{"tool_calls":[{"id":"a","extra_content":{"google":{"thought_signature":"S"}},` + loadSkill + `}]}`,
				`{"extra_content":{"google":{"thought_signature":"T"}},"tool_calls":[{"id":"b",` + loadSkill + `}]}`,
			},
			`"extra_content":{"google":{"thought_signature":"T"}},
			 "tool_calls":[{"id":"a","extra_content":{"google":{"thought_signature":"S"}},` + loadSkill + `},{"id":"b",` + loadSkill + `}]`,
		},
		"blocks in pieces, signed at their end": {
			[]string{
				`{"reasoning":"a","reasoning_details":[{"type":"reasoning.text","text":"a","signature":"","format":"f","index":0}]}`,
				`{"reasoning":"a","reasoning_details":[{"type":"reasoning.text","text":"a","format":"f","index":0}]}`,
				`{"reasoning_details":[{"type":"reasoning.text","signature":"S","format":"f","index":0}]}`,
				`{"reasoning_details":[{"type":"reasoning.encrypted","data":"D","index":0},{"type":"reasoning.encrypted","data":"E","index":0}]}`,
				`{"reasoning_details":[],` + oneCall + `}`,
			},
			`"reasoning":"aa","reasoning_details":[{"type":"reasoning.text","text":"aa","signature":"S","format":"f","index":0},
			 {"type":"reasoning.encrypted","data":"D","index":0},{"type":"reasoning.encrypted","data":"E","index":0}],` + oneCall,
		},
		"blocks without an index": {
			[]string{
				`{"thinking_blocks":[{"type":"thinking","thinking":"a"}]}`,
				`{"thinking_blocks":[{"type":"thinking","thinking":"","signature":"S"}]}`,
				`{"thinking_blocks":[{"type":"thinking","thinking":"b"}],` + oneCall + `}`,
			},
			`"thinking_blocks":[{"type":"thinking","thinking":"a","signature":"S"},{"type":"thinking","thinking":"b"}],` + oneCall,
		},
		"thinking among the content": {
			[]string{
				`{"content":[{"type":"thinking","thinking":[{"type":"text","text":"a"}]}]}`,
				`{"content":[{"type":"thinking","thinking":[{"type":"text","text":"b"}]},{"type":"text","text":"So"}]}`,
				`{"content":" then",` + oneCall + `}`,
			},
			`"content":[{"type":"thinking","thinking":[{"type":"text","text":"ab"}]},{"type":"text","text":"So then"}],` + oneCall,
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSession(t, "openai")
			s.play(deltas(c.chunks...), say("done"))
			s.OK("run", "hi")
			want := object{"role": "assistant", "content": ""}
			if err := json.Unmarshal([]byte("{"+c.want+"}"), &want); err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff([]object{want}, s.request(1).replies()); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestAFieldThatTheServerDoesNotTakeBackIsLeftOutFromThenOn(t *testing.T) {
	t.Parallel()
	s := newSession(t, "openai")
	thinks := deltas(`{"reasoning":"hmm","reasoning_content":"well",` + oneCall + `}`)
	s.play(thinks, refusal("messages.2: property 'reasoning' is unsupported"), thinks, say("done"))
	s.OK("run", "hi")
	testenv.Lacks(t, s.request(2).body+s.request(3).body, `"hmm"`)
	testenv.Contains(t, s.request(3).body, `"well"`)
}

func TestEveryReplyHasTheFieldThatTheServerReasonsIn(t *testing.T) {
	t.Parallel()
	s := newSession(t, "openai")
	s.play(deltas(`{"reasoning_content":"hmm",`+oneCall+`}`), use(read("none")), say("done"))
	s.OK("run", "hi")
	if got := s.request(2).replies()[1]["reasoning_content"]; got != "" {
		t.Errorf("the second reply has %#v", got)
	}
}

func TestReasoningBehindAChangedPromptGoesBackOnlyWhereItIsWanted(t *testing.T) {
	t.Parallel()
	s := newSession(t, "openai")
	s.play(deltas(`{"reasoning_details":[{"signature":"S"}],`+oneCall+`}`), refusal("Invalid `signature` in `thinking` block"), say("done"))
	s.OK("run", "hi")
	testenv.Lacks(t, s.request(2).body, "reasoning_details")

	s = newSession(t, "anthropic")
	s.signsAnyPrefix = true
	s.play(use(showSkill("rust-expert")), refusal("The `content[].thinking` in the thinking mode must be passed back"), say("done"))
	s.OK("run", "hi")
	testenv.Lacks(t, s.request(1).body, `"thinking":"hmm"`)
	testenv.Contains(t, s.request(2).body, `"thinking":"hmm"`)
}

func TestCallsWithNeitherIndexNorID(t *testing.T) {
	t.Parallel()
	s := newSession(t, "openai")
	nameless := `{"tool_calls":[{"id":"",` + loadSkill + `}]}`
	s.play(deltas(nameless, nameless), say("done"))
	s.OK("run", "hi")
	expect(t, s.request(1).results, "rust-expert", "rust-expert")
}
