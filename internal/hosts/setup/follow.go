package setup

import (
	"encoding/json"
	"fmt"
	"path/filepath"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/format/edit"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/platform/stamp"
	"github.com/skillgate/skillgate/skill"
)

// A Follower adds to a configuration the servers whose definitions stay in a
// host's files, as they are at this moment.
type Follower struct {
	config *config.Config
	files  files
}

// Follow returns a follower for a configuration that is being loaded.
func Follow(c *config.Config) *Follower { return &Follower{config: c, files: newFiles(nil)} }

// Open reads a file, of a project if one is named. One that cannot be read is a problem, and empty.
func (f *Follower) Open(project, path string) *File {
	path = filepath.Join(project, path)
	f.config.Stamps = append(f.config.Stamps, stamp.Take(path))
	file, err := f.files.load(project, path)
	if err != nil {
		f.report(path, "its servers are missing: "+err.Error())
	}
	return file
}

// ProjectFiles opens the files of these names that the working folder's project has, outermost first.
func (f *Follower) ProjectFiles(names ...string) []*File {
	var found []*File
	for _, project := range ProjectsOf(f.config.Dir) {
		for _, name := range names {
			if file := f.Open(project, name); file.Exists() {
				found = append(found, file)
			}
		}
	}
	return found
}

// isUsersOwn reports whether the gateway has a server that the host had for every project.
func (f *Follower) isUsersOwn(name string) bool {
	entry := f.config.Servers[name].Entry
	return entry.Host != "" && entry.Project == ""
}

// Yield withdraws one of the user's servers, in a project where the host runs another of its name.
func (f *Follower) Yield(name string) {
	if f.isUsersOwn(name) {
		delete(f.config.Servers, name)
	}
}

// YieldTo is [Follower.Yield] for all the servers at a path in the project's files of these names.
func (f *Follower) YieldTo(at edit.Path, names ...string) {
	for _, file := range f.ProjectFiles(names...) {
		for _, name := range file.Keys(at...) {
			f.Yield(name)
		}
	}
}

func (f *Follower) report(path, message string) {
	f.config.Problems = append(f.config.Problems, skill.Problem{
		Path: path, Severity: skill.Error, Message: message,
		Remedy: fmt.Sprintf("correct the file, or give the host its servers back with `skillgate setup --undo %s`", f.config.Host),
	})
}

// Add takes in a server, in place of any other of its name.
func (f *Follower) Add(s *Server) {
	c := f.config
	if c.Definitions[s.Name].Disabled && c.Definitions[s.Name].Target == "" {
		return // `skillgate mcp disable`
	}
	delete(c.Servers, s.Name)
	if s.off {
		return
	}
	c.Stamps = append(c.Stamps, stamp.Take(s.File.Path))
	server, err := s.definition(c.Host, c.Dir)
	switch {
	case !s.Moves():
		f.report(s.File.Path, fmt.Sprintf("server %q: %s", s.Name, s.stays))
	case err != nil:
		f.report(s.File.Path, fmt.Sprintf("server %q: %v", s.Name, err))
	default:
		server.File = s.File.Path
		server.Line = 0
		c.AddServer(s.Name, server)
	}
}

// AddEntry is [Follower.Add] for an entry in a host's format.
func (f *Follower) AddEntry(file *File, name string, entry json.RawMessage, format Format) {
	s := &Server{Name: name, Project: file.Project, File: file}
	format.ReadInto(s, entry)
	f.Add(s)
}

// AddMerged is the other half of [Planner.SwitchOffInPlace]. The entry that setup
// switched off in the user's file switches off a project's of the same name too,
// so the gateway runs what the host would have made of the two.
func (f *Follower) AddMerged(userFile string, projects []*File, at edit.Path, key string, format func() Format) {
	merged := map[string]json.RawMessage{}
	nearest := map[string]*File{}
	for _, file := range projects {
		for _, name := range file.Keys(at...) {
			merged[name] = merge(merged[name], file.Get(at.To(name)...))
			nearest[name] = file
		}
	}
	for _, name := range sortedKeys(merged) {
		if !f.isUsersOwn(name) {
			continue
		}
		base := wire.ParseObject(f.Open("", userFile).Get(at.To(name)...))
		if wire.ParseObject(merged[name]).Get(key) != nil {
			delete(f.config.Servers, name) // the project has switched it off, or on in the host
		} else if base.Get(key) != nil {
			base.Delete(key)
			f.AddEntry(nearest[name], name, merge(base.JSON(), merged[name]), format())
		}
	}
}

// merge lays one value over another, member by member if both are objects.
func merge(under, over json.RawMessage) json.RawMessage {
	object := wire.ParseObject(under)
	if object == nil || over[0] != '{' {
		return over
	}
	for _, member := range wire.ParseObject(over) {
		object.Set(member.Key, merge(object.Get(member.Key), member.Value))
	}
	return object.JSON()
}
