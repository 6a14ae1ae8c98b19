// Package demo is the agent that comes with turnlog, so that a first start has
// something to talk to. It plays a short script that shows text, a thought, a
// plan, tool calls and a permission request.
//
// It says that it is a demo, has no model and needs no account. It never opens
// a file, runs a command or uses the network. It stores nothing, so it resumes
// any session id, in the default mode.
package demo
