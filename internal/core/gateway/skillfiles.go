package gateway

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/skillgate/skillgate/internal/core/catalog"
	"github.com/skillgate/skillgate/internal/core/policy"
)

// SkillFile returns one of the files inside a skill's folder, if the model may read it.
func (r *Run) SkillFile(ctx context.Context, e catalog.Entry, name string, caller Caller) ([]byte, error) {
	ruling, err := r.fileRuling(e, name, caller)
	if ruling.Verdict == policy.Ask {
		_, err = r.ask(ctx, Question{Use: fileUse(e, name), EveryTime: true}, ruling, caller)
	}
	switch {
	case err != nil:
		return nil, err
	case e.Prompt != nil:
		return nil, fmt.Errorf("the skill %s has no files", e.Name)
	case e.Remote != nil:
		return r.remoteFile(ctx, e, name, caller)
	}
	s, err := e.Load()
	if err != nil {
		return nil, err
	}
	return s.ReadFile(name)
}

// WithholdsFile returns a test of whether the rules deny reading a skill's file.
func (r *Run) WithholdsFile(caller Caller) func(e catalog.Entry, name string) bool {
	j := r.judge(caller)
	return func(e catalog.Entry, name string) bool {
		_, err := j.skillFile(e, name)
		return err != nil
	}
}

func fileUse(e catalog.Entry, name string) policy.Use {
	return policy.Use{Tool: "Read", Path: filepath.Join(e.Skill.Dir, name)}
}

func (r *Run) fileRuling(e catalog.Entry, name string, caller Caller) (policy.Ruling, error) {
	j := r.judge(caller)
	err := r.checkOpenToModel(e)
	if _, byUser := r.invocation(e); err == nil && !byUser {
		_, err = j.rule(e.Use(), policy.Allow)
	}
	if err != nil {
		return policy.Ruling{Verdict: policy.Deny}, err
	}
	return j.skillFile(e, name)
}

// skillFile rules on reading a skill's file. That is part of following the
// skill, so it takes a rule that names the file to stop it: neither a default
// nor a list of allowed tools that lacks Read does.
func (j judge) skillFile(e catalog.Entry, name string) (policy.Ruling, error) {
	limits := policy.Limits{}.With(e.Name, nil, policy.InSkill(e.Skill.Disallowed, e.Skill.Dir))
	for _, limit := range j.limits.Skills {
		limits = limits.With(limit.Skill, nil, limit.Disallowed)
	}
	j.limits = limits
	ruling, err := j.rule(fileUse(e, name), policy.Allow)
	if ruling.ByDefault {
		return policy.Ruling{Verdict: policy.Allow, ByDefault: true}, nil
	}
	return ruling, err
}

// fileResult returns a file as a tool's result.
func fileResult(name string, data []byte) (json.RawMessage, error) {
	switch mediaType := http.DetectContentType(data); {
	case utf8.Valid(data) && !slices.Contains(data, 0):
		return TextResult(string(data)), nil
	case strings.HasPrefix(mediaType, "image/"):
		return fmt.Appendf(nil, `{"content":[{"type":"image","mimeType":%q,"data":%q}]}`, mediaType, base64.StdEncoding.EncodeToString(data)), nil
	default:
		return nil, fmt.Errorf("%s is not UTF-8 text (%s, %d bytes); use it by its path in the skill's folder", name, mediaType, len(data))
	}
}
