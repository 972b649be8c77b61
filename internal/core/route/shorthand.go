package route

import (
	_ "embed"
	"net/url"
	"path"
	"strings"
	"unicode"
)

//go:embed shorthand.txt
var shorthandText string

// spelledOut returns the words that a developer's abbreviation or a file's
// extension stands for, or "". It searches the text, which costs less than parsing it.
func spelledOut(folded string) string {
	_, rest, _ := strings.Cut(shorthandText, "\n"+folded+" ")
	full, _, _ := strings.Cut(rest, "\n")
	return full
}

// impliedBy returns words for what a chunk is by its form, such as a ticket's key, or "".
func impliedBy(chunk string) string {
	tag, tagged := strings.CutPrefix(chunk, "#")
	switch {
	case isTicketKey(chunk):
		return "issue"
	case tagged && isColor(tag):
		return ""
	case tagged && isDigits(tag):
		return "pull request issue"
	case tagged && tag != "" && !isAmong(tag, " include define if ifdef pragma region "):
		return "channel message"
	case strings.HasPrefix(chunk, "localhost:"):
		return "url browser"
	case isRepository(chunk):
		return "repository"
	case isClockTime(chunk):
		return "time timezone"
	}
	return ""
}

// isTicketKey knows PAY-1382, and that UTF-8 and SHA-256 are standards.
func isTicketKey(chunk string) bool {
	project, number, _ := strings.Cut(chunk, "-")
	number = strings.TrimSuffix(number, "'s")
	capitals := !strings.ContainsFunc(project, func(r rune) bool { return (r < 'A' || r > 'Z') && !unicode.IsDigit(r) })
	return len(project) >= 2 && capitals && project[0] >= 'A' && isDigits(number) &&
		!isAmong(project, " UTF SHA ISO RFC AES RSA GPT PEP CRC IEEE ECMA COVID CWE ")
}

// ticketKeyTerm stands for any ticket's key: one in a prompt, or one that a tool gives as an example.
const ticketKeyTerm = triggerSeed + 3

func showsTicketKey(text string) bool {
	for chunk := range strings.FieldsSeq(text) {
		if strings.Contains(chunk, "-") && isTicketKey(strings.Trim(chunk, punctuation)) {
			return true
		}
	}
	return false
}

func isColor(tag string) bool {
	hex := strings.Trim(strings.ToLower(tag), "0123456789abcdef") == ""
	return hex && (len(tag) == 6 || len(tag) == 3 && (!isDigits(tag) || strings.Count(tag, tag[:1]) == 3))
}

// isRepository knows owner/name, and the folders that paths of that form mostly start in.
func isRepository(chunk string) bool {
	owner, name, _ := strings.Cut(chunk, "/")
	return len(owner) >= 3 && len(name) >= 3 && isASCII(chunk) && !strings.ContainsAny(owner+name, "/.:") && !isDigits(name) &&
		!isAmong(owner, " src lib app apps pkg cmd internal packages components pages docs test tests scripts api origin feature feat fix chore and ")
}

func isClockTime(chunk string) bool {
	hour := strings.TrimRight(strings.ToLower(chunk), "apm")
	suffix := strings.ToLower(chunk)[len(hour):]
	return (suffix == "am" || suffix == "pm") && isDigits(strings.Replace(hour, ":", "", 1))
}

// addressWords returns the telling parts of a web address: its site, and the
// parts of its path that are plain words. Identifiers and parameters say nothing.
func addressWords(chunk string) (site, page string, ok bool) {
	start := strings.Index(chunk, "http")
	if start < 0 || !strings.Contains(chunk, "://") {
		return "", "", false
	}
	address, err := url.Parse(chunk[start:])
	if err != nil {
		return "", "", false
	}
	host := strings.TrimPrefix(address.Hostname(), "www.")
	for part := range strings.SplitSeq(address.Path, "/") {
		if !strings.ContainsFunc(part, unicode.IsDigit) {
			page += part + " "
		}
	}
	return strings.TrimSuffix(host, path.Ext(host)), page, true
}

// isFrame reports whether a clause is a line of a stack trace, which names the
// code that was running and not what went wrong.
func isFrame(clause []string) bool {
	last := strings.TrimRight(clause[len(clause)-1], ")")
	endsInLine := isDigits(last[strings.LastIndexByte(last, ':')+1:]) && strings.Contains(last, ":")
	return len(clause) > 1 && (clause[0] == "at" && endsInLine || clause[0] == "File" && strings.HasPrefix(clause[1], `"`))
}
