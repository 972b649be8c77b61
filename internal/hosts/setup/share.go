package setup

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/skillgate/skillgate/internal/config"
	"github.com/skillgate/skillgate/internal/platform/secret"
)

// pathStart matches what may stand before an absolute path in an argument or an address.
const pathStart = `(^|[^\w./}-]|:/+)`

// makePortable writes the paths in an entry so that they hold on a teammate's machine too.
func (p *Planner) makePortable(s *Server) {
	otherHome := regexp.MustCompile(pathStart + `(/home/|/Users/|[A-Za-z]:[/\\]+Users[/\\])`)
	// Nobody lives in a package manager's folder, or where a volume is mounted in a container.
	nobodys := strings.NewReplacer("/home/linuxbrew/", "")
	if slices.Contains([]string{"docker", "podman"}, filepath.Base(s.Entry.Command)) {
		nobodys = strings.NewReplacer(":/home/", "", "/home/node", "")
	}
	s.Entry.rewrite(func(text string) string {
		text = replaceFolder(text, p.Root, ProjectFolder)
		text = replaceFolder(text, config.Home(), HomeFolder)
		if otherHome.MatchString(nobodys.Replace(text)) {
			s.Stay("it has a path in somebody's home folder; name a variable in its place")
		}
		return text
	})
}

// replaceFolder replaces a folder wherever text has a path that begins with it.
func replaceFolder(text, folder, reference string) string {
	if !strings.Contains(filepath.ToSlash(text), filepath.ToSlash(folder)) {
		return text
	}
	spellings := regexp.QuoteMeta(folder) + "|" + regexp.QuoteMeta(filepath.ToSlash(folder))
	whole := regexp.MustCompile(pathStart + `(?:` + spellings + `)($|[/\\:;,"' ])`)
	replacement := "${1}" + strings.ReplaceAll(reference, "$", "$$") + "${2}"
	// Twice, since the separator that ends one match begins the next.
	return whole.ReplaceAllString(whole.ReplaceAllString(text, replacement), replacement)
}

// checkSharedSecrets keeps secrets out of the project's configuration. In a
// file that is not in git yet, any value may be one.
func (p *Planner) checkSharedSecrets(s *Server) {
	if s.holdsSecret() {
		s.Stay("it spells out a secret; name a variable in its place")
	} else if s.mayHoldSecret() && !p.IsTracked(s.File.Path) {
		s.Stay("it has values that may be private, and %s is not in git; commit that file, or name variables in their place", s.File.Name())
	}
}

// holdsSecret reports whether the entry spells out a value that is a secret by its name or by its look.
func (s *Server) holdsSecret() bool {
	e := s.Entry
	var args []string
	for _, arg := range e.Args {
		args = append(args, blankReferences(arg))
	}
	found := slices.Concat(secret.InArgs(args), secret.InURL(blankReferences(e.URL)), []string{blankReferences(e.OAuth.ClientSecret)})
	for _, table := range []map[string]string{e.Env, e.Headers} {
		for name, value := range table {
			value = blankReferences(value)
			if secret.Named(name) && !isNoSecret(name, value) {
				found = append(found, value)
			}
			found = append(found, secret.InArgs([]string{value})...)
		}
	}
	// What stands before a reference, such as "Authorization: Bearer ", only introduces it.
	onlyIntroduces := regexp.MustCompile(`^$|(^|[ :=])\x00$`)
	return slices.ContainsFunc(found, func(value string) bool { return !onlyIntroduces.MatchString(value) })
}

const blank = "\x00"

// blankReferences puts a blank in the place of each reference. Its default, which may be a secret, stays.
func blankReferences(text string) string {
	references := regexp.MustCompile(`\$\{[^}]*?(?::-([^}]*))?\}`)
	return references.ReplaceAllStringFunc(text, func(reference string) string {
		return cmp.Or(references.FindStringSubmatch(reference)[1], blank)
	})
}

// isNoSecret reports whether a value with a secret's name is plainly something
// else: the path of a file that has the secret, or a key such as a tracker's project has.
func isNoSecret(name, value string) bool {
	isPath := regexp.MustCompile(`^(\.\.?|~|\x00)[/\\]|\.(json|pem|key|p12)$`).MatchString(value)
	isLabel := strings.HasSuffix(strings.ToUpper(name), "KEY") && regexp.MustCompile(`^[A-Z]{2,10}$`).MatchString(value)
	return isPath || isLabel
}

// checkTrust tells the user if the project's configuration has more in it than
// setup's own edits, and so does not count until they have reviewed it.
func (p *Planner) checkTrust() {
	trusts, err := config.Trusts(p.Root, p.hostNames())
	p.Fail(err)
	for _, trust := range trusts {
		if (trust.File != "" || trust.Changed) && !trust.Counts {
			p.ToDo("run `skillgate trust`, or the servers in %s do not run", p.own.Name())
		}
	}
}
