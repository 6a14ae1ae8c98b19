// Package projections keeps the read models in views.db, a second SQLite file
// that attaches the log read-only and can always be made again from it.
//
// A watermill Router feeds two consumers from watermill-sql's Subscriber: one
// for sessions, messages, tool calls and notes, and one for search. A message
// names a range of log positions, and the rows for it commit together with the
// consumer's offset or not at all, so each event counts exactly once. The rows
// depend on the events alone, however those were split into ranges.
//
// Every read reflects the events committed before it. Snapshot, Item and
// Inspect never wait for the consumers: they fold the session's newer events
// themselves. List, Forks and Search wait.
//
// An item's row holds a bounded preview and the seqs of its events. Its whole
// content is folded from the log when asked for.
//
// A file that is missing, damaged, outdated or from another log is replaced
// and refilled in the background.
package projections
