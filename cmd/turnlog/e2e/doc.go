// Package e2e tests turnlog from outside: a real server, WebSocket clients and
// agent subprocesses. Package testbed lists what every test checks at its end.
//
// With the build tag `agents`, TestRealAgents runs six real agents too.
package e2e
