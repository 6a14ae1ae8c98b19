// Package acp is the client side of the Agent Client Protocol, version 1, and
// the only code that knows its wire format.
//
// A Conn is one agent process and a Session one conversation on it. What the
// agent sends reaches a session's Listener as domain commands, in the order it
// arrived, responses included. Nothing that the agent did not advertise is
// sent to it. An update that cannot be understood is kept whole as `unknown`.
package acp
