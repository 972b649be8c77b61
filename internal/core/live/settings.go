package live

import (
	"maps"
	"slices"
	"time"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/platform/stamp"
	"github.com/skillgate/skillgate/internal/servers/pool"
	"github.com/skillgate/skillgate/skill"
)

// configSpacing is the time between two looks at the configuration's files.
const configSpacing = 100 * time.Millisecond

// Settings are a configuration and its servers. They must not be changed.
type Settings struct {
	Config *config.Config
	Pool   *pool.Set
	// Withheld names the servers that are configured, but left out of Config and Pool.
	Withheld []string

	loaded  *config.Config // with those servers
	stamps  []stamp.Stamp
	failure error // of a later load, which left these in force
}

// Settings returns the configuration as its files now give it or, if they
// cannot be read any more, as they last did. It does not load the catalog.
func (k *Keeper) Settings() *Settings {
	if k.checkIsDue() {
		k.configuring.Lock()
		defer k.configuring.Unlock()
		if k.checkIsDue() && !k.released {
			k.followFiles()
			k.postponeCheck()
		}
	}
	return k.settings.Load()
}

func (k *Keeper) checkIsDue() bool { return int64(time.Since(k.group.opened)) >= k.nextCheck.Load() }
func (k *Keeper) postponeCheck() {
	k.nextCheck.Store(int64(time.Since(k.group.opened) + configSpacing))
}

func (k *Keeper) followFiles() {
	old := k.settings.Load()
	if stamp.AllHold(old.stamps) {
		if withheld := k.group.options.Withheld(old.loaded); !slices.Equal(withheld, old.Withheld) {
			next := k.hold(old.loaded, withheld)
			next.stamps, next.failure = old.stamps, old.failure
			k.settings.Store(next)
			old.Pool.Release()
			k.group.Announce()
		}
		return
	}
	kept := &Settings{Config: old.Config, Pool: old.Pool, Withheld: old.Withheld, loaded: old.loaded}
	for _, s := range old.stamps {
		kept.stamps = append(kept.stamps, stamp.Take(s.Path()))
	}

	kept.failure = k.configure()
	if kept.failure == nil {
		old.Pool.Release()
	} else {
		k.settings.Store(kept)
		if old.failure == nil || old.failure.Error() != kept.failure.Error() {
			k.group.options.Logger.Error("the configuration cannot be read, so the last good one stays in force", "error", kept.failure)
		}
	}
	k.group.Announce()
}

func (k *Keeper) configure() error {
	c, err := k.group.options.Load(k.user)
	if err != nil {
		return err
	}
	k.settings.Store(k.hold(c, k.group.options.Withheld(c)))
	return nil
}

func (k *Keeper) hold(loaded *config.Config, withheld []string) *Settings {
	c := *loaded
	c.Servers = maps.Clone(c.Servers)
	for _, name := range withheld {
		delete(c.Servers, name)
	}
	return &Settings{Config: &c, Pool: k.group.Pool.Hold(c.Servers), Withheld: withheld, loaded: loaded, stamps: c.Stamps}
}

// release gives up the servers, and follows the files no more.
func (k *Keeper) release() {
	k.configuring.Lock()
	defer k.configuring.Unlock()
	k.released = true
	k.settings.Load().Pool.Release()
}

// Problems returns all that is known to be wrong.
func (k *Keeper) Problems() []skill.Problem {
	s := k.load(Never)
	problems := slices.Concat(s.Config.Problems, k.group.modelProblems())
	if s.failure != nil {
		problems = append(problems, skill.Problem{
			Path: s.Config.Files[0], Severity: skill.Error, Message: s.failure.Error(),
			Remedy: "correct it; until then the last good configuration stays in force",
		})
	}
	return slices.Concat(problems, s.serverProblems(), s.Problems())
}

// serverProblems returns a problem for each server whose last start or listing failed.
func (s *Settings) serverProblems() []skill.Problem {
	var problems []skill.Problem
	for _, server := range s.Pool.All() {
		failure := server.Health().Error
		if failure == "" {
			continue
		}
		definition := s.Config.Servers[server.Name]
		remedy := "check its command, args and env"
		if definition.URL != "" {
			remedy = "check its url and headers, or log in"
		}
		problems = append(problems, skill.Problem{
			Path: definition.File, Line: definition.Line, Severity: skill.Error, Message: failure,
			Remedy: remedy + "; then `skillgate status --check` tries again",
		})
	}
	return problems
}
