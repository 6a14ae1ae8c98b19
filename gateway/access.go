package gateway

import (
	"crypto/subtle"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// The subprotocols. A browser cannot set a header on a WebSocket, so it offers the token as one.
const (
	batchedProtocol = "turnlog.v1"
	tokenProtocol   = "turnlog.token."
)

// Access says who may connect. Origins must come from ParseOrigin.
type Access struct {
	Token string
	// Allowed origins may connect with the token, and their hosts pass as Host.
	Allowed []string
	// Trusted origins need no token.
	Trusted []string
}

// ParseOrigin returns an origin as a browser would send it.
func ParseOrigin(text string) (string, error) {
	origin, err := url.Parse(strings.ToLower(strings.TrimSpace(text)))
	if err != nil || origin.Scheme == "" || origin.Host == "" || origin.User != nil || strings.Contains(origin.Host, "*") ||
		strings.Trim(origin.Path, "/")+origin.RawQuery+origin.Fragment != "" {
		return "", fmt.Errorf("%q is not an origin; write it as https://host, https://host:port or chrome-extension://ID", text)
	}
	usualPort := map[string]string{"http": ":80", "https": ":443"}[origin.Scheme]
	return origin.Scheme + "://" + strings.TrimSuffix(origin.Host, usualPort), nil
}

// expects checks Host and Origin, each against a fixed list. Comparing only
// one with the other would let in a name that was rebound to this machine.
func (a Access) expects(r *http.Request) bool {
	local, _ := r.Context().Value(http.LocalAddrContextKey).(net.Addr)
	host := &url.URL{Host: strings.ToLower(r.Host)}
	if !isOwn(host.Hostname(), local) && !slices.ContainsFunc(a.Allowed, func(allowed string) bool {
		origin, err := url.Parse(allowed)
		return err == nil && strings.HasPrefix(origin.Scheme, "http") && origin.Hostname() == host.Hostname()
	}) {
		return false
	}
	origins := r.Header.Values("Origin")
	if len(origins) != 1 {
		return len(origins) == 0
	}
	if slices.Contains(a.Allowed, origins[0]) || slices.Contains(a.Trusted, origins[0]) {
		return true
	}
	// A page on another port of this machine is another program's. The port
	// that counts is the one in Host, which a forwarded port changes.
	origin, err := url.Parse(origins[0])
	return err == nil && origin.Scheme == "http" && isOwn(origin.Hostname(), local) && origin.Port() == host.Port()
}

// isOwn reports whether a name is loopback, or the address that the request came in on.
func isOwn(name string, local net.Addr) bool {
	address, err := netip.ParseAddr(name)
	if err != nil {
		return name == "localhost"
	}
	listener, _ := local.(*net.TCPAddr)
	return address.IsLoopback() || (listener != nil && listener.AddrPort().Addr().Unmap() == address.Unmap())
}

func (a Access) authorised(r *http.Request) bool {
	if slices.Contains(a.Trusted, r.Header.Get("Origin")) {
		return true
	}
	var offered []string
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		offered = append(offered, strings.TrimSpace(token))
	}
	for protocol := range strings.SplitSeq(strings.Join(r.Header.Values("Sec-WebSocket-Protocol"), ","), ",") {
		if token, found := strings.CutPrefix(strings.TrimSpace(protocol), tokenProtocol); found {
			offered = append(offered, token)
		}
	}
	return a.Token != "" && slices.ContainsFunc(offered, func(token string) bool {
		return subtle.ConstantTimeCompare([]byte(token), []byte(a.Token)) == 1
	})
}
