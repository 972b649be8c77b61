//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/skillgate/skillgate/bench/rig"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/skill"
)

func skillName(i int) string { return fmt.Sprintf("skill-%05d", i) }

// writeSkills fills the project with skills of 4 KB and returns their root.
// Each takes another passage of the real skills, so that the words are real.
func (b *bench) writeSkills(h home, count int) string {
	const size, descriptionSize = 4000, 200
	skills, _ := skill.Discover(b.skillDir, nil)
	var all strings.Builder
	for _, s := range skills {
		all.WriteString(s.Description + "\n\n" + s.Body + "\n")
	}
	text := all.String()
	root := filepath.Join(h.Project, ".claude", "skills")

	for i := range count {
		start := i * size % (len(text) - size)
		description := strings.Join(strings.Fields(strings.ToValidUTF8(text[start:start+descriptionSize], "")), " ")
		body := strings.ToValidUTF8(text[start+descriptionSize:start+size], "")
		file := fmt.Sprintf("---\nname: %s\ndescription: %q\n---\n\n%s\n", skillName(i), description, body)
		rig.Check(rig.WriteFile(filepath.Join(root, skillName(i), "SKILL.md"), []byte(file)))
	}
	return root
}

// writeServers writes tools/list results of up to 1,000 tools each, which are the
// real tools over again under new names, and returns their folder.
func (b *bench) writeServers(count int) string {
	const perServer = 1000
	var tools []json.RawMessage
	for _, file := range rig.Must(filepath.Glob(filepath.Join(b.serverDir, "*.json"))) {
		tools = append(tools, wire.ParseArray(wire.ParseObject(rig.Must(os.ReadFile(file))).Get("tools"))...)
	}

	dir := rig.Must(os.MkdirTemp(b.Dir, "servers-"))
	for first := 0; first < count; first += perServer {
		var list []json.RawMessage
		for i := first; i < min(count, first+perServer); i++ {
			tool := wire.ParseObject(tools[i%len(tools)])
			tool.Set("name", wire.Quote(fmt.Sprintf("%s_%d", wire.Text(tool.Get("name")), i)))
			list = append(list, tool.JSON())
		}
		rig.Check(rig.WriteFile(filepath.Join(dir, fmt.Sprintf("server%d.json", first/perServer)), rig.Must(json.Marshal(map[string]any{"tools": list}))))
	}
	return dir
}
