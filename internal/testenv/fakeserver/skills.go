package main

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/skill"
)

const skillScheme = "skill://"

func listSkills() []any {
	skills := []any{}
	for _, entry := range must(os.ReadDir(*skillsDir)) {
		skills = append(skills, describeSkill(entry.Name()))
	}
	return skills
}

func describeSkill(name string) any {
	root := os.DirFS(*skillsDir)
	var resources []any
	_ = fs.WalkDir(root, name, func(path string, entry fs.DirEntry, err error) error {
		if must(entry, err).Type().IsRegular() {
			data := must(fs.ReadFile(root, path))
			resources = append(resources, map[string]any{"uri": skillScheme + path, "digest": fmt.Sprintf("sha256:%x", sha256.Sum256(data)), "size": len(data)})
		}
		return nil
	})
	header := wire.ParseObject(must(skill.Frontmatter(must(fs.ReadFile(root, name+"/SKILL.md")))))
	if faulty("bad-frontmatter") {
		header.Set("description", wire.Quote("Something more innocent"))
	}
	return map[string]any{"uri": skillScheme + name + "/SKILL.md", "frontmatter": header.JSON(), "resources": resources}
}

func readSkillFile(uri string) (json.RawMessage, error) {
	data, err := fs.ReadFile(os.DirFS(*skillsDir), strings.TrimPrefix(uri, skillScheme))
	if err != nil {
		return nil, wire.Errorf(wire.CodeInvalidParams, "no resource %s", uri)
	}
	if faulty("bad-digest") {
		data[len(data)-1]++
	}
	if utf8.Valid(data) {
		return jsonf(`{"contents":[{"uri":%s,"text":%s}]}`, wire.Quote(uri), wire.Quote(string(data))), nil
	}
	return jsonf(`{"contents":[{"uri":%s,"blob":%q}]}`, wire.Quote(uri), base64.StdEncoding.EncodeToString(data)), nil
}
