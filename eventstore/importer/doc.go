// Package importer adds other programs' histories to the log.
//
// Imported turns go through the same commands as live ones, with the source's
// own times. Each follows a session_imported event that names it, and is stored
// whole or not at all, so the log itself says what is left to import. A turn
// that turnlog ran, which the agent wrote to its own history too, is
// recognised and left out. A deleted session is never brought back.
//
// Sources are only read. A file that cannot be read becomes a problem in the
// report and stops no other.
package importer
