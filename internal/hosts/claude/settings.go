package claude

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/internal/hosts/host"
	"github.com/skillgate/skillgate/internal/hosts/parent"
	"github.com/skillgate/skillgate/internal/platform/paths"
	"github.com/skillgate/skillgate/internal/platform/stamp"
)

func folder() string {
	return cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), filepath.Join(config.Home(), ".claude"))
}

// stateFile holds the user's servers, and what is known of each project.
func stateFile() string {
	return filepath.Join(cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), config.Home()), ".claude.json")
}

func managedFolder() string {
	return host.SystemPath("/etc/claude-code", "/Library/Application Support/ClaudeCode", `C:\Program Files\ClaudeCode`)
}

// rules are all that Claude Code's settings say, for a session that starts in one folder.
type rules struct {
	dir  string
	root string // what the state file knows the project as

	user    *host.File
	managed host.Layers
	layers  host.Layers // all of them
	trusted host.Layers // those that may allow things

	state   *host.File
	project host.Value // its part of the state file
	// copied are the servers of the project that the user's Skillgate configuration has too.
	copied host.Value

	// Of the servers of .mcp.json.
	approvesAll bool
	approved    map[string]bool
	rejected    map[string]*host.File // with the file in which the user has said so

	permissions []permission             // deny, then ask, then allow
	barred      map[string]policy.Ruling // by server
	guards      host.Guards
	obstacle    string

	overrides []skillOverrides
	// setupHidSkills is set while the user's settings are as the first release's setup
	// left them, which hid every skill from the model to let the gateway offer it.
	setupHidSkills bool

	// listStamps leave out the state file, which changes all the time.
	listStamps []stamp.Stamp
}

var cache host.Cache[*rules]

func readRules(dir string) *rules { return cache.Get(dir, read).Rules }

func read(files *host.Reader, dir string) *rules {
	return readWithFlags(files, dir, parent.CommandLine())
}

func readWithFlags(files *host.Reader, dir string, commandLine []string) *rules {
	dir = paths.Resolve("", dir)
	r := &rules{dir: dir, root: host.MainCheckout(dir)}
	r.state = files.File(stateFile())
	r.project = r.state.Get("projects", filepath.ToSlash(r.root))
	if r.project.Get("disabledMcpServers").Texts() != nil {
		r.copied = files.File(config.UserFile()).Get("hosts", "claude", "projects", r.root, "mcpServers")
	}

	unrelated := len(files.Stamps())
	r.user = files.File(filepath.Join(folder(), "settings.json"))
	r.add(r.user)
	r.readProject(files)
	r.add(flagLayers(files, dir, commandLine)...)
	r.readManaged(files)
	r.listStamps = files.Stamps()[unrelated:]

	r.permissions = r.readPermissions()
	r.guards = host.GuardsIn(r.layers, "PreToolUse", toolPrefix)
	r.readApprovals()
	r.readBarred()
	r.readOverrides()
	return r
}

func (r *rules) add(trusted ...*host.File) {
	r.layers = append(r.layers, trusted...)
	r.trusted = append(r.trusted, trusted...)
}

// readProject reads the shared and the local settings. Claude Code skips those
// of the folders above the one that it starts in, but what they forbid is kept.
func (r *rules) readProject(files *host.Reader) {
	const shared, local = ".claude/settings.json", ".claude/settings.local.json"
	own := []string{filepath.Join(r.dir, shared), filepath.Join(r.dir, local), filepath.Join(r.root, local)}
	accepted := r.project.Get("hasTrustDialogAccepted").True()

	for _, f := range files.Files(append(host.ProjectLayers(r.dir, shared, local), own[2])...) {
		switch {
		case slices.Contains(r.layers, f):
		case slices.Contains(own, f.Path) && (accepted || isUsersOwn(f.Path)):
			r.add(f)
		default:
			r.layers = append(r.layers, f)
		}
	}
}

// isUsersOwn reports whether local settings did not come with the repository, which cannot vouch for itself.
func isUsersOwn(path string) bool {
	isLocal := filepath.Base(path) == "settings.local.json"
	return isLocal && paths.Resolve("", path) == path && !host.IsTracked(path)
}

// readManaged reads the administrator's settings. Those that a server sent
// take the place of the files, but what the files forbid is kept.
func (r *rules) readManaged(files *host.Reader) {
	onDisk := files.Files(filepath.Join(managedFolder(), "managed-settings.json"))
	onDisk = append(onDisk, files.Folder(filepath.Join(managedFolder(), "managed-settings.d"), ".json")...)
	remote := files.Files(filepath.Join(folder(), "remote-settings.json"))
	r.managed = slices.Concat(onDisk, remote)

	if remote.Get("permissions") == nil {
		r.add(onDisk...)
	} else {
		r.layers = append(r.layers, onDisk...)
	}
	r.add(remote...)

	if path := filepath.Join(managedFolder(), "managed-mcp.json"); files.Exists(path) {
		r.obstacle = path + " alone decides which servers run"
	}
	if place := host.SystemPolicy(files, "com.anthropic.claudecode", "ClaudeCode"); place != "" {
		r.obstacle = "the administrator's rules in " + place + " cannot be read"
	}
}

// approves reports whether the user has approved a server of the project's .mcp.json.
func (r *rules) approves(server string) bool {
	return r.rejected[server] == nil && (r.approvesAll || r.approved[server])
}

// readApprovals notes what the user has said about the servers of .mcp.json.
func (r *rules) readApprovals() {
	r.approved = map[string]bool{}
	approve := func(settings host.Value) {
		r.approvesAll = r.approvesAll || settings.Get("enableAllProjectMcpServers").True()
		for _, name := range settings.Get("enabledMcpjsonServers").Texts() {
			r.approved[name] = true
		}
	}
	approve(r.project)
	for _, f := range r.trusted {
		approve(f.Value)
	}

	r.rejected = map[string]*host.File{}
	reject := func(settings host.Value, f *host.File) {
		for _, name := range settings.Get("disabledMcpjsonServers").Texts() {
			r.rejected[name] = cmp.Or(r.rejected[name], f)
		}
	}
	reject(r.project, r.state)
	for _, f := range r.layers {
		reject(f.Value, f)
	}
}
