package upstream

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/skill"
)

const skillFile = "SKILL.md"

var errMismatch = errors.New("does not match the server's listing")

// A skillEntry is one skill as the skills extension lists it.
type skillEntry struct {
	URI         string
	Frontmatter json.RawMessage
	Resources   json.RawMessage // a list of skillResource, or "dynamic"
}

type skillResource struct {
	URI    string
	Digest string
	Size   int
}

// files returns the skill's files by their paths inside its folder.
func (e skillEntry) files() map[string]skillResource {
	files := map[string]skillResource{}
	for _, raw := range wire.ParseArray(e.Resources) {
		var resource skillResource
		if json.Unmarshal(raw, &resource) != nil {
			continue
		}
		escaped, inside := strings.CutPrefix(resource.URI, e.folder())
		if name, err := url.PathUnescape(escaped); inside && err == nil && fs.ValidPath(name) {
			files[name] = resource
		}
	}
	return files
}

func (e skillEntry) folder() string { return strings.TrimSuffix(e.URI, skillFile) }

// SkillFiles returns the sorted paths of the files that a skill in
// [Listing.Skills] lists besides SKILL.md.
func SkillFiles(entry json.RawMessage) []string {
	var e skillEntry
	_ = json.Unmarshal(entry, &e) // a malformed one has none
	files := e.files()
	delete(files, skillFile)
	return slices.Sorted(maps.Keys(files))
}

// ReadSkillFile fetches a file of a skill in [Listing.Skills] by its path in
// the skill's folder; "" is SKILL.md. It refuses a file that the skill does not
// list, or whose size, digest or frontmatter is not as listed.
func (s *Server) ReadSkillFile(ctx context.Context, entry json.RawMessage, file string) ([]byte, error) {
	file = path.Clean(cmp.Or(file, skillFile))
	data, err := s.readSkillFile(ctx, entry, file)
	if !errors.Is(err, errMismatch) {
		return data, err
	}
	// The listing may be a day old, and the skill edited since.
	params := wire.Object{{Key: "uri", Value: wire.ParseObject(entry).Get("uri")}}
	result, getErr := s.Request(ctx, "skills/get", params.JSON(), Caller{})
	fresh := wire.ParseObject(result).Get("skill")
	if getErr != nil || !wire.Equal(wire.ParseObject(fresh).Get("uri"), params.Get("uri")) {
		return nil, err
	}
	return s.readSkillFile(ctx, fresh, file)
}

func (s *Server) readSkillFile(ctx context.Context, entry json.RawMessage, file string) ([]byte, error) {
	var e skillEntry
	if err := json.Unmarshal(entry, &e); err != nil {
		return nil, fmt.Errorf("server %q lists a malformed skill: %w", s.name, err)
	}
	resource, listed := e.files()[file]
	if !listed {
		if wire.Text(e.Resources) != "dynamic" || !fs.ValidPath(file) {
			return nil, fmt.Errorf("server %q lists no file %q in %s", s.name, file, e.URI)
		}
		resource.URI = e.folder() + (&url.URL{Path: file}).EscapedPath()
	}
	data, err := s.readResource(ctx, resource.URI)
	if err != nil {
		return nil, err
	}

	var differs string
	switch {
	case listed && fmt.Sprintf("sha256:%x", sha256.Sum256(data)) != resource.Digest:
		differs = "digest"
	case listed && len(data) != resource.Size:
		differs = "size"
	case file == skillFile && !hasFrontmatter(data, e.Frontmatter):
		differs = "frontmatter"
	default:
		return data, nil
	}
	return nil, fmt.Errorf("server %q: the %s of %s %w", s.name, differs, resource.URI, errMismatch)
}

func hasFrontmatter(data []byte, want json.RawMessage) bool {
	got, err := skill.Frontmatter(data)
	return err == nil && wire.Equal(got, want)
}

func (s *Server) readResource(ctx context.Context, uri string) ([]byte, error) {
	result, err := s.Request(ctx, "resources/read", wire.Object{{Key: "uri", Value: wire.Quote(uri)}}.JSON(), Caller{})
	if refusal, ok := errors.AsType[*wire.Error](err); ok {
		return nil, s.describe(ctx, fmt.Errorf("%s: %w", uri, refusal))
	} else if err != nil {
		return nil, err
	}
	contents := wire.View(result).Get("contents.0")
	if blob := contents.Get("blob"); blob.Exists() {
		return base64.StdEncoding.DecodeString(blob.Str)
	}
	return []byte(contents.Get("text").Str), nil
}
