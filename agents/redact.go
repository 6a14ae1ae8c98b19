package agents

import (
	"bytes"
	"encoding/json/jsontext"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

const redacted = "[redacted]"

// shortestSecret keeps values such as "1" and "debug" from being cut out of ordinary text.
const shortestSecret = 8

var secretName = regexp.MustCompile(`(?i)(^|[_-])(\w*KEY|\w*TOKEN|\w*SECRET|PASSWORD|PASSWD|PASS|PAT|CREDENTIALS?|AUTH|AUTHORIZATION|COOKIE)($|[_-])`)

// redactor cuts secrets out of what an agent sends. The conversation loses
// only what is surely secret, since a cut there changes the record.
// Diagnostics lose every value that the user configured. The zero value is ready.
type redactor struct {
	mu sync.Mutex // serialises changes
	// Both hold each secret as plain text and as JSON writes it, longest first.
	sure, possible atomic.Pointer[[][]byte]
}

// add takes a profile's or an MCP server's variables, and values that are secret whatever they look like.
func (r *redactor) add(variables map[string]string, secrets []string) {
	for name, value := range variables {
		r.note(&r.possible, value)
		if looksSecret(name, value) {
			// A header's value may be "Bearer KEY", and the key may appear alone.
			secrets = append(slices.Clip(secrets), value, value[strings.LastIndexByte(value, ' ')+1:])
		}
	}
	for _, secret := range secrets {
		r.note(&r.sure, secret)
		r.note(&r.possible, secret)
	}
}

// addInherited takes the key-like variables of an environment, for diagnostics.
func (r *redactor) addInherited(environ []string) {
	for _, variable := range environ {
		if name, value, _ := strings.Cut(variable, "="); looksSecret(name, value) {
			r.note(&r.possible, value)
		}
	}
}

func looksSecret(name, value string) bool {
	return secretName.MatchString(name) && !filepath.IsAbs(value) && strings.Trim(value, "0123456789") != ""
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

func (r *redactor) frame(frame []byte) []byte { return cut(frame, r.sure.Load()) }

func (r *redactor) text(text string) string { return string(cut([]byte(text), r.possible.Load())) }
