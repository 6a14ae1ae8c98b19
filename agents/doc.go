// Package agents is the Host: it runs commands against sessions and owns the
// agents' processes.
//
// Every change to a session is decided by domain.Session under that session's
// lock and appended to the log. A prompt or an answer goes to the agent only
// after it is committed; a cancel goes at once. No call waits for a client.
//
// Locks are taken in the order session.mu, Host.mu, and neither is held while
// waiting for an agent. Slow work on a session's agent side, such as resuming
// or closing, holds the session's gate instead.
package agents
