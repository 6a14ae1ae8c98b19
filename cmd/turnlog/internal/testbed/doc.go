// Package testbed runs the real turnlog program for tests.
//
//	func TestMain(m *testing.M) { testbed.Main(m) }
//
//	bed := testbed.Start(t, "--idle-timeout", "1s")
//	c := bed.Dial()
//	id := c.Create(c.Fixture(fixture.Script{}))
//	c.Run(id, fixture.Step{Text: "Hello"})
//
// A Bed has its own data folder, HOME and PATH, and no registry. Whatever
// waits gives up after Patience and fails the test, so call it from the test's
// own goroutine.
//
// At the end of every test the server is stopped, and the test fails if
//
//   - the server reported a race or a panic, or did not stop cleanly;
//   - a session's log breaks the turn rules;
//   - a frame sent to a fixture agent does not fit ACP's v1 schema;
//   - a client got an event twice, out of order, or not at all;
//   - a process is left (on Linux).
package testbed
