package main

import (
	"bytes"
	"encoding/json"
	"log"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/skillgate/skillgate/internal/format/wire"
)

// A server is what all connections share.
type server struct {
	replaying bool

	mu          sync.Mutex
	tools       []json.RawMessage
	connections map[*connection]bool
}

func newServer() *server {
	s := &server{replaying: *toolsFile != "" || *generate > 0, connections: map[*connection]bool{}}
	if *toolsFile != "" {
		s.tools = wire.ParseArray(wire.ParseObject(must(os.ReadFile(*toolsFile))).Get("tools"))
	}
	for i := range *generate {
		s.tools = append(s.tools, define("tool_"+strconv.Itoa(i), "Made-up tool number "+strconv.Itoa(i), "{}"))
	}
	if !s.replaying {
		for _, t := range builtin {
			s.tools = append(s.tools, define(t.name, t.description, t.properties))
		}
	}
	if *warmUp > 0 {
		s.holdToolsBack()
	}
	return s
}

func (s *server) holdToolsBack() {
	all := s.tools
	s.tools = all[:1]
	time.AfterFunc(*warmUp, func() {
		s.mu.Lock()
		s.tools = all
		s.mu.Unlock()
		s.announce("")
	})
}

func (s *server) connect(standing func([]byte)) *connection {
	c := &connection{
		server:     s,
		standing:   standing,
		subscribed: map[string]bool{},
		running:    map[string]*request{},
		questions:  map[string]chan wire.Message{},
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.connections[c] = true
	return c
}

func (s *server) disconnect(c *connection) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.connections, c)
}

func (s *server) announce(uri string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for c := range s.connections {
		c.announce(uri)
	}
}

func speaksStateless() bool { return *revision == "all" || *revision >= wire.Stateless }

const serverInfo = `{"name":"fakeserver","version":"1"}`

// greeting returns the members that initialize and server/discover share.
func (s *server) greeting() json.RawMessage {
	capabilities := `"tools":{"listChanged":true}`
	if !s.replaying || *skillsDir != "" {
		capabilities += `,"prompts":{},"resources":{"subscribe":true},"logging":{},"completions":{}`
	}
	if *skillsDir != "" {
		capabilities += `,"extensions":{"` + wire.SkillsExtension + `":{}}`
	}
	return jsonf(`"capabilities":{%s},"instructions":%s`, capabilities, wire.Quote(*instructions))
}

func (r *request) dispatch() (json.RawMessage, error) {
	const cacheable = `"ttlMs":0,"cacheScope":"private"`
	switch {
	case r.stateless() && !speaksStateless():
		return r.unknown()
	case !r.stateless() && *revision == wire.Stateless:
		return nil, &wire.Error{Code: wire.CodeUnsupportedVersion, Message: "unsupported protocol version", Data: jsonf(`{"supported":[%q]}`, wire.Stateless)}
	}
	uri := r.params.Get("uri").Str
	switch r.Method {
	case "initialize":
		r.mu.Lock()
		defer r.mu.Unlock()
		r.capabilities = json.RawMessage(r.params.Get("capabilities").Raw)
		return jsonf(`{"protocolVersion":%q,"serverInfo":%s,%s}`, min(*revision, wire.Handshake), serverInfo, r.server.greeting()), nil
	case "server/discover":
		return jsonf(`{"supportedVersions":[%q],"_meta":{%q:%s},%s,%s}`, wire.Stateless, wire.MetaServerInfo, serverInfo, r.server.greeting(), cacheable), nil
	case "ping", "logging/setLevel":
		return jsonf("{}"), nil
	case "tools/list":
		return r.listTools(), nil
	case "tools/call":
		return r.callTool()
	case "prompts/list":
		return jsonf(`{"prompts":[{"name":"greet","description":"Write a friendly greeting","arguments":[{"name":"name","required":true}]}]}`), nil
	case "prompts/get":
		return jsonf(`{"messages":[{"role":"user","content":{"type":"text","text":%s}}]}`, wire.Quote("Greet "+r.params.Get("arguments.name").Str+".")), nil
	case "completion/complete":
		return jsonf(`{"completion":{"values":[%s]}}`, wire.Quote(r.params.Get("argument.value").Str+"-completed")), nil
	case "resources/list":
		return jsonf(`{"resources":[{"uri":"fake://note","name":"note","mimeType":"text/plain"}]}`), nil
	case "resources/templates/list":
		return jsonf(`{"resourceTemplates":[{"uriTemplate":"fake://item/{id}","name":"item"}]}`), nil
	case "resources/read":
		if strings.HasPrefix(uri, "fake://") {
			return jsonf(`{"contents":[{"uri":%s,"text":%s}]}`, wire.Quote(uri), wire.Quote("content of "+uri)), nil
		}
		return readSkillFile(uri)
	case "resources/subscribe", "resources/unsubscribe":
		r.mu.Lock()
		defer r.mu.Unlock()
		r.subscribed[uri] = r.Method == "resources/subscribe"
		return jsonf("{}"), nil
	case "subscriptions/listen":
		r.notify("notifications/subscriptions/acknowledged", jsonf(`{"_meta":{%q:%s},"notifications":%s}`, wire.MetaSubscription, r.ID, r.params.Get("notifications").Raw))
		<-r.ctx.Done()
		return nil, errSilent
	case "skills/list":
		return jsonf(`{"skills":%s,%s}`, must(json.Marshal(listSkills())), cacheable), nil
	case "skills/get":
		return jsonf(`{"skill":%s,%s}`, must(json.Marshal(describeSkill(strings.Split(uri, "/")[2]))), cacheable), nil
	}
	return r.unknown()
}

func (r *request) unknown() (json.RawMessage, error) {
	if faulty("crash-at-unknown") {
		log.Fatalf("unexpected %s", r.Method)
	}
	if faulty("mute-at-unknown") {
		return nil, errSilent
	}
	return nil, wire.Errorf(wire.CodeMethodNotFound, "no method %s", r.Method)
}

// listTools returns one page. A cursor is the position of the page's first tool.
func (r *request) listTools() json.RawMessage {
	r.server.mu.Lock()
	tools := r.server.tools
	r.server.mu.Unlock()

	cursor := r.params.Get("cursor")
	from, to := int(cursor.Int()), len(tools)
	if cursor.Raw == `""` && faulty("empty-cursor") {
		from = *pageSize
	}
	if *pageSize > 0 {
		to = from + *pageSize
	}
	var page [][]byte
	for _, tool := range tools[min(from, len(tools)):min(to, len(tools))] {
		page = append(page, tool)
	}
	next := `,"nextCursor":"` + strconv.Itoa(to) + `"`
	switch last := to >= len(tools); {
	case from == 0 && faulty("empty-cursor"), last && faulty("empty-end"):
		next = `,"nextCursor":""`
	case last && faulty("repeat-cursor"):
		next = `,"nextCursor":"` + strconv.Itoa(from) + `"`
	case last && !faulty("endless-pages"):
		next = ""
	}
	return slices.Concat([]byte(`{"tools":[`), bytes.Join(page, []byte(",")), []byte("]"+next+"}"))
}
