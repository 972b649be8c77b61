package process

import (
	"errors"
	"strings"
)

// batchCommandLine returns the Windows command line that runs a batch file,
// such as the npx.cmd shim, with each argument taken as text. The quoting of
// os/exec is for programs, and would let cmd.exe act on & or %VAR%.
func batchCommandLine(script string, args []string) (string, error) {
	words := make([]string, 0, 1+len(args))
	for _, arg := range append([]string{script}, args...) {
		if strings.ContainsAny(arg, "\r\n") {
			return "", errors.New("a batch file cannot be given an argument with a line break")
		}
		words = append(words, batchQuote(arg))
	}
	return `cmd.exe /d /e:on /v:off /s /c "` + strings.Join(words, " ") + `"`, nil
}

func batchQuote(arg string) string {
	var b strings.Builder
	backslashes := 0
	for _, r := range arg {
		switch r {
		case '"':
			// Doubled, a quote leaves cmd.exe inside the quoted text.
			b.WriteString(strings.Repeat(`\`, backslashes) + `""`)
		case '%':
			// An expansion to nothing keeps this % from pairing with a later one.
			b.WriteString(`%%cd:~,%`)
		default:
			b.WriteRune(r)
		}
		if r == '\\' {
			backslashes++
		} else {
			backslashes = 0
		}
	}
	return `"` + b.String() + strings.Repeat(`\`, backslashes) + `"`
}
