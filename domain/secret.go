package domain

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Redacted stands where a secret was cut out.
const Redacted = "[redacted]"

var (
	secretVariable = regexp.MustCompile(`(?i)(^|[_-])(\w*KEY|\w*TOKEN|\w*SECRET|PASSWORD|PASSWD|PASS|PAT|CREDENTIALS?|AUTH|AUTHORIZATION|COOKIE)($|[_-])`)
	// choiceVariable is for one such as AUTH_TYPE, whose value ACP's own frames may need.
	choiceVariable = regexp.MustCompile(`(?i)[_-](TYPE|MODE|METHOD|SCHEME|SOURCE|STORE)$`)
	urlPassword    = regexp.MustCompile(`://[^/:@\s]*:([^/@\s]+)@`)

	secretFlag = regexp.MustCompile(`(?i)^-[\w-]*` + secretWord + `$`)
	// secretPair matches `--key=V`, `KEY=V`, `?key=V`, `"key":"V"` and `Authorization: Bearer V`.
	secretPair   = regexp.MustCompile(`(?i)` + secretWord + `["']?(?:=|: *)["']?(?:(?:Bearer|Basic|Token) )?([^&"'\s]+)`)
	variableName = regexp.MustCompile(`^\$?\{?[A-Z]+(_[A-Z]+)+\}?$`)
	plainWord    = regexp.MustCompile(`^[A-Za-z][a-z-]{0,18}[.,]?$`)
)

// secretWord must end a name in an argument, since a flag such as --auth or
// --key-env takes a choice.
const secretWord = `(?:key|token|secret|password|passwd|authorization|cookie)`

// SecretsIn returns the parts of a variable or a header that are surely secret.
func SecretsIn(name, value string) (secrets []string) {
	if match := urlPassword.FindStringSubmatch(value); match != nil {
		secrets = append(secrets, match[1])
	}
	if secretVariable.MatchString(name) && !choiceVariable.MatchString(name) && couldBeKey(value) {
		// A header's value may be "Bearer KEY", and the key may appear alone.
		secrets = append(secrets, value, value[strings.LastIndexByte(value, ' ')+1:])
	}
	return secrets
}

// couldBeKey rules out a number, and the path of a key's file.
func couldBeKey(value string) bool {
	return strings.Trim(value, "0123456789") != "" && (!filepath.IsAbs(value) || filepath.Ext(value) == "")
}

// HideSecrets returns a command's arguments, or URLs, without the values of
// key-like flags and fields and without passwords. It also returns those.
func HideSecrets(args []string) (hidden, secrets []string) {
	hidden = slices.Clone(args)
	for i, arg := range args {
		if i > 0 && secretFlag.MatchString(args[i-1]) && !strings.HasPrefix(arg, "-") && isSecretArg(args[i-1], arg) {
			hidden[i], secrets = Redacted, append(secrets, arg)
			continue
		}
		for _, pattern := range []*regexp.Regexp{urlPassword, secretPair} {
			hidden[i] = pattern.ReplaceAllStringFunc(hidden[i], func(match string) string {
				span := pattern.FindStringSubmatchIndex(match)[2:]
				if value := match[span[0]:span[1]]; !strings.HasPrefix(value, Redacted) && (pattern == urlPassword || isSecretArg(match[:span[0]], value)) {
					secrets = append(secrets, value)
					return match[:span[0]] + Redacted + match[span[1]:]
				}
				return match
			})
		}
	}
	return hidden, secrets
}

// isSecretArg judges the value of a key-like name. `--sort-key relevance` must
// not cut that word from every conversation, but a password can be a word.
func isSecretArg(name, value string) bool {
	return couldBeKey(value) && !variableName.MatchString(value) && (!plainWord.MatchString(value) || strings.Contains(strings.ToLower(name), "passw"))
}

// RestoreSecrets undoes HideSecrets in the arguments that a client sent back
// as it was shown them, wherever it has moved them.
func RestoreSecrets(args, stored []string) ([]string, error) {
	shown, _ := HideSecrets(stored)
	// A value that is hidden whole is known by its flag.
	key := func(args []string, i int) string {
		if args[i] == Redacted && i > 0 {
			return args[i-1] + "\x00"
		}
		return args[i]
	}
	originals := map[string][]string{}
	for i, arg := range stored {
		originals[key(shown, i)] = append(originals[key(shown, i)], arg)
	}
	restored := slices.Clone(args)
	for i, arg := range args {
		if !strings.Contains(arg, Redacted) {
			continue
		}
		left := originals[key(args, i)]
		if len(left) == 0 {
			return nil, Errorf(InvalidParams, "argument %d was changed and still holds %s; give its secret again", i+1, Redacted)
		}
		restored[i], originals[key(args, i)] = left[0], left[1:]
	}
	return restored, nil
}
