// Package catalog knows which agents exist, installs them, and keeps the
// profiles that say how to start them.
//
// It owns these parts of the data folder, all private to the user:
//
//	settings.json   profiles with their secrets, the default, what is installed
//	mcp/            each session's MCP servers, with their secrets
//	registry.json   the last good copy of the ACP registry
//	agents/         installed agents
//
// Files are replaced atomically. An install counts from the moment that
// settings.json names it, and one that fails leaves nothing behind. Only
// Entries and Install use the network. Open writes nothing, so a second process
// may read the catalogue of a running server; only one may change it.
//
// Every method is safe for concurrent use, returns copies, and fails with a
// *domain.Error that holds no secret.
package catalog
