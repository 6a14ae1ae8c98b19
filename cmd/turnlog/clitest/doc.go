// Package clitest tests the command line through the built program: in pipes,
// and on a real pseudo-terminal.
package clitest
