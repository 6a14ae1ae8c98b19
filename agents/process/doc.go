// Package process starts a program on pipes and ends everything that it
// started.
//
// A tree is the spawned process and all that descend from it, whichever
// process group or session they move to and whether or not their parents live.
// It ends with Stop, or as soon as the spawned process exits. Nothing is polled
// until then. Members are recognised as follows:
//
//   - Linux: by parent, by session, by the variable TURNLOG_PROCESS_TREE, and by
//     a random value in RLIMIT_LOCKS. The kernel ignores that limit, yet every
//     descendant inherits it, also with a cleared environment.
//   - macOS: by parent, by session and by the variable. An orphan that has both
//     left the session and cleared its environment is not found.
//   - Windows: by a job object, which the system ends when the host dies.
//
// A process is signalled only after its start time has been checked, so one
// that reuses a member's pid never is.
package process
