package serve_test

import (
	"fmt"
	"maps"
	"net"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/testenv"
)

// toolTrials has arguments for every tool of server-everything, bad ones included.
var toolTrials = map[string][]string{
	"echo":                           {`{"message":"<é> \"x\"\n"}`, `{}`},
	"get-annotated-message":          {`{"messageType":"error","includeImage":true}`},
	"get-env":                        {`{}`},
	"get-resource-links":             {`{"count":4}`},
	"get-resource-reference":         {`{"resourceType":"Text","resourceId":2}`, `{"resourceType":"Blob","resourceId":3}`},
	"get-roots-list":                 {`{}`},
	"get-structured-content":         {`{"location":"Chicago"}`},
	"get-sum":                        {`{"a":0.1,"b":0.2}`, `{"a":"one"}`},
	"get-tiny-image":                 {`{}`},
	"gzip-file-as-resource":          {`{"name":"a.gz","data":"data:text/plain,hello","outputType":"resourceLink"}`},
	"simulate-research-query":        {`{"topic":"tides"}`},
	"toggle-simulated-logging":       {`{}`, `{}`},
	"toggle-subscriber-updates":      {`{}`, `{}`},
	"trigger-elicitation-request":    {`{}`},
	"trigger-long-running-operation": {`{"duration":0.2,"steps":2}`},
	"trigger-sampling-request":       {`{"prompt":"hello"}`},
	"trigger-url-elicitation": {
		`{"url":"http://127.0.0.1/consent","elicitationId":"e1"}`,
		`{"url":"http://127.0.0.1/consent","errorPath":true}`,
	},
}

var promptTrials = map[string][]string{
	"simple-prompt":      {`{}`},
	"args-prompt":        {`{"city":"Bergen","state":"Vestland"}`, `{}`},
	"completable-prompt": {`{"department":"Sales","name":"Eve"}`},
	"resource-prompt":    {`{"resourceType":"Text","resourceId":"1"}`},
}

// A survey is all that server-everything answers, by question.
type survey struct {
	*peer
	prefix  string // of its tools' names
	answers map[string]string
}

func newSurvey(t *testing.T, revision, prefix string) *survey {
	s := &survey{newPeer(t, revision, canDoAll), prefix, map[string]string{}}
	s.answer = func(method string, params gjson.Result) string {
		switch {
		case method == "roots/list":
			return `{"roots":[{"uri":"file:///harbour","name":"Harbour"}]}`
		case params.Get("mode").Str == "url":
			return `{"action":"accept"}`
		case method == "elicitation/create": // the answers quote the questions, which are so compared too
			return fmt.Sprintf(`{"action":"accept","content":{"name":%s,"check":true}}`, wire.Quote(params.Raw))
		}
		return fmt.Sprintf(`{"role":"assistant","model":"m","content":{"type":"text","text":%s}}`, wire.Quote(params.Raw))
	}
	return s
}

// madeUp matches what the server makes anew each time: session and task ids, and timestamps.
var madeUp = regexp.MustCompile(`[0-9a-f]{8}(-?[0-9a-f]{4}){4}[0-9a-f]{8}|\d{4}-\d\d-\d\dT[\d:.]+Z`)

func (s *survey) ask(label, method, params string) gjson.Result {
	m := s.request(method, params)
	var answer string
	if m.Error != nil {
		answer = fmt.Sprintf("error %d %s %s", m.Error.Code, m.Error.Message, m.Error.Data)
	} else {
		answer = s.bare(m.Result)
	}
	s.answers[method+" "+label] = madeUp.ReplaceAllString(answer, "*")
	return wire.View(m.Result)
}

func (s *survey) tools() {
	testenv.Eventually(s.t, "the server is listed", func() bool { return strings.Contains(s.listed(), "trigger-sampling-request") })
	for _, tool := range s.ok("tools/list", `{}`).Get("tools").Array() {
		name, theirs := strings.CutPrefix(tool.Get("name").Str, s.prefix)
		if !theirs {
			continue
		}
		s.answers["tool "+name] = strings.Replace(tool.Raw, s.prefix, "", 1)
		if toolTrials[name] == nil {
			s.t.Errorf("there is no trial of the tool %s", name)
		}
		for i, arguments := range toolTrials[name] {
			s.ask(fmt.Sprint(name, " ", i), "tools/call", withMeta(native(s.prefix+name, arguments), `{"progressToken":"p"}`))
		}
	}
	s.answers["progress"] = strings.Join(s.notes("notifications/progress"), "")
}

// variables answers for get-env, whose answer has no order, and names this test's folders and port.
func (s *survey) variables(env *testenv.Env) {
	variables := strings.Split(strings.NewReplacer(",\n", "\n", env.Home, "~").Replace(s.text(native(s.prefix+"get-env", `{}`))), "\n")
	variables = slices.DeleteFunc(variables, func(line string) bool { return strings.Contains(line, `"PORT"`) || strings.Contains(line, `"PWD"`) })
	s.answers["tools/call get-env 0"] = strings.Join(slices.Sorted(slices.Values(variables)), "")
}

func (s *survey) task() {
	begun := s.ask("as a task", "tools/call", `{"name":"`+s.prefix+`simulate-research-query","arguments":{"topic":"python","ambiguous":true},"task":{"ttl":60000}}`)
	task := `{"taskId":` + begun.Get("task.taskId").Raw + `}`
	testenv.Contains(s.t, s.ask("", "tasks/result", task).Raw, "Research Report")
	s.ask("", "tasks/get", task)
}

func (s *survey) prompts() {
	for _, prompt := range s.ok("prompts/list", `{}`).Get("prompts").Array() {
		name := prompt.Get("name").Str
		s.answers["prompt "+name] = prompt.Raw
		if promptTrials[name] == nil {
			s.t.Errorf("there is no trial of the prompt %s", name)
		}
		for i, arguments := range promptTrials[name] {
			s.ask(fmt.Sprint(name, " ", i), "prompts/get", native(name, arguments))
		}
	}
	s.ask("prompt", "completion/complete", `{"ref":{"type":"ref/prompt","name":"completable-prompt"},`+
		`"argument":{"name":"name","value":"E"},"context":{"arguments":{"department":"Sales"}}}`)
}

func (s *survey) resources() {
	const made = "demo://resource/session/a.gz"
	s.ask("a link from a result", "resources/read", about(made))
	testenv.Eventually(s.t, "the new resource is listed", func() bool { return strings.Contains(s.ok("resources/list", `{}`).Raw, made) })
	uris := texts(s.ask("", "resources/list", `{}`).Get("resources.#.uri"))
	for _, template := range texts(s.ask("", "resources/templates/list", `{}`).Get("resourceTemplates.#.uriTemplate")) {
		uris = append(uris, strings.Replace(template, "{resourceId}", "5", 1), strings.Replace(template, "{resourceId}", "bad", 1))
		s.ask(template, "completion/complete", `{"ref":{"type":"ref/resource","uri":"`+template+`"},"argument":{"name":"resourceId","value":"5"}}`)
	}
	for _, uri := range append(uris, "demo://resource/none") {
		s.ask(uri, "resources/read", about(uri))
	}
}

func (s *survey) take(env *testenv.Env) map[string]string {
	s.tools()
	s.variables(env)
	s.prompts()
	s.resources()
	if !s.stateless() {
		s.task()
	}
	return s.answers
}

// everythingOnHTTP starts server-everything with its own HTTP transport.
func everythingOnHTTP(t *testing.T, cmd *exec.Cmd) string {
	address := freeAddress(t)
	_, port, _ := net.SplitHostPort(address)
	cmd.Args, cmd.Env = append(cmd.Args, "streamableHttp"), append(slices.Clone(cmd.Env), "PORT="+port)
	server := launch(t, cmd)
	testenv.Eventually(t, "server-everything listens", func() bool { return strings.Contains(server.log.String(), "listening") })
	return "http://" + address + "/mcp"
}

// everything returns a machine whose one server is server-everything, on this
// transport, and how to reach that server directly.
func everything(t *testing.T, transport string) (env *testenv.Env, connect func(*peer)) {
	env = testenv.New(t)
	node, arguments := testenv.Installed(t, "node"), []string{"-r", testdata("steady.cjs"), testenv.NPM(t, ".bin/mcp-server-everything")}
	if transport == "http" {
		url := everythingOnHTTP(t, env.Program(node, arguments...))
		env.Configure(object{"mcpServers": object{"everything": object{"url": url}}})
		return env, func(p *peer) { p.overHTTP(url, "") }
	}
	env.Configure(object{"mcpServers": object{"everything": object{"command": node, "args": arguments}}})
	return env, func(p *peer) {
		p.onStdio(env.Program(node, arguments...))
		p.greet()
	}
}

func TestParityWithServerEverything(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	for behind, ways := range map[string][]way{"stdio": ways[1:], "http": {ways[1], ways[3], {"shared", wire.Handshake}}} {
		t.Run("server-on-"+behind, func(t *testing.T) {
			t.Parallel()
			var want map[string]string
			got := make([]map[string]string, len(ways))
			var surveys sync.WaitGroup // they mostly wait, so all run at once
			surveys.Go(func() {
				t.Run("directly", func(t *testing.T) {
					env, connect := everything(t, behind)
					s := newSurvey(t, wire.Handshake, "")
					connect(s.peer)
					want = s.take(env)
				})
			})
			for i, w := range ways {
				surveys.Go(func() {
					t.Run(w.transport+"-"+w.revision, func(t *testing.T) {
						env, _ := everything(t, behind)
						s := newSurvey(t, w.revision, "everything__")
						w.connect(s.peer, env, "--no-gateway", "--skills", t.TempDir())
						got[i] = s.take(env)
					})
				})
			}
			surveys.Wait()
			for i, w := range ways {
				if got[i] != nil && want != nil {
					compareSurveys(t, w, got[i], want)
				}
			}
		})
	}
}

func compareSurveys(t *testing.T, w way, got, want map[string]string) {
	want = maps.Clone(want)
	if w.revision == wire.Stateless { // which has no tasks
		maps.DeleteFunc(want, func(question, _ string) bool { return strings.Contains(question, "task") })
	}
	for name := range toolTrials {
		equal(t, "the server has the tool "+name, want["tool "+name] != "", true)
	}
	if w.transport == "shared" { // where the server is given no roots, and so has no tool for them
		maps.DeleteFunc(want, func(question, _ string) bool { return strings.Contains(question, "get-roots-list") })
	}
	for question, answer := range want {
		equal(t, fmt.Sprint(w, question), got[question], answer)
	}
	equal(t, "the number of answers", len(got), len(want))
	t.Logf("%v: %d answers compared", w, len(want))
}
