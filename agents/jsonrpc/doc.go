// Package jsonrpc is one ordered, two-way JSON-RPC 2.0 peer, for any transport
// that carries whole frames.
//
// Requests, notifications and the callbacks of responses all run on the
// goroutine that called Serve, in the order their frames arrived. So a response
// never overtakes an update, and a handler that blocks slows the sender. A
// handler that needs time starts a goroutine and replies from there.
package jsonrpc
