// Command torture tries to break turnlog's promises from outside. It runs the
// built binary against scripted agents, and judges it only by what clients saw,
// what agents received and what the system shows.
//
//	torture [-turnlog PATH] [-seed N] [-rounds N] [-soak DURATION] [TRIAL...]
//
// Each trial has a file, and docs/reliability.md has the figures. A seed fixes
// the choices but not the timing, so a failed trial keeps its folder. The
// package's tests run every trial in a short form that judges no timings.
//
// It needs Linux. It signals only processes that carry its own mark, and mounts
// only inside a namespace of its own.
package main
