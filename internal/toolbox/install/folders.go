package install

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/skillgate/skillgate/internal/format/skillfile"
)

// folderName makes a skill's name safe as the name of its folder. It may come out empty.
func folderName(name string) string {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' })
	runes := []rune(strings.Join(words, "-"))
	name = strings.TrimSuffix(string(runes[:min(len(runes), 64)]), "-")
	if !filepath.IsLocal(name) || skillfile.IsIgnored(name) {
		return ""
	}
	return name
}

func folderNames(names []string) []string {
	folders := make([]string, len(names))
	for i, name := range names {
		folders[i] = cmp.Or(folderName(name), name)
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}

// folderFor chooses where something goes: where it is already, or else under the
// first name that no other has. It returns "" if the very same is there from elsewhere.
func (p *Plan) folderFor(o origin, names []string) (string, error) {
	identity := o.pin().identity()
	if name, ok := p.folderOf[identity]; ok {
		if p.planned(name) {
			return "", nil
		}
		return name, nil
	}
	wanted := folderName(names[0])
	if exists(filepath.Join(p.target, wanted+".md")) {
		return wanted, fmt.Errorf("your %s.md has the same name; rename or remove it first", wanted)
	}
	names = append(names, o.publisher()+"-"+wanted)
	for n := 0; ; n++ {
		name := nthFolder(names, n)
		holder, taken := p.holder(name)
		switch {
		case taken && p.isCopy(o, holder) && !p.force:
			p.notef("left out %s: %s is the same", o.Source, name)
			return "", nil
		case taken && (p.planned(name) || !p.replaces(o, holder)):
			continue
		case name != wanted && !taken && exists(filepath.Join(p.target, name)):
			continue
		case name != wanted:
			p.notef("%s goes to the folder %s, as another has %s", names[0], name, wanted)
		}
		p.folderOf[identity] = name
		return name, nil
	}
}

// nthFolder counts through the names, and then through the first of them with a number.
func nthFolder(names []string, n int) string {
	if n < len(names) {
		return folderName(names[n])
	}
	return folderName(fmt.Sprintf("%.56s-%d", folderName(names[0]), n-len(names)+2))
}

// holder returns the pin of what has a folder, or is about to get it.
func (p *Plan) holder(name string) (pin, bool) {
	if proposed, ok := p.proposed[name]; ok {
		return proposed, true
	}
	pinned, ok := p.pins[name]
	return pinned, ok
}

// isCopy reports whether the holder of a folder has the very same files, from another place that still has them.
func (p *Plan) isCopy(o origin, holder pin) bool {
	collected, err := p.collect(o)
	return err == nil && len(collected.files.unlike(holder.Files)) == 0 && !o.movedFrom(holder)
}

// replaces reports whether something takes over a folder: it has moved in its repository, or is forced on another's.
func (p *Plan) replaces(o origin, holder pin) bool {
	return o.movedFrom(holder) || p.force && holder.repository() != o.repository()
}

func (o origin) movedFrom(old pin) bool {
	before := o
	before.Path = old.Path
	return o.plugin == nil && old.Plugin == nil && old.repository() == o.repository() && !before.holdsSkill()
}

// publisher names a source in a word: its repository, or that one's owner where the name says nothing.
func (s Source) publisher() string {
	owner, name := path.Split(s.repository())
	if strings.Contains(name, "skill") || strings.Contains(name, "plugin") {
		return path.Base(owner)
	}
	return name
}
