package host

import (
	"strings"
	"sync"

	"github.com/skillgate/skillgate/internal/core/policy"
	"github.com/skillgate/skillgate/internal/platform/stamp"
)

// Rules are what a host's own files say at one moment, for one folder.
type Rules interface {
	// Judge returns what the host would do with a use, in the use's mode. The
	// verdict is empty where the host has no say. It reads no file.
	Judge(policy.Use) policy.Ruling
	// Obstacle says why the rules for a server would not hold behind the
	// gateway, as when one cannot be read. It is empty if they would.
	Obstacle(server string) string
}

// A Reading is a host's rules, and the state of the files that they came from.
type Reading[T Rules] struct {
	Rules  T
	reader *Reader
}

// Judge is that of the rules, except that no tool runs unasked while a file,
// which might forbid it, cannot be read.
func (r *Reading[T]) Judge(use policy.Use) policy.Ruling {
	ruling := r.Rules.Judge(use)
	isTool := use.ServerTool != "" && use.Server != ServerName
	if failed := r.reader.failed; len(failed) > 0 && isTool && ruling.Verdict != policy.Deny {
		return policy.Ruling{Verdict: policy.Ask, Rule: "a file of rules that cannot be read", File: failed[0].Path, EveryTime: true}
	}
	return ruling
}

// Obstacle is that of the rules, or else a file that cannot be read.
func (r *Reading[T]) Obstacle(server string) string {
	if failed := r.reader.failed; len(failed) > 0 {
		return "its rules cannot be read: " + failed[0].Err.Error()
	}
	return r.Rules.Obstacle(server)
}

// Unreadable returns the files that could not be read.
func (r *Reading[T]) Unreadable() []*File { return r.reader.failed }

// A Cache keeps a host's rules for each folder, for as long as stats show no
// change in their files. The zero value is ready, and safe for concurrent use.
type Cache[T Rules] struct {
	mu       sync.Mutex
	readings map[string]*Reading[T]
}

// maxFolders bounds a cache, since a host's working folder may wander.
const maxFolders = 32

// Get returns the rules for a folder, and calls read if they may have changed.
func (c *Cache[T]) Get(dir string, read func(r *Reader, dir string) T) *Reading[T] {
	c.mu.Lock()
	last := c.readings[dir]
	c.mu.Unlock()
	if last != nil && stamp.AllHold(last.reader.stamps) {
		return last
	}

	reader := &Reader{files: map[string]*File{}}
	if last != nil {
		reader.earlier = last.reader.files
	}
	reading := &Reading[T]{Rules: read(reader, dir), reader: reader}
	reader.earlier = nil

	c.mu.Lock()
	defer c.mu.Unlock()
	if c.readings == nil || len(c.readings) >= maxFolders {
		c.readings = map[string]*Reading[T]{}
	}
	c.readings[dir] = reading
	return reading
}

// GatewayUse returns the use of one of the gateway's tools, as a host sees it.
func GatewayUse(tool string) policy.Use {
	return policy.Use{Tool: tool, Server: ServerName, ServerTool: tool}
}

// AskByDefault is the ruling on a tool that no rule names, in a host that asks about those.
func AskByDefault(title string) policy.Ruling {
	return policy.Ruling{Verdict: policy.Ask, Rule: title + " asks about a tool that no rule names", ByDefault: true}
}

// Hint returns one of the annotations of a use's tool.
func Hint(use policy.Use, name string) Value {
	return Value(use.Definition).Get("annotations", name)
}

// SkillNames returns the names by which a host may know the skill of a use.
func SkillNames(use policy.Use) []string { return append([]string{use.Skill}, use.Aliases...) }

// SplitRule splits Tool(detail) in two. A rule without parentheses has no detail.
func SplitRule(rule string) (tool, detail string) {
	tool, detail, _ = strings.Cut(strings.TrimSpace(rule), "(")
	return tool, strings.TrimSuffix(detail, ")")
}

// DeniesRead reports whether a glob of paths, in Skillgate's own form, takes in a use of Read.
func DeniesRead(glob string, use policy.Use) bool {
	return policy.Rules{Deny: []string{"Read(" + glob + ")"}}.Decide(use) == policy.Deny
}
