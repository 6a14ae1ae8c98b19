package daemon

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// tokenCharacters are those that a URL's fragment and a WebSocket subprotocol can both carry.
const tokenCharacters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789._~-"

// ReadToken returns the data folder's token.
func ReadToken(dir string) (string, error) {
	path := filepath.Join(dir, "token")
	data, err := os.ReadFile(path)
	if err == nil {
		data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	}
	if err != nil {
		return "", fmt.Errorf("cannot read the token: %w; `turnlog token --rotate` makes a new one", err)
	}
	token := strings.TrimSpace(string(data))
	if token == "" {
		return "", fmt.Errorf("%s is empty: %w", path, fs.ErrNotExist)
	}
	if len(token) < 16 || len(token) > 256 || strings.Trim(token, tokenCharacters) != "" {
		return "", fmt.Errorf("%s must hold one word of 16 to 256 letters, digits and ._~-; `turnlog token --rotate` makes a new one", path)
	}
	return token, nil
}

// Token returns the folder's token, and makes one if it has none.
func (c *Claim) Token() (string, error) {
	token, err := ReadToken(c.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return c.NewToken()
	}
	return token, err
}

// NewToken replaces the folder's token.
func (c *Claim) NewToken() (string, error) {
	token := rand.Text()
	return token, writePrivate(filepath.Join(c.dir, "token"), []byte(token+"\n"))
}
