package gateway

import (
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"

	"turnlog/domain"
)

const (
	token   = "0123456789abcdef"
	tunnel  = "https://tunnel.example"
	trusted = "chrome-extension://trusted"
)

// routeTable gives each route's status with the token, and without it.
var routeTable = map[string]struct{ withToken, without int }{
	"GET /api/health":   {http.StatusOK, http.StatusOK},
	"GET /api/auth":     {http.StatusNoContent, http.StatusUnauthorized},
	"OPTIONS /api/auth": {http.StatusNoContent, http.StatusNoContent},
	"GET /acp":          {http.StatusSwitchingProtocols, http.StatusUnauthorized},
	"GET /":             {http.StatusOK, http.StatusOK},
}

// healthyLog is all that a connection needs until it makes a call.
type healthyLog struct{ Log }

func (healthyLog) Storage() (domain.Storage, <-chan struct{}) { return domain.Storage{OK: true}, nil }

func listen(t *testing.T) (*Server, *httptest.Server) {
	gateway := New(Services{Log: healthyLog{}}, Config{
		Access: Access{Token: token, Allowed: []string{tunnel}, Trusted: []string{trusted}},
		Panel:  http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "the panel") }),
	})
	server := httptest.NewServer(gateway)
	t.Cleanup(func() {
		server.Close()
		gateway.Close(t.Context())
	})
	return gateway, server
}

// request asks for a route, as a WebSocket where it is one. headers holds names and values.
func request(t *testing.T, server *httptest.Server, pattern string, headers ...string) int {
	t.Helper()
	method, path, _ := strings.Cut(pattern, " ")
	r, err := http.NewRequestWithContext(t.Context(), method, server.URL+path, nil)
	if err != nil {
		t.Fatal(err)
	}
	if path == "/acp" {
		headers = append(headers, "Connection", "Upgrade", "Upgrade", "websocket", "Sec-WebSocket-Version", "13", "Sec-WebSocket-Key", "MDEyMzQ1Njc4OWFiY2RlZg==")
	}
	for pair := range slices.Chunk(headers, 2) {
		r.Header.Add(pair[0], pair[1])
	}
	r.Host = r.Header.Get("Host")
	response, err := server.Client().Do(r)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusSwitchingProtocols {
		if dump, _ := io.ReadAll(response.Body); strings.Contains(string(dump), token) {
			t.Errorf("%s gives the token away", pattern)
		}
	}
	if shared := response.Header.Get("Access-Control-Allow-Origin"); shared != "" && response.StatusCode == http.StatusForbidden {
		t.Errorf("%s lets %s read its refusal", pattern, shared)
	}
	return response.StatusCode
}

func TestEveryRouteIsInTheTable(t *testing.T) {
	gateway, _ := listen(t)
	var served []string
	for _, route := range gateway.routes() {
		served = append(served, route.pattern)
	}
	slices.Sort(served)
	if listed := slices.Sorted(maps.Keys(routeTable)); !slices.Equal(served, listed) {
		t.Errorf("the gateway serves %q, and routeTable lists %q", served, listed)
	}
}

func TestRoutesCheckTheToken(t *testing.T) {
	_, server := listen(t)
	for pattern, want := range routeTable {
		for _, c := range []struct {
			valid   bool
			headers []string
		}{
			{true, []string{"Authorization", "Bearer " + token}},
			{true, []string{"Authorization", "bearer " + token}},
			{true, []string{"Sec-WebSocket-Protocol", "turnlog.v1, turnlog.token." + token}},
			{true, []string{"Origin", trusted}},
			{false, nil},
			{false, []string{"Origin", server.URL}},
			{false, []string{"Origin", tunnel}},
			{false, []string{"Authorization", "Bearer "}},
			{false, []string{"Authorization", "Bearer " + token[1:]}},
			{false, []string{"Authorization", "Bearer " + token + "0"}},
			{false, []string{"Authorization", "Basic " + token}},
			{false, []string{"Sec-WebSocket-Protocol", "turnlog.v1, turnlog.token."}},
			{false, []string{"Cookie", "token=" + token}},
		} {
			status := want.without
			if c.valid {
				status = want.withToken
			}
			if got := request(t, server, pattern, c.headers...); got != status {
				t.Errorf("%s with %q: got %d, want %d", pattern, c.headers, got, status)
			}
		}
	}
}

func TestRoutesCheckHostAndOriginBeforeTheToken(t *testing.T) {
	_, server := listen(t)
	port := server.URL[strings.LastIndexByte(server.URL, ':'):]
	own := [][]string{
		{"Origin", server.URL},
		{"Host", "LOCALHOST" + port, "Origin", "http://localhost" + port},
		{"Host", "[::1]" + port, "Origin", "http://[::1]" + port},
		{"Host", "localhost:9", "Origin", "http://localhost:9"},
		{"Host", "tunnel.example", "Origin", tunnel},
	}
	foreign := [][]string{
		{"Host", "other.example" + port},
		{"Host", "localhost.other.example" + port},
		{"Host", "other.example" + port, "Origin", "http://other.example" + port},
		{"Host", "other.example", "Origin", trusted},
		{"Host", "trusted"},
		{"Origin", "https://other.example"},
		{"Origin", "http://localhost:1"},
		{"Origin", "http://localhost.other.example" + port},
		{"Origin", "http://tunnel.example"},
		{"Origin", "chrome-extension://other"},
		{"Origin", "null"},
		{"Origin", trusted, "Origin", "https://other.example"},
	}
	bearer := []string{"Authorization", "Bearer " + token}
	for pattern, want := range routeTable {
		for _, headers := range own {
			if got := request(t, server, pattern, slices.Concat(headers, bearer)...); got != want.withToken {
				t.Errorf("%s with %q: got %d, want %d", pattern, headers, got, want.withToken)
			}
		}
		for _, headers := range foreign {
			with, without := request(t, server, pattern, slices.Concat(headers, bearer)...), request(t, server, pattern, headers...)
			if with != http.StatusForbidden || without != http.StatusForbidden {
				t.Errorf("%s with %q: got %d with the token and %d without, want 403", pattern, headers, with, without)
			}
		}
	}
}

func TestParseOrigin(t *testing.T) {
	for text, want := range map[string]string{
		" HTTPS://Tunnel.Example:443/ ": tunnel, "http://a.example:8080": "http://a.example:8080", trusted: trusted,
		"tunnel.example": "", "*": "", "https://*.example": "", "https://a.example/path": "", "https://user@a.example": "",
	} {
		if got, err := ParseOrigin(text); got != want || (err == nil) != (want != "") {
			t.Errorf("%q: got %q and %v, want %q", text, got, err, want)
		}
	}
}

func TestEveryRouteAndMethodIsDocumented(t *testing.T) {
	text, err := os.ReadFile("../docs/protocol.md")
	if err != nil {
		t.Fatal(err)
	}
	for pattern := range routeTable {
		if !strings.Contains(string(text), "`"+pattern) {
			t.Errorf("docs/protocol.md lacks %s", pattern)
		}
	}
	for name := range methods {
		// A row may give a sibling by its last part alone.
		if short := name[strings.LastIndexByte(name, '.'):]; !strings.Contains(string(text), "| `"+name+"`") && !strings.Contains(string(text), ", `"+short+"` |") {
			t.Errorf("docs/protocol.md has no row for %s", name)
		}
	}
}
