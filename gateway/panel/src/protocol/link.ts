/** Where a server is, and the token that opens it. */
export interface Link {
  origin: string;
  token: string;
}

/** What a WebSocket subprotocol may hold; anything else cannot be a token. */
const tokenShape = /^[\w.~-]+$/;

/** Reads the link that the server prints, as people paste it. A bare token is for the server at `home`. */
export function parseLink(pasted: string, home: string): Link | undefined {
  const text = pasted.trim().replace(/^["'<]|["'>]$/g, "");
  if (tokenShape.test(text)) return { origin: home, token: text };
  const url = URL.parse(/https?:\/\/\S+/i.exec(text)?.[0] ?? `http://${text}`);
  const token = new URLSearchParams(url?.hash.slice(1)).get("token");
  return url && token && tokenShape.test(token) ? { origin: url.origin, token } : undefined;
}
