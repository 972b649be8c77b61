package mcpserver

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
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

// skillRecords returns one page of skills/list: the skills that the user may
// invoke, after the one that the cursor names.
func skillRecords(g *gateway.Gateway, log *slog.Logger, cursor string) (records []json.RawMessage, next string) {
	var last string
	for e := range known(g).All(route.Skill) {
		if e.Name <= cursor || !e.Skill.UserInvocable || e.Prompt != nil {
			continue
		}
		if len(records) == skillsPerPage {
			return records, last
		}
		record, err := recordOf(e)
		if err != nil {
			log.Debug("a skill is offered as a prompt only", "skill", e.Name, "reason", err)
			continue
		}
		records, last = append(records, record), e.Name
	}
	return records, ""
}

// GetSkill answers skills/get.
func (rs *resourceSet) GetSkill(ctx context.Context, params wire.Object, caller gateway.Caller) (json.RawMessage, error) {
	uri := wire.Text(params.Get("uri"))
	e, file, ok := offeredAt(rs.g, uri)
	if !ok {
		result, _, err := rs.relay(ctx, "skills/get", params, caller)
		return result, err
	}
	record, err := recordOf(e)
	if err != nil || file != skillFileName {
		return nil, &NoResourceError{uri}
	}
	return wire.Object{{Key: "skill", Value: record}}.JSON(), nil
}

// offeredAt returns the local skill that a URI leads into, and the file in it.
func offeredAt(g *gateway.Gateway, uri string) (e catalog.Entry, file string, ok bool) {
	escaped, ours := strings.CutPrefix(uri, skillScheme)
	rest, err := url.PathUnescape(escaped)
	if !ours || err != nil {
		return e, "", false
	}
	name, file, _ := strings.Cut(rest, "/")
	e, ok = g.Snapshot(context.Background(), live.Recent).Find(route.Skill, name)
	return e, file, ok && e.Name == name && e.Server == "" && e.Skill.UserInvocable
}

func skillURI(e catalog.Entry, file string) string {
	return skillScheme + (&url.URL{Path: e.Name + "/" + file}).EscapedPath()
}

// recordOf describes a skill. Files are served unchanged, so one that only a
// lenient loader can read has no record.
func recordOf(e catalog.Entry) (json.RawMessage, error) {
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
		{Key: "resources", Value: manifest(e, s)},
	}.JSON(), nil
}

// manifest lists a skill's files with their digests, or says that it cannot.
func manifest(e catalog.Entry, s *skill.Skill) json.RawMessage {
	dynamic := wire.Quote("dynamic")
	files, err := s.Files()
	files = slices.DeleteFunc(files, func(file string) bool { return file == filepath.Base(s.Path) })
	if err != nil || len(files) >= maxListedFiles {
		return dynamic
	}
	var listed []string
	total := 0
	for _, file := range slices.Insert(files, 0, skillFileName) {
		data, err := s.ReadFile(file)
		if total += len(data); err != nil || total > maxListedBytes {
			return dynamic
		}
		listed = append(listed, fmt.Sprintf(`{"uri":%s,"digest":"sha256:%x","size":%d}`,
			wire.Quote(skillURI(e, file)), sha256.Sum256(data), len(data)))
	}
	return json.RawMessage("[" + strings.Join(listed, ",") + "]")
}

// readOffered answers resources/read with a skill's file, byte for byte.
func readOffered(ctx context.Context, run *gateway.Run, e catalog.Entry, file, uri string, caller gateway.Caller) (json.RawMessage, error) {
	data, err := run.SkillFile(ctx, e, file, caller)
	if _, refused := errors.AsType[*gateway.Refusal](err); refused {
		return nil, err
	} else if err != nil {
		return nil, &NoResourceError{uri}
	}
	key, value, mediaType := "blob", base64.StdEncoding.EncodeToString(data), "application/octet-stream"
	if utf8.Valid(data) {
		key, value, mediaType = "text", string(data), "text/plain"
	}
	if path.Ext(file) == ".md" {
		mediaType = "text/markdown"
	} else {
		mediaType = cmp.Or(mime.TypeByExtension(path.Ext(file)), mediaType)
	}
	return fmt.Appendf(nil, `{"contents":[{"uri":%s,"mimeType":%q,%q:%s}]}`, wire.Quote(uri), mediaType, key, wire.Quote(value)), nil
}
