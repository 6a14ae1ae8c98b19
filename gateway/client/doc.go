// Package client is the Go side of docs/protocol.md, behind the CLI, the editor
// bridge and the tests.
//
// Handlers run one at a time, in the order the server sent their frames, and a
// call returns only after the handlers of all earlier frames have. So a prompt
// returns after its turn's last event. A handler must not wait for a call.
package client
