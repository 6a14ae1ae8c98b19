package gateway

import (
	"context"
	"io"
	"maps"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"turnlog/agents/jsonrpc"
	"turnlog/domain"
)

// MaxClients is how many sockets may be open at once.
const MaxClients = 1024

// Config holds the gateway's settings.
type Config struct {
	Access Access
	// Panel serves the static files.
	Panel        http.Handler
	Version, Cwd string
	// Stop begins a clean stop of the whole server, for `ui/server.stop`.
	Stop func()
}

// Transport is one client's connection.
type Transport interface {
	jsonrpc.Transport
	io.Closer
}

// Server is the gateway. It is safe for concurrent use.
type Server struct {
	Services
	config Config
	mux    *http.ServeMux
	work   sync.WaitGroup
	// sockets counts from before the upgrade, so that a burst cannot pass the limit.
	sockets atomic.Int32

	mu     sync.Mutex // guards the fields below; taken before any client.mu
	conns  map[*client]bool
	closed bool
}

// route is one HTTP pattern. All are behind the Host and Origin checks.
type route struct {
	pattern    string
	needsToken bool
	handler    http.HandlerFunc
}

func (s *Server) routes() []route {
	return []route{
		{"GET /api/health", false, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			_, _ = io.WriteString(w, `{"status":"ok"}`)
		}},
		{"GET /api/auth", true, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) }},
		{"OPTIONS /api/auth", false, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Access-Control-Allow-Headers", "Authorization")
			w.WriteHeader(http.StatusNoContent)
		}},
		{"GET /acp", true, s.upgrade},
		{"GET /", false, func(w http.ResponseWriter, r *http.Request) { s.config.Panel.ServeHTTP(w, r) }},
	}
}

// New returns a gateway, to be served by an http.Server or through Serve.
func New(services Services, config Config) *Server {
	s := &Server{Services: services, config: config, mux: http.NewServeMux(), conns: map[*client]bool{}}
	for _, route := range s.routes() {
		s.mux.HandleFunc(route.pattern, func(w http.ResponseWriter, r *http.Request) {
			if route.needsToken && !config.Access.authorised(r) {
				w.Header().Set("WWW-Authenticate", "Bearer")
				http.Error(w, "The token is missing or wrong. It is in the file `token` of turnlog's data folder; `turnlog open` opens the panel with it.", http.StatusUnauthorized)
				return
			}
			route.handler(w, r)
		})
	}
	return s
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !s.config.Access.expects(r) {
		http.Error(w, "This Host or Origin is not turnlog's own. To reach it through a tunnel, start it with --allow-origin.", http.StatusForbidden)
		return
	}
	if origin := r.Header.Get("Origin"); origin != "" {
		w.Header().Set("Access-Control-Allow-Origin", origin)
	}
	w.Header().Add("Vary", "Origin")
	s.mux.ServeHTTP(w, r)
}

func (s *Server) upgrade(w http.ResponseWriter, r *http.Request) {
	defer s.sockets.Add(-1)
	if s.sockets.Add(1) > MaxClients {
		http.Error(w, "Too many clients are connected; close one.", http.StatusServiceUnavailable)
		return
	}
	if socket, batched := acceptSocket(w, r); socket != nil {
		s.Serve(socket, batched)
	}
}

// Serve talks to one client, whose access has been checked, until either side
// closes. With batched, events go as `ui/session.events`.
func (s *Server) Serve(transport Transport, batched bool) {
	c := newClient(s, transport, batched)
	s.mu.Lock()
	closed := s.closed
	if !closed {
		s.conns[c] = true
		s.work.Add(1)
	}
	s.mu.Unlock()
	if closed {
		_ = transport.Close()
		return
	}
	defer s.work.Done()
	c.serve(func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.conns, c)
	})
}

// Clients counts the open connections.
func (s *Server) Clients() int { return len(s.clients()) }

func (s *Server) clients() []*client {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Keys(s.conns))
}

// Close gives calls in progress a moment to be answered, disconnects every
// client and waits for their goroutines.
func (s *Server) Close(ctx context.Context) {
	s.mu.Lock()
	s.closed = true
	s.mu.Unlock()
	const patience = 500 * time.Millisecond
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for _, c := range s.clients() {
		s.work.Go(func() {
			_ = c.calls.Acquire(ctx, maxCalls)
			_ = c.transport.Close()
		})
	}
	s.work.Wait()
}

// failure maps an error to JSON-RPC's. It is the only place that does.
func failure(err error) *jsonrpc.Error {
	known := domain.AsError(err, domain.StorageFailed)
	if err == context.Canceled { //nolint:errorlint // Only the bare error says nothing more useful.
		known = domain.Errorf(domain.Interrupted, "turnlog is stopping; try again once it has restarted")
	}
	code := jsonrpc.ServerError
	if known.Code == domain.InvalidParams {
		code = jsonrpc.InvalidParams
	}
	return &jsonrpc.Error{Code: code, Message: known.Message, Data: encode(known)}
}
