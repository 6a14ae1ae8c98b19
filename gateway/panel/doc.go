// Package panel holds the side panel: one TypeScript app, in src, that runs as
// a web page and as a Chrome extension.
//
// Its build is committed in dist and embedded, so building turnlog needs no
// Node.js. The files hold no secret and need no token. Pages are served under
// a content security policy that allows no inline script and no resource from
// another origin.
package panel
