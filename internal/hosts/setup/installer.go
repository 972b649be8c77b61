package setup

import (
	"os/exec"
	"slices"

	"github.com/skillgate/skillgate/internal/hosts/host"
)

// An Installer is what a host's description has under Setup.
type Installer interface {
	// Signs returns paths and programs, any of which shows that the host is installed.
	Signs() (paths, programs []string)
	// Open reads the host's settings for one plan. It edits nothing.
	Open(*Planner) Adapter
}

// An Adapter knows one host's files, as they are for one plan.
type Adapter interface {
	// Servers returns the host's servers, as [Planner.ReadServers] reads them.
	Servers() []*Server
	// Install puts the gateway into the user's files. Setup takes the moved servers out.
	Install(moved []*Server)
	// Share puts the gateway into the files of the project at [Planner.Root], for
	// the whole team. It is called only if the project has servers or the user named the host.
	Share(moved []*Server)
}

func installerOf(h host.Host) Installer { return h.Setup.(Installer) }

// Installed returns those of the hosts that this user has.
func Installed(hosts []host.Host) []host.Host {
	return slices.DeleteFunc(slices.Clone(hosts), func(h host.Host) bool { return !hasSettings(h) && !hasProgram(h) })
}

func hasSettings(h host.Host) bool {
	paths, _ := installerOf(h).Signs()
	return slices.ContainsFunc(paths, Exists)
}

func hasProgram(h host.Host) bool {
	_, programs := installerOf(h).Signs()
	return slices.ContainsFunc(programs, func(program string) bool {
		_, err := exec.LookPath(program)
		return err == nil
	})
}
