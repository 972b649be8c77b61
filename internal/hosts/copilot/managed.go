package copilot

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/hosts/host"
)

// managed are an administrator's settings: the device's file, and the CLI's copies of an enterprise's.
type managed struct {
	layers     host.Layers
	root       string // of the workspace
	unreadable string // says where there are more
}

func readManaged(files *host.Reader, dir string) managed {
	const name = "managed-settings.json"
	device := host.SystemPath("/etc/github-copilot/"+name, "/Library/Application Support/GitHubCopilot/"+name, filepath.Join(os.Getenv("ProgramFiles"), "GitHubCopilot", name))
	userCache, _ := os.UserCacheDir() // fails only without a home
	copies := filepath.Join(cmp.Or(os.Getenv("COPILOT_CACHE_HOME"), filepath.Join(userCache, "copilot")), "managed-settings")
	dirs := config.ProjectDirs(dir)
	m := managed{layers: append(files.Files(device), files.Folder(copies, ".json")...), root: dirs[len(dirs)-1]}
	if place := host.SystemPolicy(files, "com.github.copilot", "GitHubCopilot"); place != "" {
		m.unreadable = place + " has an administrator's rules, which the gateway cannot read"
	}
	return m
}

// setting returns a key's values at any depth, since a copy may wrap the settings.
func setting(f *host.File, key string) []gjson.Result {
	return wire.View(f.Value).Get("@dig:" + key).Array()
}

// judgeServer refuses every server under a list that goes by commands or
// addresses, since those of the gateway are all that the CLI would check.
func (m managed) judgeServer(server string) policy.Ruling {
	const allowed, denied = "allowedMcpServers", "deniedMcpServers"
	for _, f := range m.layers {
		if slices.ContainsFunc(setting(f, allowed), gjson.Result.IsArray) {
			return f.Ruling(policy.Deny, "the administrator's "+allowed, allowed)
		}
		for _, list := range setting(f, denied) {
			for _, entry := range list.Array() {
				if name := entry.Get("serverName"); !name.Exists() || name.Str == server {
					return f.Ruling(policy.Deny, "the administrator's "+denied, denied)
				}
			}
		}
	}
	return policy.Ruling{}
}

func (m managed) forbidsAllowAll() bool {
	return slices.ContainsFunc(m.layers, func(f *host.File) bool {
		return slices.ContainsFunc(setting(f, "disableBypassPermissionsMode"), func(v gjson.Result) bool { return v.Str == "disable" })
	})
}

func (m managed) judgeRead(use policy.Use) policy.Ruling {
	if use.Tool != "Read" {
		return policy.Ruling{}
	}
	for _, verdict := range []policy.Verdict{policy.Deny, policy.Ask} {
		for _, f := range m.layers {
			for _, list := range setting(f, "permissions."+string(verdict)) {
				for _, rule := range host.Value(list.Raw).Texts() {
					if kind, glob := host.SplitRule(rule); kind == "Read" && host.DeniesRead(m.rooted(glob), use) {
						ruling := f.Ruling(verdict, rule, string(verdict), rule)
						ruling.EveryTime = verdict == policy.Ask
						return ruling
					}
				}
			}
		}
	}
	return policy.Ruling{}
}

// rooted rewrites a glob in which // is the file system's root, and / the workspace's.
func (m managed) rooted(glob string) string {
	switch {
	case strings.HasPrefix(glob, "//"):
		return glob[1:]
	case strings.HasPrefix(glob, "/"):
		return filepath.ToSlash(m.root) + glob
	}
	return cmp.Or(glob, "/**")
}
