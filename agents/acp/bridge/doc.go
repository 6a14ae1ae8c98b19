// Package bridge makes turnlog an ACP agent, for editors. It is a client of the
// server like any other, and turns logged events back into ACP's updates.
//
// The editor sees only what is stored, in the log's order, and a response
// follows the updates that led to it. Nothing that needs a capability goes to
// an editor without it. An editor that reads slowly slows only its own cursor.
// Its leaving cancels nothing. When the server goes away the bridge stays, and
// takes each session up again from its last event once there is one.
package bridge
