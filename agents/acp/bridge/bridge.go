package bridge

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"turnlog/agents/jsonrpc"
	"turnlog/domain"
)

const (
	// mostQueued is how many bytes may wait for the editor before the bridge stops reading events.
	mostQueued = 256 << 10
	// farewell is how long answers are still given after the editor's input has ended.
	farewell = 5 * time.Second
)

// Options configures a Bridge.
type Options struct {
	// Agent is a profile's id or name, or empty for the default one.
	Agent string
	// Env is the editor's environment, which the agent gets.
	Env map[string]string
	// Connect returns a connection whose events, questions and notifications go
	// to the Bridge's methods. Only with start may it start a server.
	Connect func(start bool) (Server, error)
	// Disconnected is the error of a call whose connection ended.
	Disconnected error
	// LoginArgs returns what to add to the bridge's own command line to run a
	// terminal login instead, and LoginCommand a whole command that does so.
	LoginArgs, LoginCommand func(profileID, methodID string) []string
	// Log gets what the user should know and no session can show.
	Log func(message string)
}

// Bridge serves one editor.
type Bridge struct {
	options Options
	lines   *jsonrpc.Lines
	peer    *jsonrpc.Peer
	// ended is closed when the editor has gone.
	ended chan struct{}
	// answering counts the calls in progress, prompts aside.
	answering sync.WaitGroup

	// linking guards server, and is held while prompts are sent, so that a new
	// connection finds each one either sent or not begun. It comes before mu.
	linking sync.Mutex
	server  Server

	// mu guards the fields below and all sessions. It is never held while the
	// server is called or the editor waited for.
	mu       sync.Mutex
	editor   editor
	agent    *domain.Probed
	sessions map[string]*session
	// loggingIn is the editor's authenticate request, while there is one.
	loggingIn *jsonrpc.Request
}

// New returns a bridge that reads nothing until Serve is called.
func New(in io.Reader, out io.Writer, options Options) *Bridge {
	lines := jsonrpc.NewLines(in, out, jsonrpc.MaxFrame)
	return &Bridge{options: options, lines: lines, peer: jsonrpc.NewPeer(lines), ended: make(chan struct{}), sessions: map[string]*session{}}
}

// Serve returns when the editor's input has ended. The process should then
// exit, since a write to an editor that no longer reads cannot be interrupted.
func (b *Bridge) Serve() error {
	err := b.peer.Serve(router{b})
	ctx, finished := context.WithTimeout(context.Background(), farewell)
	defer finished()
	go func() {
		defer finished()
		b.answering.Wait()
		close(b.ended)
		b.disconnect()
		_ = b.lines.Flush(0) // An editor that has gone needs no more.
	}()
	<-ctx.Done()
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// method answers one of the editor's calls, unless it returns an error.
type method func(b *Bridge, request *jsonrpc.Request) error

// ordered holds the methods that must reach the server in the order they came.
var ordered = map[string]method{
	"session/prompt":   withParams((*Bridge).prompt),
	"session/cancel":   withParams((*Bridge).cancel),
	"$/cancel_request": withParams((*Bridge).cancelRequest),
}

// concurrent holds the methods that wait for the server.
var concurrent = map[string]method{
	"authenticate":              withParams((*Bridge).authenticate),
	"auth/status":               (*Bridge).authStatus,
	"logout":                    (*Bridge).logout,
	"session/new":               withParams((*Bridge).newSession),
	"session/load":              withParams((*Bridge).reopen),
	"session/resume":            withParams((*Bridge).reopen),
	"session/list":              withParams((*Bridge).list),
	"session/close":             withParams((*Bridge).closeSession),
	"session/delete":            withParams((*Bridge).deleteSession),
	"session/set_title":         withParams((*Bridge).setTitle),
	"session/set_mode":          withParams((*Bridge).setOption),
	"session/set_model":         withParams((*Bridge).setOption),
	"session/set_config_option": withParams((*Bridge).setOption),
}

// router sends each of the editor's frames to its method.
type router struct{ *Bridge }

func (router) Malformed(request *jsonrpc.Request, _ []byte, fault *jsonrpc.Error) {
	request.Fail(fault)
}

func (r router) Handle(request *jsonrpc.Request) {
	run := func(m method) {
		if err := m(r.Bridge, request); err != nil {
			request.Fail(failure(err))
		}
	}
	switch name := request.Method; {
	case name == "initialize":
		// Whatever the editor sent behind it waits for the agent's handshake.
		run(withParams((*Bridge).initialize))
	case ordered[name] == nil && concurrent[name] == nil:
		request.Fail(jsonrpc.Errorf(jsonrpc.MethodNotFound, "turnlog does not pass %.100q on to the agent", name))
	case r.probed() == nil:
		request.Fail(jsonrpc.Errorf(jsonrpc.InvalidRequest, "%s must come after a successful initialize", name))
	case ordered[name] != nil:
		run(ordered[name])
	default:
		r.answering.Go(func() { run(concurrent[name]) })
	}
}

// probed returns the agent's side of the handshake, or nil before that.
func (b *Bridge) probed() *domain.Probed {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.agent
}

// Events takes a followed session's next events. It blocks while the editor is behind.
func (b *Bridge) Events(sessionID string, records []domain.Record) {
	for len(records) > 0 {
		b.mu.Lock()
		s := b.sessions[sessionID]
		if s == nil {
			b.mu.Unlock()
			return
		}
		records = s.take(records)
		b.mu.Unlock()
		_ = b.lines.Flush(mostQueued) // An editor that has gone also ends the input.
	}
}

// Notification takes the server's other notifications.
func (b *Bridge) Notification(request *jsonrpc.Request) {
	var params struct {
		ofSession
		URL     string `json:"url"`
		Message string `json:"message"`
		OK      bool   `json:"ok"`
	}
	if request.Decode(&params) != nil {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	switch request.Method {
	case "ui/agents.login_link":
		b.showLoginLink(domain.LoginLink{Message: params.Message, URL: params.URL})
	case "ui/session.deleted":
		if s := b.sessions[params.SessionID]; s != nil {
			s.remark("warning", "This session was deleted", "Start a new one to go on.")
			b.forget(s, domain.NoSuchSession(s.id))
		}
	case "ui/server.storage":
		for _, s := range b.sessions {
			if !params.OK && len(s.prompts) > 0 {
				s.remark("error", "turnlog cannot write its log, so the turn waits", params.Message)
			}
		}
	}
}
