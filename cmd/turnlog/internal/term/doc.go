// Package term is the command line's side of a terminal: text, tables, progress,
// conversations and questions.
//
// Everything goes out through a Printer, which takes any text as untrusted. No
// control character in it survives but line ends and tabs, so the only escape
// sequences that reach a terminal are this package's own. It uses those only on
// a terminal, and never with NO_COLOR.
package term
