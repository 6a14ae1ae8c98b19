// Package acptest tests `turnlog acp` from outside, as editors use it: with a
// client of its own, the official TypeScript SDK and acpx. Every frame that the
// bridge sends is checked against ACP's schema. It also tests the calls that a
// browser extension makes under --trust-origin.
package acptest
