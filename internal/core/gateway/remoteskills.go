package gateway

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/core/catalog"
	"github.com/skillgate/skillgate/internal/format/plain"
	"github.com/skillgate/skillgate/internal/format/wire"
	"github.com/skillgate/skillgate/internal/servers/upstream"
	"github.com/skillgate/skillgate/skill"
)

func (r *Run) remoteFile(ctx context.Context, e catalog.Entry, name string, caller Caller) ([]byte, error) {
	server, err := r.Server(e.Server, caller)
	if err != nil {
		return nil, err
	}
	return server.ReadSkillFile(ctx, e.Remote, name)
}

func (r *Run) readRemoteSkill(ctx context.Context, e catalog.Entry, caller Caller) (*skill.Skill, error) {
	file, err := r.remoteFile(ctx, e, "SKILL.md", caller)
	if err != nil {
		return nil, err
	}
	s, err := e.Parse(file)
	if err != nil {
		return nil, err
	}
	// The model has no folder to look in.
	if files := upstream.SkillFiles(e.Remote); len(files) > 0 {
		const budget = 2000
		s.Body += fmt.Sprintf("\n\nThis skill's files, which %s reads: %s", SkillShow, plain.OneLine(fitList(files, budget)))
	}
	return s, nil
}

// readPrompt has a server fill in one of its prompts, and makes a skill of the text.
func (r *Run) readPrompt(ctx context.Context, e catalog.Entry, arguments string, caller Caller) (*skill.Skill, error) {
	params, _ := json.Marshal(map[string]any{
		"name":      wire.ParseObject(e.Prompt).Get("name"),
		"arguments": promptArguments(e.Skill.Arguments, arguments),
	})
	result, err := r.Request(ctx, e.Server, "prompts/get", params, caller)
	if err != nil {
		return nil, fmt.Errorf("load %s: %w", strings.TrimSpace(e.Name+" "+e.Skill.ArgumentHint), err)
	}

	var paragraphs []string
	for _, message := range wire.ParseArray(wire.ParseObject(result).Get("messages")) {
		paragraphs = append(paragraphs, contentText(wire.ParseObject(message).Get("content")))
	}
	s := *e.Skill
	s.Body = strings.Join(paragraphs, "\n\n")
	return &s, nil
}

// promptArguments gives a prompt's named arguments their values from one line:
// a JSON object, or words in order or as name=value. The last takes the rest.
func promptArguments(names []string, line string) map[string]string {
	values := map[string]string{}
	if line == "" || len(names) == 0 || json.Unmarshal([]byte(line), &values) == nil && values != nil {
		return values
	}
	values = map[string]string{}

	var unnamed []string
	for _, word := range skill.SplitArguments(line) {
		if name, value, ok := strings.Cut(word, "="); ok && slices.Contains(names, name) {
			values[name] = value
		} else {
			unnamed = append(unnamed, word)
		}
	}
	open := slices.DeleteFunc(slices.Clone(names), func(name string) bool { _, set := values[name]; return set })
	for i, name := range open[:min(len(open), len(unnamed))] {
		values[name] = unnamed[i]
		if i == len(open)-1 {
			values[name] = strings.Join(unnamed[i:], " ")
		}
	}
	return values
}
