// Package verify checks the log, and the read models against it.
//
// It only reads, and may run beside live turns: each session is checked as it
// stood at one moment. Time grows with the log. Memory grows only with the
// number of messages and tool calls in one session, and with its largest one.
package verify
