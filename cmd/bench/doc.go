// Command bench times a built turnlog from outside, through the socket, the
// command line, the editor bridge and the panel, and prints one table.
//
//	make bench
//	make bench BENCH='-run history -scale 0.1'
//	make bench BENCH='-run traffic -count 6 -benchstat old.txt'
//
// Each scenario has data folders and servers of its own, with default settings,
// and checks what was delivered. A wrong delivery fails the run. A missed goal
// is only marked in the table, since time depends on the machine.
//
// It runs on Linux, where it reads /proc, and needs jq, rg and strace. It is its
// own scripted agent, as `bench agent`.
package main
