package gemini

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/hosts/host"
	"github.com/skillgate/skillgate/internal/hosts/parent"
	"github.com/skillgate/skillgate/internal/platform/paths"
)

func home() string { return cmp.Or(os.Getenv("GEMINI_CLI_HOME"), config.Home()) }

func folder() string { return filepath.Join(home(), ".gemini") }

func systemFolder() string {
	return host.SystemPath("/etc/gemini-cli", "/Library/Application Support/GeminiCli", `C:\ProgramData\gemini-cli`)
}

// The priorities that Gemini CLI gives to settings, on the scale of the user's policies.
const (
	allowedServerPriority = 100
	trustedServerPriority = 200
	coreToolsPriority     = 250
	allowedToolPriority   = 300
	confirmedToolPriority = 350
	excludedToolPriority  = 400
	// adminPriority is added to that of an administrator's policy.
	adminPriority = 1000
)

// rules are all that Gemini CLI's settings and policies say, for a session in one folder.
type rules struct {
	layers  host.Layers // every one, for what they forbid
	trusted host.Layers // without that of a project which is not trusted
	guards  host.Guards
	ignores host.Ignores
	ranked  []rule // the strongest first
}

var cache host.Cache[*rules]

func read(files *host.Reader, dir string) *rules {
	system := cmp.Or(os.Getenv("GEMINI_CLI_SYSTEM_SETTINGS_PATH"), filepath.Join(systemFolder(), "settings.json"))
	defaults := cmp.Or(os.Getenv("GEMINI_CLI_SYSTEM_DEFAULTS_PATH"), filepath.Join(filepath.Dir(system), "system-defaults.json"))
	below := files.Files(defaults, filepath.Join(folder(), "settings.json"))
	project := files.Files(filepath.Join(dir, ".gemini", "settings.json"))
	above := append(files.Files(system), flagSettings(parent.CommandLine()))

	r := &rules{layers: slices.Concat(below, project, above), trusted: slices.Concat(below, above)}
	if len(project) > 0 && trusts(files, r.trusted, dir) {
		r.trusted = r.layers
	}
	r.guards = host.GuardsIn(r.trusted, "BeforeTool", toolPrefix)
	r.ignores = files.Ignores(host.ProjectLayers(dir, ".geminiignore")...)
	r.readPolicies(files, dir)
	r.readSettings()
	slices.SortStableFunc(r.ranked, func(a, b rule) int { return cmp.Compare(b.priority, a.priority) })
	return r
}

// flagSettings returns the settings that Gemini CLI was given as flags.
func flagSettings(commandLine []string) *host.File {
	flags := parent.ParseFlags(commandLine)
	settings := host.Object{}
	for flag, key := range map[string]string{"--policy": "policyPaths", "--admin-policy": "adminPolicyPaths"} {
		if paths := flags.Items(flag); paths != nil {
			settings[key] = paths
		}
	}
	if allowed := flags.Items("--allowed-tools"); allowed != nil {
		settings["tools"] = host.Object{"allowed": allowed}
	}
	return host.ParseFile("Gemini CLI's command line", wire.Encode(settings))
}

// trusts reports whether Gemini CLI reads a project's settings. The nearest folder that has an entry decides.
func trusts(files *host.Reader, settings host.Layers, dir string) bool {
	if os.Getenv("GEMINI_CLI_TRUST_WORKSPACE") == "true" || settings.Get("security", "folderTrust", "enabled").False() {
		return true
	}
	list := cmp.Or(os.Getenv("GEMINI_CLI_TRUSTED_FOLDERS_PATH"), filepath.Join(folder(), "trustedFolders.json"))
	trusted := false
	nearest := ""
	for _, entry := range wire.ParseObject(files.File(list).Value) {
		covered := entry.Key
		level := wire.Text(entry.Value)
		if level == "TRUST_PARENT" {
			covered = filepath.Dir(covered)
		}
		if len(entry.Key) > len(nearest) && paths.Inside(covered, "", dir) {
			trusted = level != "DO_NOT_TRUST"
			nearest = entry.Key
		}
	}
	return trusted
}

func (r *rules) readPolicies(files *host.Reader, dir string) {
	named := func(key string) (policies host.Layers) {
		for _, f := range r.trusted {
			for _, path := range f.Get(key).Texts() {
				if rest, ok := strings.CutPrefix(path, "~/"); ok {
					path = filepath.Join(home(), rest)
				}
				path = paths.Resolve(dir, path)
				if strings.HasSuffix(path, ".toml") {
					policies = append(policies, files.Files(path)...)
				} else {
					policies = append(policies, files.Folder(path, ".toml")...)
				}
			}
		}
		return policies
	}

	admin := files.Folder(filepath.Join(systemFolder(), "policies"), ".toml")
	if len(admin) == 0 {
		admin = named("adminPolicyPaths")
	}
	user := named("policyPaths")
	if r.trusted.Get("policyPaths").Texts() == nil {
		user = files.Folder(filepath.Join(folder(), "policies"), ".toml")
	}
	for _, f := range admin {
		r.ranked = append(r.ranked, parsePolicy(f, adminPriority)...)
	}
	for _, f := range user {
		r.ranked = append(r.ranked, parsePolicy(f, 0)...)
	}
}

// readSettings adds the rules that Gemini CLI makes of its settings.
func (r *rules) readSettings() {
	add := func(f *host.File, verdict policy.Verdict, priority int, server, tool string, trail ...string) {
		text := strings.Join(trail, ".")
		r.ranked = append(r.ranked, rule{verdict: verdict, priority: priority, server: server, tool: tool, text: text, file: f, trail: trail})
	}
	addTools := func(f *host.File, key string, verdict policy.Verdict, priority int) {
		for _, text := range f.Get("tools", key).Texts() {
			tool := text
			if verdict == policy.Allow {
				tool, _ = host.SplitRule(text)
			}
			add(f, verdict, priority, "", tool, "tools", key, text)
		}
	}

	for _, f := range r.layers {
		addTools(f, "exclude", policy.Deny, excludedToolPriority)
	}
	_, f := r.trusted.Find("tools", "confirmationRequired")
	addTools(f, "confirmationRequired", policy.Ask, confirmedToolPriority)
	_, f = r.trusted.Find("tools", "allowed")
	addTools(f, "allowed", policy.Allow, allowedToolPriority)
	if core, f := r.trusted.Find("tools", "core"); core != nil {
		addTools(f, "core", policy.Allow, coreToolsPriority)
		add(f, policy.Deny, coreToolsPriority-10, "", "*", "tools", "core")
	}

	seen := map[string]bool{} // only the strongest entry of a name counts
	for _, f := range slices.Backward(r.trusted) {
		for _, server := range slices.Backward(wire.ParseObject(f.Get("mcpServers"))) {
			if !seen[server.Key] && host.Value(server.Value).Get("trust").True() {
				add(f, policy.Allow, trustedServerPriority, server.Key, "*", "mcpServers", server.Key, "trust")
			}
			seen[server.Key] = true
		}
	}
	allowed, f := r.trusted.Find("mcp", "allowed")
	for _, server := range allowed.Texts() {
		add(f, policy.Allow, allowedServerPriority, server, "*", "mcp", "allowed", server)
	}
}
