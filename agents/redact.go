package agents

import (
	"bytes"
	"encoding/json/jsontext"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"turnlog/domain"
)

// shortestSecret keeps values such as "1" and "debug" from being cut out of ordinary text.
const shortestSecret = 8

// tellingStart is the length from which the start of a secret counts as a piece of it.
const tellingStart = 4

// escapable matches a character that some JSON writers escape and others do not.
var escapable = regexp.MustCompile(`[^\w .-]`)

// redactor cuts secrets out of what an agent sends. The conversation loses
// only what is surely secret, since a cut there changes the record.
// Diagnostics lose every value that the user configured. The zero value is ready.
type redactor struct {
	mu sync.Mutex // serialises changes
	// Both hold each secret as plain text and as JSON writes it, longest first.
	sure, possible atomic.Pointer[[][]byte]
	// configured is the part of sure that the user set, and so a model may know.
	configured atomic.Pointer[[][]byte]
	// spelledManyWays is true once a sure secret has an escapable character.
	spelledManyWays atomic.Bool
}

// addVariable takes a profile's or an MCP server's variable or header.
func (r *redactor) addVariable(name, value string) {
	r.note(&r.possible, value)
	r.addConfigured(domain.SecretsIn(name, value))
}

// addArgs takes a command's arguments, or a URL.
func (r *redactor) addArgs(args ...string) {
	_, secrets := domain.HideSecrets(args)
	r.addConfigured(secrets)
}

// addOthers takes the keys of any profile, which an agent may come upon in its
// environment or in the settings. A short one, such as "postgres", is too
// likely to be an ordinary word in a conversation that it has no part in.
func (r *redactor) addOthers(profile domain.Profile) {
	_, secrets := domain.HideSecrets(profile.Args)
	for name, value := range profile.Env {
		secrets = append(secrets, domain.SecretsIn(name, value)...)
	}
	r.add(slices.DeleteFunc(secrets, func(secret string) bool { return len(secret) < 2*shortestSecret || isPath(secret) }))
}

func (r *redactor) addConfigured(secrets []string) {
	secrets = slices.DeleteFunc(secrets, isPath)
	r.add(secrets)
	for _, secret := range secrets {
		r.note(&r.configured, secret)
	}
}

// add takes values that are secret whatever they look like.
func (r *redactor) add(secrets []string) {
	for _, secret := range secrets {
		r.note(&r.sure, secret)
		r.note(&r.possible, secret)
		if escapable.MatchString(secret) {
			r.spelledManyWays.Store(true)
		}
	}
}

// addInherited takes the key-like variables of an environment, for diagnostics.
func (r *redactor) addInherited(environ []string) {
	for _, variable := range environ {
		name, value, _ := strings.Cut(variable, "=")
		for _, secret := range slices.DeleteFunc(domain.SecretsIn(name, value), isPath) {
			r.note(&r.possible, secret)
		}
	}
}

// isPath tells a key's file from a key in base64 that happens to begin with a slash.
func isPath(value string) bool {
	_, err := os.Lstat(value)
	return filepath.IsAbs(value) && err == nil
}

func (r *redactor) note(list *atomic.Pointer[[][]byte], value string) {
	if len(value) < shortestSecret {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	quoted, _ := jsontext.AppendQuote(nil, value)
	forms := [][]byte{[]byte(value), quoted[1 : len(quoted)-1]}
	if before := list.Load(); before != nil {
		forms = append(forms, *before...)
	}
	slices.SortFunc(forms, func(a, b []byte) int {
		if len(a) != len(b) {
			return len(b) - len(a)
		}
		return bytes.Compare(a, b)
	})
	list.Store(new(slices.CompactFunc(forms, bytes.Equal)))
}

func cut(data []byte, secrets *[][]byte) []byte {
	if secrets != nil {
		for _, secret := range *secrets {
			if bytes.Contains(data, secret) {
				data = bytes.ReplaceAll(data, secret, []byte(domain.Redacted))
			}
		}
	}
	return data
}

// respell rewrites a frame's optional escapes, behind which a secret would not be found.
func (r *redactor) respell(frame []byte) []byte {
	if r.spelledManyWays.Load() && (bytes.Contains(frame, []byte(`\u`)) || bytes.Contains(frame, []byte(`\/`))) {
		if plain, err := jsontext.AppendFormat(nil, frame, domain.Lenient); err == nil {
			return plain
		}
	}
	return frame
}

func (r *redactor) frame(frame []byte) []byte { return cut(frame, r.sure.Load()) }

// unfinished returns the longest end of text with which a configured secret begins.
func (r *redactor) unfinished(text string) (end string) {
	for _, secret := range *r.configured.Load() {
		for size := min(len(secret)-1, len(text)); size > len(end); size-- {
			if text[len(text)-size:] == string(secret[:size]) {
				end = text[len(text)-size:]
			}
		}
	}
	return end
}

// breaksOff reports whether a string in value ends inside a configured secret.
func (r *redactor) breaksOff(value jsontext.Value) bool {
	for _, secret := range *r.configured.Load() {
		for rest, found := []byte(value), true; found; {
			if _, rest, found = bytes.Cut(rest, secret[:tellingStart]); found {
				end := bytes.IndexByte(rest[:min(len(rest), len(secret))], '"')
				if end >= 0 && bytes.HasPrefix(secret[tellingStart:], rest[:end]) {
					return true
				}
			}
		}
	}
	return false
}

// continued returns how many bytes of text complete a configured secret that begins with start.
func (r *redactor) continued(start, text string) int {
	for ; start != ""; start = start[1:] {
		for _, secret := range *r.configured.Load() {
			if rest, begins := strings.CutPrefix(string(secret), start); begins && strings.HasPrefix(text, rest) {
				return len(rest)
			}
		}
	}
	return 0
}

func (r *redactor) text(text string) string { return string(cut([]byte(text), r.possible.Load())) }
