// Package domain holds turnlog's vocabulary and all of its judgement: events,
// the Session state machine, permission rules, the checker of turn rules and
// the folds behind the read models.
//
// It does no I/O and reads no clock; times and random ids arrive as inputs.
// Session.Decide turns a command into events or refuses it, and changes
// nothing. Session.Evolve applies an event and never refuses, so any stored
// log can be folded.
package domain
