package skillfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/skillgate/skillgate/internal/format/wire"
)

// maxValues bounds what aliases in a header may expand to.
const maxValues = 100_000

// readHeader outlines the header, then lets the YAML library read what the outline only approximates.
func (d *Document) readHeader() *Error {
	var o outliner
	// Text that is copied from a web page has no-break spaces, even as indentation.
	header := strings.ReplaceAll(d.header, "\u00A0", " ")
	d.Fields = o.fields(header, d.HeaderLine+1)
	opening := firstContent(header)
	_, _, outlined := o.cutKey(opening)
	outlined = outlined || opening == ""
	d.unusual = o.unusual || !outlined || len(header) != len(d.header)

	needsYAML := !outlined
	for i := range d.Fields {
		needsYAML = needsYAML || d.Fields[i].needsYAML
	}
	if !needsYAML {
		return nil
	}
	d.unusual = true
	if whole, ok := readYAML(header); ok && whole.Kind == Map {
		d.adopt(whole.Fields)
		return nil
	}
	if !outlined {
		return &Error{d.HeaderLine + 1, `the frontmatter is not a set of fields; write each as "key: value"`}
	}
	// One field that is not YAML must not change how the others are read.
	for i, f := range d.Fields {
		if !f.needsYAML {
			continue
		}
		if alone, ok := readYAML("key: " + f.Raw); ok && len(alone.Fields) == 1 {
			d.Fields[i].Value = alone.Fields[0].Value
		}
	}
	return nil
}

// adopt takes the library's fields, except where the outline was sure of its own reading.
func (d *Document) adopt(fields []Field) {
	outlined := make(map[int]Field, len(d.Fields))
	for _, f := range d.Fields {
		outlined[f.Line] = f
	}
	for i := range fields {
		f := &fields[i]
		f.Line += d.HeaderLine
		if own, ok := outlined[f.Line]; ok && own.Key == f.Key {
			f.Raw = own.Raw
			if !own.needsYAML {
				f.Value = own.Value
			}
		}
	}
	d.Fields = fields
}

func readYAML(text string) (Value, bool) {
	var root yaml.Node
	if yaml.Load([]byte(text), &root) != nil {
		return Value{}, false
	}
	budget := maxValues
	value := fromNode(&root, 0, &budget)
	return value, budget >= 0
}

func fromNode(n *yaml.Node, depth int, budget *int) Value {
	*budget--
	if *budget < 0 || depth > maxDepth {
		*budget = -1
		return Value{}
	}
	var v Value
	switch n.Kind {
	case yaml.DocumentNode:
		return fromNode(n.Content[0], depth, budget)
	case yaml.AliasNode:
		return fromNode(n.Alias, depth+1, budget)
	case yaml.SequenceNode:
		v.Kind = List
		for _, item := range n.Content {
			v.Items = append(v.Items, fromNode(item, depth+1, budget))
		}
	case yaml.MappingNode:
		v.Kind = Map
		for i := 0; i+1 < len(n.Content); i += 2 {
			key, value := n.Content[i], fromNode(n.Content[i+1], depth+1, budget)
			if key.Value == "<<" && value.Kind == Map {
				v.Fields = append(value.Fields, v.Fields...)
			} else {
				v.Fields = append(v.Fields, Field{Key: key.Value, Line: key.Line, Value: value})
			}
		}
	default:
		v.Text = n.Value
		if n.Style != 0 {
			v.Kind = Quoted
			v.Text = strings.TrimRight(n.Value, "\n")
		}
	}
	return v
}

// Strict returns why a strict YAML reader would refuse the header, or nil.
func (d *Document) Strict() *Error {
	if !d.unusual && isPrintable(d.header) {
		return nil
	}
	_, err := d.decode()
	if err == nil {
		return nil
	}
	var fault *yaml.LoadError
	if !errors.As(err, &fault) {
		return &Error{d.HeaderLine, err.Error()}
	}
	line := fault.Mark.Line
	if fault.ContextMark.Line > 1 || line == 0 {
		line = fault.ContextMark.Line
	}
	return &Error{min(d.HeaderLine+line, d.BodyLine-2), fault.Message}
}

// isPrintable reports whether the text is free of tabs and of the characters that YAML forbids or breaks lines at.
func isPrintable(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool {
		return r < ' ' && r != '\n' || 0x7f <= r && r < 0xa0 || r == 0x2028 || r == 0x2029 || r == 0xfeff || r == 0xfffe || r == 0xffff
	})
}

// JSON returns the header as a YAML reader sees it or, if that would refuse it, as it was read here.
func (d *Document) JSON() (json.RawMessage, error) {
	if header, err := d.decode(); err == nil && header != nil {
		if data, err := json.Marshal(header); err == nil {
			return data, nil
		}
	}
	return json.Marshal(Value{Kind: Map, Fields: d.Fields}.Any())
}

func (d *Document) decode() (map[string]any, error) {
	if firstContent(d.header) == "" {
		return nil, nil
	}
	var root yaml.Node
	if err := yaml.Load([]byte(d.header), &root); err != nil {
		return nil, err
	}
	if !prepare(&root) {
		return nil, fmt.Errorf("a mapping has more than %d keys", maxHeaderLines)
	}
	var header map[string]any
	return header, root.Load(&header)
}

// prepare marks dates as text, since JSON has no other form for them. It reports
// false for a mapping so large that the library's search for repeated keys would take seconds.
func prepare(n *yaml.Node) bool {
	if n.Tag == "!!timestamp" {
		n.Tag = "!!str"
	}
	for _, child := range n.Content {
		if !prepare(child) {
			return false
		}
	}
	return n.Kind != yaml.MappingNode || len(n.Content) <= 2*maxHeaderLines
}

// IsString reports whether YAML takes bare text for a string, and not for a number, a boolean, a date or nothing.
func IsString(text string) bool {
	if strings.Contains(text, " ") && text[0] > '9' {
		return true // spares most text the library
	}
	var value any
	_ = yaml.Load([]byte(text), &value) // what is not YAML is no string either
	_, ok := value.(string)
	return ok
}

// Scalar returns text as a YAML value on one line, in quotes only if it needs them.
func Scalar(text string) string {
	if text != "" && text == trim(text) && isSurelyPlain(text) && isPrintable(text) && !strings.ContainsAny(text, "#\n") && IsString(text) {
		return text
	}
	return Inline(text)
}

// Inline returns a string, or a list or map of strings, as a YAML value on one line.
func Inline(v any) string {
	return string(wire.Encode(v)) // JSON is YAML
}
