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

const redacted = "[redacted]"

// shortestSecret keeps values such as "1" and "debug" from being cut out of ordinary text.
const shortestSecret = 8

var (
	secretName = regexp.MustCompile(`(?i)(^|[_-])(\w*KEY|\w*TOKEN|\w*SECRET|PASSWORD|PASSWD|PASS|PAT|CREDENTIALS?|AUTH|AUTHORIZATION|COOKIE)($|[_-])`)
	// settingName is for a choice such as AUTH_TYPE, whose value ACP's own frames may need.
	settingName = regexp.MustCompile(`(?i)[_-](TYPE|MODE|METHOD|SCHEME|SOURCE|STORE)$`)
	urlPassword = regexp.MustCompile(`://[^/:@\s]*:([^/@\s]+)@`)
	// escapable matches a character that some JSON writers escape and others do not.
	escapable = regexp.MustCompile(`[^\w .-]`)
)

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

// add takes a profile's or an MCP server's variables, and values that are secret whatever they look like.
func (r *redactor) add(variables map[string]string, secrets []string) {
	for name, value := range variables {
		r.note(&r.possible, value)
		for _, secret := range secretsIn(name, value) {
			r.note(&r.configured, secret)
			secrets = append(slices.Clip(secrets), secret)
		}
	}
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
		for _, secret := range secretsIn(name, value) {
			r.note(&r.possible, secret)
		}
	}
}

// secretsIn returns the parts of a variable that are surely secret.
func secretsIn(name, value string) (secrets []string) {
	if match := urlPassword.FindStringSubmatch(value); match != nil {
		secrets = append(secrets, match[1])
	}
	if secretName.MatchString(name) && !settingName.MatchString(name) && !isPath(value) && strings.Trim(value, "0123456789") != "" {
		// A header's value may be "Bearer KEY", and the key may appear alone.
		secrets = append(secrets, value, value[strings.LastIndexByte(value, ' ')+1:])
	}
	return secrets
}

// isPath tells a key's file from a key in base64 that happens to begin with a slash.
func isPath(value string) bool {
	_, err := os.Lstat(value)
	return filepath.IsAbs(value) && (err == nil || filepath.Ext(value) != "")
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
				data = bytes.ReplaceAll(data, secret, []byte(redacted))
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

func (r *redactor) text(text string) string { return string(cut([]byte(text), r.possible.Load())) }
