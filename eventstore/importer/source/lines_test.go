package source

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"turnlog/domain"
)

func TestALinePastTheLimitIsNamedAndNotHeld(t *testing.T) {
	defer func(limit int) { longestLine = limit }(longestLine)
	longestLine = 1 << 20
	path := filepath.Join(t.TempDir(), "history.jsonl")
	if err := os.WriteFile(path, []byte("{}\n"+strings.Repeat("x", 2*longestLine)), 0o600); err != nil {
		t.Fatal(err)
	}
	read := 0
	err := Lines(path, func(Line) error { read++; return nil })
	if read != 1 || domain.CodeOf(err) != domain.LimitExceeded || !strings.Contains(err.Error(), "line 2") {
		t.Errorf("read %d lines, and then: %v", read, err)
	}
}
