// Package eventstore is the log: one SQLite file with one row per event.
//
// Append never blocks and keeps each session's order. One writer commits
// whatever is queued, with synchronous=FULL, through watermill-sql's
// Publisher. A failed commit is retried until it succeeds or the store closes.
// Read and Follow return committed events only, and a follower that falls
// behind reads the file, so it costs the writer nothing.
//
// A session's seqs have no holes: a batch that does not continue its session
// is refused. Positions order all events and are never reused.
//
// The caller must hold the data folder's lock; a file has one Store at a time.
package eventstore
