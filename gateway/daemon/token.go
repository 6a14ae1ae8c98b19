package daemon

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// tokenForm is what a URL's fragment and a WebSocket subprotocol can both carry.
var tokenForm = regexp.MustCompile(`^[A-Za-z0-9._~-]{16,256}$`)

// ReadToken returns the data folder's token.
func ReadToken(dir string) (string, error) {
	path := filepath.Join(dir, "token")
	data, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	token := strings.TrimSpace(strings.TrimPrefix(string(data), "\uFEFF"))
	if token == "" {
		return "", fmt.Errorf("%s is empty: %w", path, fs.ErrNotExist)
	}
	if !tokenForm.MatchString(token) {
		return "", fmt.Errorf("%s must hold 16 to 256 letters, digits and ._~- in UTF-8; delete it, and turnlog makes a new token", path)
	}
	return token, nil
}

// Token returns the folder's token, and makes one if it has none.
func (c *Claim) Token() (string, error) {
	token, err := ReadToken(c.dir)
	if errors.Is(err, fs.ErrNotExist) {
		token = rand.Text()
		err = writePrivate(filepath.Join(c.dir, "token"), []byte(token+"\n"))
	}
	return token, err
}
