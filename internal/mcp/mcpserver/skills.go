package mcpserver

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"mime"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/skillgate/skillgate/internal/core/catalog"
	"github.com/skillgate/skillgate/internal/core/gateway"
	"github.com/skillgate/skillgate/internal/core/live"
	"github.com/skillgate/skillgate/internal/core/route"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/skill"
)

// This file offers the user's skills through MCP's skills extension.

const (
	skillScheme   = "skill://skillgate/"
	skillFileName = "SKILL.md"

	// Listing a skill reads all its files, so lists come in pages.
	skillsPerPage = 100

	// The extension's limits. A larger skill is offered without digests.
	maxListedFiles = 512
	maxListedBytes = 16 << 20
)

// A fileTest says whether a skill's file may be shown.
type fileTest func(e catalog.Entry, file string) bool

// skillFileTest is for resources, which the model can read without the user.
func skillFileTest(run *gateway.Run) fileTest {
	offers := run.Offers(gateway.Caller{})
	withholds := run.WithholdsFile(gateway.Caller{})
	active := run.Skills()
	return func(e catalog.Entry, file string) bool {
		invoked := slices.ContainsFunc(active, func(s gateway.ActiveSkill) bool { return s.ByUser && s.Name == e.Name })
		return (invoked || e.Skill.ModelInvocable && offers(e)) && !withholds(e, file)
	}
}

// listSkills returns the page after the skill that the cursor names.
func (r *request) listSkills(ctx context.Context) (json.RawMessage, error) {
	cursor := wire.Text(r.params.Get("cursor"))
	maySee := skillFileTest(r.run())
	var records []json.RawMessage
	var last string
	for e := range r.g.Snapshot(ctx, live.Settled).All(route.Skill) {
		if e.Name <= cursor || !e.Skill.UserInvocable || e.Prompt != nil || !maySee(e, skillFileName) {
			continue
		}
		if len(records) == skillsPerPage {
			page := wire.ParseObject(listResult("skills", records))
			page.Set("nextCursor", wire.Quote(last))
			return page.JSON(), nil
		}
		record, err := recordOf(e, maySee)
		if err != nil {
			r.log.Debug("a skill is offered as a prompt only", "skill", e.Name, "reason", err)
			continue
		}
		records = append(records, record)
		last = e.Name
	}
	return listResult("skills", records), nil
}

func (r *request) getSkill(ctx context.Context) (json.RawMessage, error) {
	uri := wire.Text(r.params.Get("uri"))
	e, file, ok := r.localSkillAt(ctx, uri)
	if !ok {
		result, _, err := r.relay(ctx, r.run(), r.method, r.relayed(), r.caller)
		return result, err
	}
	maySee := skillFileTest(r.run())
	if file != skillFileName || !maySee(e, file) {
		return nil, noResourceError{uri}
	}
	record, err := recordOf(e, maySee)
	if err != nil {
		return nil, noResourceError{uri}
	}
	return wire.Object{{Key: "skill", Value: record}}.JSON(), nil
}

// localSkillAt returns the user's skill that a URI leads into, and the file in it.
func (a *account) localSkillAt(ctx context.Context, uri string) (e catalog.Entry, file string, ok bool) {
	escaped, ours := strings.CutPrefix(uri, skillScheme)
	rest, err := url.PathUnescape(escaped)
	if !ours || err != nil {
		return e, "", false
	}
	name, file, _ := strings.Cut(rest, "/")
	e, ok = a.g.Snapshot(ctx, live.Recent).Find(route.Skill, name)
	return e, file, ok && e.Name == name && e.Server == "" && e.Skill.UserInvocable
}

func skillURI(e catalog.Entry, file string) string {
	return skillScheme + (&url.URL{Path: e.Name + "/" + file}).EscapedPath()
}

// recordOf describes a skill. Files are served unchanged, so one that only a
// lenient loader can read has no record.
func recordOf(e catalog.Entry, maySee fileTest) (json.RawMessage, error) {
	if e.Remote != nil {
		return e.Remote, nil
	}
	s, err := e.Load()
	if err != nil {
		return nil, err
	}
	source, err := s.ReadFile(skillFileName)
	if err != nil {
		return nil, err
	}
	frontmatter, err := skill.Frontmatter(source)
	if err != nil {
		return nil, err
	}
	header := wire.ParseObject(frontmatter)
	if wire.Text(header.Get("name")) != e.Name || strings.Contains(e.Name, "/") || wire.Text(header.Get("description")) == "" {
		return nil, errors.New("its header must give its name and description")
	}
	return wire.Object{
		{Key: "uri", Value: wire.Quote(skillURI(e, skillFileName))},
		{Key: "frontmatter", Value: frontmatter},
		{Key: "resources", Value: manifest(e, s, maySee)},
	}.JSON(), nil
}

// manifest lists a skill's files with their digests, or says that it cannot.
func manifest(e catalog.Entry, s *skill.Skill, maySee fileTest) json.RawMessage {
	dynamic := wire.Quote("dynamic")
	files, err := s.Files()
	files = slices.DeleteFunc(files, func(file string) bool { return file == filepath.Base(s.Path) || !maySee(e, file) })
	if err != nil || len(files) >= maxListedFiles {
		return dynamic
	}
	var listed []string
	total := 0
	for _, file := range slices.Insert(files, 0, skillFileName) {
		data, err := s.ReadFile(file)
		total += len(data)
		if err != nil || total > maxListedBytes {
			return dynamic
		}
		listed = append(listed, fmt.Sprintf(`{"uri":%s,"digest":"sha256:%x","size":%d}`,
			wire.Quote(skillURI(e, file)), sha256.Sum256(data), len(data)))
	}
	return json.RawMessage("[" + strings.Join(listed, ",") + "]")
}

// readSkillFile answers resources/read with a skill's file, byte for byte.
func (r *request) readSkillFile(ctx context.Context, e catalog.Entry, file, uri string) (json.RawMessage, error) {
	data, err := r.run().SkillFile(ctx, e, file, r.caller)
	if isRefusal(err) {
		return nil, err
	}
	if err != nil {
		return nil, noResourceError{uri}
	}
	content := object{"uri": uri, "mimeType": mediaTypeOf(file, data)}
	if utf8.Valid(data) {
		content["text"] = string(data)
	} else {
		content["blob"] = data // which JSON has in base64
	}
	return wire.Encode(object{"contents": []object{content}}), nil
}

func mediaTypeOf(file string, data []byte) string {
	switch known := mime.TypeByExtension(path.Ext(file)); {
	case path.Ext(file) == ".md":
		return "text/markdown"
	case known != "":
		return known
	case utf8.Valid(data):
		return "text/plain"
	}
	return "application/octet-stream"
}
