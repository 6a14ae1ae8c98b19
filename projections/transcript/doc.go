// Package transcript writes a session as text: an export for people, one for
// another turnlog, and the context that hands a conversation to an agent.
//
// Each reads the session's records once, in order, and holds a few megabytes
// of them at most, or one event if that is larger. What a session says is
// untrusted, and cannot leave the place that it is given in the output.
package transcript
