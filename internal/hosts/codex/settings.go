package codex

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/hosts/host"
	"github.com/skillgate/skillgate/internal/hosts/parent"
	"github.com/skillgate/skillgate/internal/platform/paths"
)

func folder() string {
	return cmp.Or(os.Getenv("CODEX_HOME"), filepath.Join(config.Home(), ".codex"))
}

func systemFile(name string) string {
	return filepath.Join(host.SystemPath("/etc/codex", "/etc/codex", `C:\ProgramData\OpenAI\Codex`), name)
}

// rules are all that Codex's settings say, for a session in one folder.
type rules struct {
	layers         host.Layers
	requirements   *host.File // the administrator's
	guards         host.Guards
	disabledSkills map[string]*host.File
	obstacle       string
}

var cache host.Cache[*rules]

func read(files *host.Reader, dir string) *rules {
	commandLine := parent.CommandLine()
	// Other programs have flags of the same letters.
	if len(commandLine) == 0 || !strings.HasPrefix(filepath.Base(commandLine[0]), "codex") {
		commandLine = nil
	}
	return readWithFlags(files, dir, commandLine)
}

func readWithFlags(files *host.Reader, dir string, commandLine []string) *rules {
	dir = paths.Resolve("", dir)
	flags, profile := flagLayers(commandLine)

	layers := files.Files(systemFile("config.toml"), filepath.Join(folder(), "config.toml"))
	if profile != "" {
		layers = append(layers, files.Files(filepath.Join(folder(), profile+".config.toml"))...)
	}
	hooks := files.Files(filepath.Join(folder(), "hooks.json"))
	if trusts(append(layers, flags...), dir) {
		hooks = append(hooks, files.Files(host.ProjectLayers(dir, ".codex/hooks.json")...)...)
		layers = append(layers, files.Files(host.ProjectLayers(dir, ".codex/config.toml")...)...)
	}
	layers = append(layers, flags...)
	layers = append(layers, files.Files(systemFile("managed_config.toml"))...)

	r := &rules{layers: layers, requirements: files.File(systemFile("requirements.toml"))}
	r.readSkills()
	r.guards = host.GuardsIn(append(hooks, layers...), "PreToolUse", toolPrefix)
	if path := host.SystemPolicy(files, "com.openai.codex", ""); path != "" {
		r.obstacle = "the administrator's rules in " + path + " cannot be read"
	}
	return r
}

// trusts reports whether Codex reads a project's settings. The nearest folder that has an entry decides.
func trusts(layers host.Layers, dir string) bool {
	for _, project := range append(config.ProjectDirs(dir), host.MainCheckout(dir)) {
		if level := layers.Get("projects", project, "trust_level"); level != nil {
			return level.Text() == "trusted"
		}
	}
	return false
}

// flagLayers returns the settings that Codex was given as flags, and the profile that they choose.
func flagLayers(commandLine []string) (layers host.Layers, profile string) {
	set := func(key, value string) {
		const name = "Codex's command line.toml"
		f := host.ParseFile(name, []byte(key+"="+value))
		if f.Err != nil { // a bare word is a string
			f = host.ParseFile(name, []byte(key+"="+string(wire.Quote(value))))
		}
		f.Path = strings.TrimSuffix(name, ".toml")
		layers = append(layers, f)
	}
	for i, word := range commandLine {
		flag, value, joined := strings.Cut(word, "=")
		if !joined && i+1 < len(commandLine) {
			value = commandLine[i+1]
		}
		switch flag {
		case "-c", "--config":
			key, setting, _ := strings.Cut(value, "=")
			set(key, setting)
		case "-p", "--profile":
			profile = value
		case "-a", "--ask-for-approval":
			set("approval_policy", value)
		case "-s", "--sandbox":
			set("sandbox_mode", value)
		case "--yolo", "--dangerously-bypass-approvals-and-sandbox":
			set("approval_policy", "never")
			set("sandbox_mode", fullAccess)
		}
	}
	return layers, profile
}
