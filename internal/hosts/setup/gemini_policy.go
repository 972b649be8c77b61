package setup

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/skillgate/skillgate/internal/core/catalog"
	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/internal/format/edit"
	"github.com/skillgate/skillgate/internal/format/plain"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/hosts/host"
)

// The priorities that Gemini CLI gives to settings, on the scale of the user's policies.
const (
	allowedServerPriority = 100
	trustedServerPriority = 200
	coreToolsPriority     = 250
	allowedToolPriority   = 300
	confirmedToolPriority = 350
	excludedToolPriority  = 400
	highestPriority       = 999
)

// A geminiRule is a rule of Gemini CLI's policy engine, for one tool name or wildcard.
type geminiRule struct {
	server, tool string // each may be empty or "*"
	verdict      policy.Verdict
	priority     int
	// fixed says why the rule cannot be written anew for another name, if that is so.
	fixed string
}

// glob returns the tools of a server that the rule names, or "".
func (r geminiRule) glob(server string) string {
	prefix := "mcp_" + server + "_"
	switch tool, qualified := strings.CutPrefix(r.tool, prefix); {
	case r.server != "" && r.server != "*" && r.server != server:
		return ""
	case r.tool == "*" || r.tool == "mcp_*":
		return "*"
	case qualified:
		return tool
	case strings.HasPrefix(r.tool, "mcp_*_"):
		return strings.TrimPrefix(r.tool, "mcp_*_")
	case r.server != "":
		return cmp.Or(r.tool, "*")
	case r.verdict == policy.Deny && r.priority == excludedToolPriority:
		return r.tool // tools.exclude also goes by a tool's own name
	}
	return ""
}

func geminiAdminPolicies() string {
	return systemPath("/etc/gemini-cli/policies", "/Library/Application Support/GeminiCli/policies", `C:\ProgramData\gemini-cli\policies`)
}

func (g *gemini) readPolicies(p *planner) {
	if g.settings.Get("policyPaths") != nil {
		p.fail(fmt.Errorf("%s sets policyPaths, so Gemini CLI would not read the rules that setup writes", tilde(g.settings.path)))
	}
	for _, folder := range slices.Concat([]string{p.host.Path("policies"), geminiAdminPolicies()}, g.settings.list("adminPolicyPaths")) {
		paths, _ := filepath.Glob(filepath.Join(folder, "*.toml"))
		for _, path := range paths {
			if !strings.HasPrefix(filepath.Base(path), host.ServerName) {
				g.readPolicy(p.open(path), folder != p.host.Path("policies"))
			}
		}
	}
	fromSettings := func(key string, verdict policy.Verdict, priority int) {
		for _, tool := range g.settings.list("tools", key) {
			g.policies = append(g.policies, geminiRule{tool: tool, verdict: verdict, priority: priority})
		}
	}
	fromSettings("exclude", policy.Deny, excludedToolPriority)
	fromSettings("confirmationRequired", policy.Ask, confirmedToolPriority)
	fromSettings("allowed", policy.Allow, allowedToolPriority)
	fromSettings("core", policy.Allow, coreToolsPriority)
	if g.settings.Get("tools", "core") != nil {
		g.policies = append(g.policies, geminiRule{tool: "*", verdict: policy.Deny, priority: coreToolsPriority - 10})
	}
	if len(g.settings.list("mcp", "allowed")) > 0 {
		g.policies = append(g.policies, geminiRule{server: "*", verdict: policy.Allow, priority: allowedServerPriority})
	}
}

func (g *gemini) readPolicy(f *file, admin bool) {
	for _, raw := range edit.Value[[]json.RawMessage](f.Doc, "rule") {
		var fields struct {
			McpName, Decision string
			Priority          int
			Modes             []string
		}
		_ = json.Unmarshal(raw, &fields) // Gemini CLI skips a rule that is malformed
		object := wire.ParseObject(raw)
		r := geminiRule{server: fields.McpName, verdict: policy.Verdict(strings.TrimSuffix(fields.Decision, "_user")), priority: fields.Priority}

		tools := wire.ParseArray(object.Get("toolName"))
		if tools == nil {
			tools = append(tools, object.Get("toolName"))
		}
		if r.verdict == policy.Allow && slices.Contains(fields.Modes, "default") {
			object.Delete("modes") // as "always allow" writes it
		}
		if object.Delete("name", "toolName", "mcpName", "decision", "priority", "denyMessage"); len(object) > 0 {
			r.fixed = fmt.Sprintf("a rule in %s depends on %s", tilde(f.path), object[0].Key)
		} else if admin {
			r.fixed = "the administrator has a rule for it"
		}
		for _, tool := range tools {
			if r.tool = wire.Text(tool); strictness(r.verdict) >= 0 {
				g.policies = append(g.policies, r)
			}
		}
	}
}

// ranked returns the user's rules and these, the strongest first.
func (g *gemini) ranked(more ...geminiRule) []geminiRule {
	all := slices.Concat(g.policies, more)
	slices.SortStableFunc(all, func(a, b geminiRule) int {
		return cmp.Or(b.priority-a.priority, strictness(b.verdict)-strictness(a.verdict))
	})
	return all
}

func (g *gemini) readRules(s *server, trusted bool) {
	var own []geminiRule
	if trusted {
		own = append(own, geminiRule{server: s.name, verdict: policy.Allow, priority: trustedServerPriority})
	}
	var rs rules
	for _, r := range g.ranked(own...) {
		if glob := r.glob(s.name); glob != "" {
			if r.fixed != "" {
				s.stay("%s", r.fixed)
			}
			rs.add(sanitizeGlob(glob), "", r.verdict)
		}
	}
	rs.add("*", "", policy.Ask)
	s.rules[s.project] = rs
}

func sanitizeGlob(glob string) string {
	if glob == "*" {
		return glob
	}
	return plain.SafeName(glob)
}

// blanket returns what the user's rules say of any tool of the gateway, and a priority that overrides it.
func (g *gemini) blanket() (policy.Verdict, int) {
	for _, r := range g.ranked() {
		if r.glob(host.ServerName) == "*" && r.fixed == "" {
			return r.verdict, min(r.priority+1, highestPriority)
		}
	}
	return policy.Ask, 1
}

// veto keeps a server whose rules cannot be rewritten. Gemini CLI has no
// wildcard for some of one server's tools, so each must be named.
func (g *gemini) veto(s *server) {
	blanket, _ := g.blanket()
	for _, r := range s.rules[s.project] {
		switch {
		case r.verdict == blanket || r.verdict == policy.Deny:
		case blanket == policy.Allow && r.tools == "*":
			s.stay("every tool of the gateway would be allowed, and this server's are asked about")
		case r.tools == "*" && !s.listed():
			s.stay("each of its tools needs a rule under its new name, and it could not be started to list them")
		}
	}
}

// writePolicies writes one file for the gateway's tools, and one for each server that needs rules.
func (g *gemini) writePolicies(p *planner, moved []*server) {
	blanket, priority := g.blanket()
	write := func(name string, tools map[policy.Verdict][]string, allowModes []string) {
		type policyRule struct {
			McpName  string   `toml:"mcpName"`
			ToolName []string `toml:"toolName,multiline"`
			Decision string   `toml:"decision"`
			Priority int      `toml:"priority"`
			Modes    []string `toml:"modes,omitempty"`
		}
		var all []policyRule
		if allowed := tools[policy.Allow]; len(allowed) > 0 {
			all = append(all, policyRule{host.ServerName, allowed, "allow", priority, allowModes})
		}
		if asked := tools[policy.Ask]; len(asked) > 0 {
			all = append(all, policyRule{host.ServerName, asked, "ask_user", priority, nil})
		}
		if len(all) > 0 {
			text := bytes.NewBufferString("# Written by `skillgate setup`, and removed by `skillgate setup --undo`.\n")
			p.fail(toml.NewEncoder(text).Encode(map[string]any{"rule": all}))
			p.put(p.host.Path("policies", name+".toml"), text.Bytes())
		}
	}
	if !p.registered || !exists(p.host.Path("policies", host.ServerName+".toml")) {
		write(host.ServerName, map[policy.Verdict][]string{policy.Allow: lookupTools()}, nil)
	}
	for _, s := range moved {
		tools := map[policy.Verdict][]string{}
		for _, tool := range s.namedTools() {
			if verdict := s.rules[s.project].of(tool); verdict != blanket {
				tools[verdict] = append(tools[verdict], geminiName(p.host, catalog.ToolName(s.name, tool)))
			}
		}
		// Plan mode keeps its own, stricter rules, as it does for a trusted server.
		write(host.ServerName+"-"+catalog.ToolName(s.name, "rules"), tools, []string{"default", "autoEdit", "yolo"})
	}
}

// geminiName returns one of the gateway's tools as a policy must name it:
// Gemini CLI cuts the middle out of a long name.
func geminiName(h host.Host, tool string) string {
	const limit, kept = 63, 30
	if full := h.ToolPrefix + tool; len(full) > limit {
		return full[:kept] + "..." + full[len(full)-kept:]
	}
	return tool
}
