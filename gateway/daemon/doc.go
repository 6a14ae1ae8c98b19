// Package daemon finds the server that holds a data folder, or starts one.
//
// A folder has one holder at a time, by a file lock that the system releases
// when the holder dies. The holder describes itself in server.json, which
// means nothing while the lock is free.
package daemon
