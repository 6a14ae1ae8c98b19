package gateway

import (
	"maps"
	"os"
	"runtime"
	"runtime/metrics"
	"slices"
	"strings"

	"turnlog/domain"
)

// methods holds every method of docs/protocol.md.
var methods = merged(sessionMethods, viewMethods, agentMethods, historyMethods, serverMethods)

func merged(tables ...map[string]method) map[string]method {
	all := map[string]method{}
	for _, table := range tables {
		maps.Copy(all, table)
	}
	return all
}

type ofSession struct {
	SessionID string `json:"sessionId"`
}

type none struct{}

func flag(name string, value bool) map[string]bool { return map[string]bool{name: value} }

// needsSession reports whether a method is about one session, which its params must name.
func needsSession(method string) bool {
	name, isSession := strings.CutPrefix(method, "ui/session.")
	if isSession {
		return !slices.Contains([]string{"create", "list", "watch", "agent_list"}, name)
	}
	return strings.HasSuffix(method, ".respond") || method == "ui/permissions.revoke" || method == "ui/workspace.files"
}

var serverMethods = map[string]method{
	"ui/server.info": call(func(c *client, _ none) (any, error) {
		storage, _ := c.Log.Storage()
		return domain.ServerInfo{
			Version: c.config.Version, PID: os.Getpid(), Cwd: c.config.Cwd, Storage: storage, Clients: c.Clients(), Turns: c.Sessions.Turns(),
		}, nil
	}),
	"ui/server.resources": call(func(*client, none) (any, error) {
		heap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(heap)
		return domain.Resources{Goroutines: runtime.NumGoroutine(), HeapBytes: heap[0].Value.Uint64()}, nil
	}),
	"ui/server.stop": call(func(c *client, _ none) (any, error) {
		c.config.Stop()
		return flag("stopping", true), nil
	}),
	"ui/workspace.folders": call(func(c *client, p struct {
		Path string `json:"path"`
	}) (any, error) {
		return c.Sessions.Folders(p.Path)
	}),
	"ui/workspace.files": call(func(c *client, p struct {
		ofSession
		Query string `json:"query"`
		Limit int    `json:"limit"`
	}) (any, error) {
		return c.Sessions.Files(c.ctx, p.SessionID, p.Query, p.Limit)
	}),
}
