package catalog

import (
	"encoding/json/jsontext"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"

	"turnlog/domain"
)

// mcpPath has a file per session, so that saving costs the same however many
// sessions there are.
func (c *Catalog) mcpPath(sessionID string) string {
	return filepath.Join(c.options.Dir, "mcp", url.QueryEscape(sessionID)+".json")
}

// SaveMCPServers keeps a session's list of MCP servers, which holds secrets and
// so stays out of the log. An empty or absent list takes no file.
func (c *Catalog) SaveMCPServers(sessionID string, servers jsontext.Value) error {
	servers = servers.Clone()
	if len(servers) > 0 && (servers.Compact() != nil || servers.Kind() != '[' && servers.Kind() != 'n') {
		return domain.Errorf(domain.InvalidParams, "mcpServers must be a JSON array")
	}
	if len(servers) == 0 || servers.Kind() == 'n' || string(servers) == "[]" {
		return c.ForgetMCPServers(sessionID)
	}
	if err := writePrivate(c.mcpPath(sessionID), servers); err != nil {
		return storageError(err)
	}
	return nil
}

// MCPServers returns a session's saved list, or nil if it has none.
func (c *Catalog) MCPServers(sessionID string) (jsontext.Value, error) {
	data, err := os.ReadFile(c.mcpPath(sessionID))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, storageError(err)
	}
	data, err = decodeText(data)
	servers := jsontext.Value(data)
	if err != nil || !servers.IsValid() || servers.Kind() != '[' {
		return nil, domain.Errorf(domain.StorageFailed, "%s is not a JSON array; correct it, or delete it to go on without MCP servers", c.mcpPath(sessionID))
	}
	return servers, nil
}

// ForgetMCPServers removes a session's saved list, if it has one.
func (c *Catalog) ForgetMCPServers(sessionID string) error {
	if err := os.Remove(c.mcpPath(sessionID)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return storageError(err)
	}
	return nil
}
