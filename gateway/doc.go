// Package gateway serves docs/protocol.md over HTTP and WebSocket. It is
// transport only: it checks access, decodes calls and delivers events.
//
// Each followed session is a cursor with a goroutine of its own that reads the
// log, so replay and live delivery are one path, and a slow client delays
// nobody else. A client's prompts, cancels and answers take effect in the
// order it sent them. A closed socket cancels no turn.
package gateway
