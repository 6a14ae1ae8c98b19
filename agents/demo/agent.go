package demo

import (
	"context"
	"io"
	"log/slog"
	"sync"
	"time"
	"uuid"

	acp "github.com/coder/acp-go-sdk"
)

// Run serves ACP on in and out until in ends or ctx is done. Either is a normal
// stop. The caller closes in, which releases the goroutine that reads it.
func Run(ctx context.Context, in io.Reader, out io.Writer) error {
	return serve(ctx, in, out, 27*time.Millisecond)
}

// serve is Run with the pause between two streamed chunks.
func serve(ctx context.Context, in io.Reader, out io.Writer, beat time.Duration) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	a := &agent{life: ctx, beat: beat, sessions: map[acp.SessionId]*session{}}
	// The SDK starts reading at once, so input is held back until conn is set.
	gate := gatedReader{in: in, open: make(chan struct{})}
	a.conn = acp.NewAgentSideConnection(a, out, gate)
	a.conn.SetLogger(slog.New(slog.DiscardHandler))
	close(gate.open)
	select {
	case <-a.conn.Done():
	case <-ctx.Done():
	}
	return nil
}

type gatedReader struct {
	in   io.Reader
	open chan struct{}
}

func (g gatedReader) Read(p []byte) (int, error) {
	<-g.open
	return g.in.Read(p)
}

const (
	modeAsk  acp.SessionModeId = "ask"
	modePlan acp.SessionModeId = "plan"
)

type agent struct {
	conn *acp.AgentSideConnection
	life context.Context
	beat time.Duration

	mu       sync.Mutex // guards sessions, and the state of each
	sessions map[acp.SessionId]*session
}

type session struct {
	id    acp.SessionId
	cwd   string
	life  context.Context // ends when the session is closed
	close context.CancelFunc
	mode  acp.SessionModeId
	memory
}

// memory is what one turn leaves for the next.
type memory struct {
	titled      bool
	alwaysAllow bool
	characters  int // exchanged so far, to stand in for tokens
}

func (a *agent) Initialize(context.Context, acp.InitializeRequest) (acp.InitializeResponse, error) {
	return acp.InitializeResponse{
		ProtocolVersion: 1,
		AgentInfo:       &acp.Implementation{Name: "turnlog-demo", Title: new("Demo (scripted, no model)"), Version: "1"},
		AgentCapabilities: acp.AgentCapabilities{
			PromptCapabilities: acp.PromptCapabilities{Image: true, EmbeddedContext: true},
			SessionCapabilities: acp.SessionCapabilities{
				Resume: &acp.SessionResumeCapabilities{},
				Close:  &acp.SessionCloseCapabilities{},
			},
		},
	}, nil
}

func (a *agent) NewSession(ctx context.Context, p acp.NewSessionRequest) (acp.NewSessionResponse, error) {
	id := acp.SessionId(uuid.New().String())
	modes, err := a.open(ctx, id, p.Cwd, memory{})
	return acp.NewSessionResponse{SessionId: id, Modes: modes}, err
}

func (a *agent) ResumeSession(ctx context.Context, p acp.ResumeSessionRequest) (acp.ResumeSessionResponse, error) {
	modes, err := a.open(ctx, p.SessionId, p.Cwd, memory{titled: true})
	return acp.ResumeSessionResponse{Modes: modes}, err
}

// open starts a session afresh and announces the slash commands.
func (a *agent) open(ctx context.Context, id acp.SessionId, cwd string, m memory) (*acp.SessionModeState, error) {
	s := &session{id: id, cwd: cwd, mode: modeAsk, memory: m}
	s.life, s.close = context.WithCancel(a.life)
	a.mu.Lock()
	if earlier := a.sessions[id]; earlier != nil {
		earlier.close()
	}
	a.sessions[id] = s
	a.mu.Unlock()

	modes := &acp.SessionModeState{CurrentModeId: modeAsk, AvailableModes: []acp.SessionMode{
		{Id: modeAsk, Name: "Ask", Description: new("Asks before its pretend edit")},
		{Id: modePlan, Name: "Plan", Description: new("Looks and plans, and proposes no edit")},
	}}
	return modes, a.conn.SessionUpdate(ctx, acp.SessionNotification{SessionId: id, Update: acp.SessionUpdate{
		AvailableCommandsUpdate: &acp.SessionAvailableCommandsUpdate{AvailableCommands: []acp.AvailableCommand{
			{Name: "help", Description: "What to try in this demo"},
			{Name: "agents", Description: "How to add a real agent"},
		}},
	}})
}

// with calls f on an open session, under the lock.
func (a *agent) with(id acp.SessionId, f func(*session)) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	s := a.sessions[id]
	if s == nil {
		return acp.NewRequestError(-32002, "Session "+string(id)+" is not open; start or resume it first", nil)
	}
	f(s)
	return nil
}

func (a *agent) Prompt(ctx context.Context, p acp.PromptRequest) (acp.PromptResponse, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	t := &turn{ctx: ctx, conn: a.conn, beat: a.beat}
	if err := a.with(p.SessionId, func(s *session) { t.session = *s }); err != nil {
		return acp.PromptResponse{}, err
	}
	defer context.AfterFunc(t.life, stop)()

	t.play(p.Prompt)

	_ = a.with(p.SessionId, func(s *session) { s.memory = t.memory }) // closed meanwhile: nothing to keep
	if t.cancelled || ctx.Err() != nil || t.life.Err() != nil {
		return acp.PromptResponse{StopReason: acp.StopReasonCancelled}, nil
	}
	return acp.PromptResponse{StopReason: acp.StopReasonEndTurn}, t.err
}

// Cancel has nothing to do: the SDK cancels the prompt's context.
func (a *agent) Cancel(context.Context, acp.CancelNotification) error { return nil }

func (a *agent) CloseSession(_ context.Context, p acp.CloseSessionRequest) (acp.CloseSessionResponse, error) {
	return acp.CloseSessionResponse{}, a.with(p.SessionId, func(s *session) {
		s.close()
		delete(a.sessions, s.id)
	})
}

func (a *agent) SetSessionMode(_ context.Context, p acp.SetSessionModeRequest) (acp.SetSessionModeResponse, error) {
	if p.ModeId != modeAsk && p.ModeId != modePlan {
		return acp.SetSessionModeResponse{}, acp.NewRequestError(-32602, "Unknown mode "+string(p.ModeId)+"; choose ask or plan", nil)
	}
	return acp.SetSessionModeResponse{}, a.with(p.SessionId, func(s *session) { s.mode = p.ModeId })
}

// The SDK's interface requires the rest, which the demo does not advertise.

func (a *agent) Authenticate(context.Context, acp.AuthenticateRequest) (acp.AuthenticateResponse, error) {
	return acp.AuthenticateResponse{}, acp.NewMethodNotFound(acp.AgentMethodAuthenticate)
}

func (a *agent) Logout(context.Context, acp.LogoutRequest) (acp.LogoutResponse, error) {
	return acp.LogoutResponse{}, acp.NewMethodNotFound(acp.AgentMethodLogout)
}

func (a *agent) DeleteSession(context.Context, acp.DeleteSessionRequest) (acp.DeleteSessionResponse, error) {
	return acp.DeleteSessionResponse{}, acp.NewMethodNotFound(acp.AgentMethodSessionDelete)
}

func (a *agent) ListSessions(context.Context, acp.ListSessionsRequest) (acp.ListSessionsResponse, error) {
	return acp.ListSessionsResponse{}, acp.NewMethodNotFound(acp.AgentMethodSessionList)
}

func (a *agent) SetSessionConfigOption(context.Context, acp.SetSessionConfigOptionRequest) (acp.SetSessionConfigOptionResponse, error) {
	return acp.SetSessionConfigOptionResponse{}, acp.NewMethodNotFound(acp.AgentMethodSessionSetConfigOption)
}
