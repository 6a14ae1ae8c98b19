package process

import (
	"fmt"
	"strings"
)

// batchLine returns the arguments with which cmd.exe runs a .cmd or .bat
// launcher, such that a program that the launcher hands %* gets args unchanged.
func batchLine(script string, args []string) (string, error) {
	words := make([]string, 0, 1+len(args))
	for i, word := range append([]string{script}, args...) {
		if strings.ContainsAny(word, "\r\n\x00") {
			return "", fmt.Errorf("%s is a batch file, which cannot take the line break in argument %d; run the program behind it instead", script, i)
		}
		words = append(words, batchQuote(word))
	}
	return `/d /e:on /v:off /s /c "` + strings.Join(words, " ") + `"`, nil
}

// batchQuote keeps all of word inside quotes, where & | < > ^ are plain text.
func batchQuote(word string) string {
	var quoted strings.Builder
	quoted.WriteByte('"')
	backslashes := 0
	for _, r := range word {
		switch r {
		case '"':
			// cmd.exe does not know \", but a doubled quote suits both parsers.
			quoted.WriteString(strings.Repeat(`\`, backslashes) + `""`)
		case '%':
			// Nothing escapes % on a command line. An empty slice of %cd% after
			// it keeps it from opening a variable's name.
			quoted.WriteString(`%%cd:~,%`)
		default:
			quoted.WriteRune(r)
		}
		if r == '\\' {
			backslashes++
		} else {
			backslashes = 0
		}
	}
	return quoted.String() + strings.Repeat(`\`, backslashes) + `"`
}
