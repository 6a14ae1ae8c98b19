// Package source is what the readers of other programs' histories share.
//
// A reader finds Items and tells a Builder what each one says. The Builder
// groups that into turns and hands them on a few megabytes at a time. Reading
// the same history again gives the same turns with the same ids.
//
// Nothing here writes to a source or opens a path that a history names.
package source
