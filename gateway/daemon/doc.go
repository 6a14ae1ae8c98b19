// Package daemon finds the server that holds a data folder, or starts one.
//
// It rests on three file locks, which the system releases when their owner dies:
//
//   - lock belongs to the folder's one holder: a server, or a command that
//     opened the folder for itself. The holder describes itself in server.json.
//   - serving.lock is held while the address in server.json takes clients. So
//     the token never goes to the port of a server that has died.
//   - starting.lock lets one process at a time start a server.
package daemon
