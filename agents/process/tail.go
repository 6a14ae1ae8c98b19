package process

import (
	"bytes"
	"strings"
	"sync"
	"unicode/utf8"
)

const (
	tailLimit = 16 << 10
	noteLimit = 1 << 10
)

// tail keeps the end of what is written to it.
type tail struct {
	mu   sync.Mutex
	text []byte // at most 2*tailLimit between writes
}

func (t *tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.add(p)
	return len(p), nil
}

func (t *tail) add(p []byte) {
	t.text = append(t.text, p...)
	if len(t.text) > 2*tailLimit {
		t.text = append(t.text[:0], lastBytes(t.text, tailLimit)...)
	}
}

func (t *tail) note(line []byte) {
	line = bytes.TrimRight(line, "\r\n")
	if len(line) == 0 {
		return
	}
	ending := "\n"
	if len(line) > noteLimit {
		cut := noteLimit
		for cut > noteLimit-utf8.UTFMax && !utf8.RuneStart(line[cut]) {
			cut--
		}
		line, ending = line[:cut], "…\n"
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.text) > 0 && t.text[len(t.text)-1] != '\n' {
		t.add([]byte{'\n'})
	}
	t.add([]byte(string(line) + ending))
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return string(lastBytes([]byte(strings.ToValidUTF8(string(t.text), "\uFFFD")), tailLimit))
}

// lastBytes returns at most n bytes from the end of text, not starting inside
// a character.
func lastBytes(text []byte, n int) []byte {
	if len(text) <= n {
		return text
	}
	text = text[len(text)-n:]
	for i := 1; i < utf8.UTFMax && !utf8.RuneStart(text[0]); i++ {
		text = text[1:]
	}
	return text
}
