package bridge

import (
	"encoding/json/jsontext"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"turnlog/agents/acp"
	"turnlog/agents/jsonrpc"
	"turnlog/domain"
)

// listPage is how many sessions are asked of the server at a time.
const listPage = 100

type openParams struct {
	ofSession
	Cwd        string         `json:"cwd"`
	MCPServers jsontext.Value `json:"mcpServers"`
}

func (p openParams) check(method string) error {
	if !filepath.IsAbs(p.Cwd) {
		return domain.Errorf(domain.InvalidParams, "%s needs `cwd`, as an absolute path", method)
	}
	_, err := acp.ParseMCPServers(p.MCPServers)
	return err
}

func (b *Bridge) newSession(request *jsonrpc.Request, params openParams) error {
	if err := params.check(request.Method); err != nil {
		return err
	}
	create := domain.CreateRequest{ProfileID: b.probed().ProfileID, Cwd: params.Cwd, MCPServers: params.MCPServers, Env: b.options.Env}
	return b.call("ui/session.create", create, func(result jsontext.Value) error {
		var created domain.Created
		if err := jsonrpc.Into(&created)(result); err != nil {
			return err
		}
		b.mu.Lock()
		defer b.mu.Unlock()
		s := b.track(created.ID)
		s.options = created.ConfigOptions
		answer := s.settings()
		answer["sessionId"] = s.id
		request.Reply(answer)
		return nil
	})
}

// opening is a session/load or session/resume that waits for the log to be read.
type opening struct {
	request *jsonrpc.Request
	// silent is true for a resume, which shows no history.
	silent bool
	// head is the last seq of the history, once the server has named it.
	head     int64
	commands domain.Commands
	warnings []domain.Notice
	done     chan error
}

// reopen is session/load and session/resume. Both are answered from the log,
// whether or not the agent can continue the session.
func (b *Bridge) reopen(request *jsonrpc.Request, params openParams) error {
	var snapshot domain.Snapshot
	o := &opening{request: request, silent: request.Method == "session/resume", done: make(chan error, 1)}
	if err := params.check(request.Method); err != nil {
		return err
	}
	err := b.call("ui/session.load", domain.LoadRequest{SessionID: params.SessionID, MCPServers: params.MCPServers, Env: b.options.Env}, nil)
	if domain.CodeOf(err) == domain.AuthRequired {
		return err
	} else if err != nil {
		o.warnings = append(o.warnings, domain.Notice{Title: "The agent could not take this session up", Description: err.Error()})
	}
	if err := b.call("ui/session.snapshot", domain.SnapshotQuery{SessionID: params.SessionID, Limit: 1}, jsonrpc.Into(&snapshot)); err != nil {
		return err
	}
	if cwd := snapshot.Session.Cwd; cwd != "" && !sameFolder(cwd, params.Cwd) {
		o.warnings = append(o.warnings, domain.Notice{Title: "This session works in " + cwd, Description: "Start a new one to work in " + params.Cwd + "."})
	}
	// Nothing from an earlier cursor may arrive once the new one has begun.
	if err := b.unfollow(params.SessionID); err != nil {
		return err
	}
	b.linking.Lock()
	server, err := b.link(true)
	if err != nil {
		b.linking.Unlock()
		return err
	}
	b.mu.Lock()
	s := b.track(params.SessionID)
	s.opening = o
	// A call that is still running can only be continued from its beginning.
	if o.silent && len(snapshot.ActiveToolCalls) == 0 {
		s.seq, s.at, s.options, o.commands.Commands = snapshot.Seq, snapshot.At, snapshot.ConfigOptions, snapshot.Commands
	}
	b.mu.Unlock()
	b.follow(server, s)
	b.linking.Unlock()
	return <-o.done
}

func sameFolder(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return a == b || (errA == nil && errB == nil && os.SameFile(infoA, infoB))
}

// openAt says where the history ends.
func (s *session) openAt(head int64) {
	if s.opening != nil {
		s.opening.head = head
		s.finishOpening()
	}
}

// finishOpening answers the editor if the history is complete, and then sends
// what an editor expects only for a session that is open.
func (s *session) finishOpening() {
	o := s.opening
	if o.head == 0 || s.seq < o.head {
		return
	}
	s.sendCall()
	s.opening = nil
	s.flush()
	o.request.Reply(s.settings())
	if len(o.commands.Commands) > 0 {
		s.show(o.commands)
	}
	for _, warning := range o.warnings {
		s.remark("warning", warning.Title, warning.Description)
	}
	for _, q := range slices.Clone(s.questions) {
		s.ask(q)
	}
	o.done <- nil
}

// unfollow stops a session's events, and lets its prompts in progress be.
func (b *Bridge) unfollow(sessionID string) error {
	return b.call("ui/session.unfollow", ofSession{sessionID}, nil)
}

// closeSession cancels the session's turn, as ACP requires.
func (b *Bridge) closeSession(request *jsonrpc.Request, params ofSession) error {
	if err := b.call("ui/session.close", params, nil); err != nil {
		return err
	}
	if err := b.unfollow(params.SessionID); err != nil {
		return err
	}
	b.release(params.SessionID)
	request.Reply(nil)
	return nil
}

func (b *Bridge) deleteSession(request *jsonrpc.Request, params ofSession) error {
	if err := b.unfollow(params.SessionID); err != nil {
		return err
	}
	b.release(params.SessionID)
	// ACP has a session that is gone already count as deleted.
	if err := b.call("ui/session.delete", params, nil); err != nil && domain.CodeOf(err) != domain.SessionNotFound {
		return err
	}
	request.Reply(nil)
	return nil
}

// release forgets a session that the editor has let go of.
func (b *Bridge) release(sessionID string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if s := b.sessions[sessionID]; s != nil {
		b.forget(s, domain.Errorf(domain.CancelledByUser, "the session was closed"))
	}
}

func (b *Bridge) setTitle(request *jsonrpc.Request, params struct {
	ofSession
	Title string `json:"title"`
}) error {
	title := strings.Join(strings.Fields(params.Title), " ")
	if title == "" {
		return domain.Errorf(domain.InvalidParams, "a session's title cannot be empty")
	}
	if err := b.call("ui/session.rename", object{"sessionId": params.SessionID, "name": title}, nil); err != nil {
		return err
	}
	request.Reply(object{"title": title})
	return nil
}

// list pages through the profile's sessions, and those imported from its agent.
func (b *Bridge) list(request *jsonrpc.Request, params struct {
	Cwd    string `json:"cwd"`
	Cursor string `json:"cursor"`
}) error {
	type listed struct {
		ofSession
		Cwd       string      `json:"cwd"`
		Title     string      `json:"title,omitzero"`
		UpdatedAt domain.Time `json:"updatedAt"`
	}
	var result struct {
		Sessions   []listed `json:"sessions"`
		NextCursor string   `json:"nextCursor,omitzero"`
	}
	agent, query := b.probed(), domain.ListQuery{Limit: listPage, Before: params.Cursor}
	if params.Cwd != "" {
		query.Cwd = filepath.Clean(params.Cwd)
	}
	for {
		var page []domain.Summary
		if err := b.call("ui/session.list", query, jsonrpc.Into(&page)); domain.CodeOf(err) == domain.SessionNotFound {
			return domain.Errorf(domain.InvalidParams, "the cursor names no session; list them again without one")
		} else if err != nil {
			return err
		}
		for _, s := range page {
			if s.Cwd != "" && (s.ProfileID == agent.ProfileID || (s.ProfileID == "" && s.AgentID == agent.AgentID)) {
				result.Sessions = append(result.Sessions, listed{ofSession{s.ID}, s.Cwd, s.Name, s.UpdatedAt})
			}
		}
		if len(page) < listPage {
			break
		}
		if query.Before = page[len(page)-1].ID; len(result.Sessions) > 0 {
			result.NextCursor = query.Before
			break
		}
	}
	request.Reply(result)
	return nil
}
