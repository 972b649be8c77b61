package catalog

import (
	"encoding/binary"
	"encoding/json"

	"github.com/skillgate/skillgate/skill"
)

// A coder writes values or reads them back, so that each record's fields are
// listed once. JSON would take most of the time of a command that reads them all.
type coder struct {
	reading bool
	bytes   []byte // written so far, or yet to be read
}

func encode(code func(*coder)) []byte {
	c := coder{bytes: make([]byte, 0, 512)}
	code(&c)
	return c.bytes
}

func decode(record []byte, code func(*coder)) { code(&coder{reading: true, bytes: record}) }

func (c *coder) number(n *int) {
	if !c.reading {
		c.bytes = binary.AppendVarint(c.bytes, int64(*n))
		return
	}
	value, size := binary.Varint(c.bytes)
	*n = int(value)
	c.bytes = c.bytes[size:]
}

func (c *coder) flag(flags ...*bool) {
	for _, flag := range flags {
		var n int
		if *flag {
			n = 1
		}
		c.number(&n)
		if c.reading {
			*flag = n == 1
		}
	}
}

func codeBytes[T ~string | ~[]byte](c *coder, value *T) {
	size := len(*value)
	c.number(&size)
	if !c.reading {
		c.bytes = append(c.bytes, *value...)
	} else if size > 0 {
		*value = T(c.bytes[:size:size])
		c.bytes = c.bytes[size:]
	}
}

// codeList tells a nil list from an empty one.
func codeList[T any](c *coder, list *[]T, codeItem func(*coder, *T)) {
	size := len(*list)
	if *list == nil {
		size = -1
	}
	c.number(&size)
	if c.reading && size >= 0 {
		*list = make([]T, size)
	}
	for i := range *list {
		codeItem(c, &(*list)[i])
	}
}

func (c *coder) text(texts ...*string) {
	for _, text := range texts {
		codeBytes(c, text)
	}
}

func (c *coder) texts(lists ...*[]string) {
	for _, list := range lists {
		codeList(c, list, codeBytes)
	}
}

func (e *Entry) code(c *coder) {
	codeBytes(c, &e.Kind)
	codeBytes(c, &e.Source)
	c.text(&e.Name, &e.Description, &e.Server, &e.Tool)
	c.texts(&e.Hides)
	for _, raw := range []*json.RawMessage{&e.Definition, &e.Prompt, &e.Remote} {
		codeBytes(c, raw)
	}
	isSkill := e.Skill != nil
	c.flag(&e.AppOnly, &e.standalone, &isSkill)
	if !isSkill {
		return
	}
	if c.reading {
		e.Skill = &skill.Skill{Description: e.Description}
	}

	// The body and the metadata are read from the file when they are needed.
	s := e.Skill
	c.text(&s.Name, &s.WhenToUse, &s.ArgumentHint, &s.Model, &s.License, &s.Compatibility)
	c.text(&s.Path, &s.Dir, &s.Alias, &s.Plugin, &s.PluginRoot, &s.Within)
	c.texts(&s.Triggers, &s.Paths, &s.Arguments, &s.AllowedTools, &s.Preapproved, &s.Disallowed, &s.NeedsHost)
	c.flag(&s.UserInvocable, &s.ModelInvocable)
	c.number(&s.Priority)
}

func (s *Summary) code(c *coder) {
	for _, count := range []*int{&s.Skills, &s.ModelSkills, &s.Tools, &s.Rejected} {
		c.number(count)
	}
	codeServer(c, &s.OwnTools)
	codeList(c, &s.Servers, codeServer)
	codeList(c, &s.AlwaysOn, (*coder).number)
}

func codeServer(c *coder, s *Server) {
	c.text(&s.Name, &s.Purpose, &s.Instructions)
	c.flag(&s.Listed, &s.Closed)
	for _, count := range []*int{&s.Tools, &s.Skills, &s.Resources} {
		c.number(count)
	}
}

func codeProblems(c *coder, problems *[]skill.Problem) {
	codeList(c, problems, func(c *coder, p *skill.Problem) {
		codeBytes(c, &p.Severity)
		c.text(&p.Path, &p.Message, &p.Remedy)
		c.number(&p.Line)
	})
}
