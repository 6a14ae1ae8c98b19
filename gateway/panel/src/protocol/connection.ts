import { batch, signal } from "@preact/signals";
import type { Link } from "./link";
import type { Methods, Notifications } from "./methods";
import type { Failure } from "./types";

export class CallError extends Error implements Failure {
  readonly code: string;
  readonly details: Failure["details"];

  constructor({ code, message, details }: Failure) {
    super(message);
    this.code = code;
    this.details = details;
  }
}

export function toFailure(error: unknown): Failure {
  if (error instanceof CallError) return error;
  return { code: "panel", message: error instanceof Error ? error.message : String(error) };
}

/** Whether a call failed because the socket was down, so that the server may or may not have run it. */
export const isOffline = (error: unknown) => toFailure(error).code === "offline";

const offline = () =>
  new CallError({ code: "offline", message: "turnlog is not reachable. Try again once it is back." });

interface Frame {
  id?: number;
  method?: string;
  params?: unknown;
  result?: unknown;
  error?: { code: number; message: string; data?: Partial<Failure> };
}

export type Status = "unpaired" | "connecting" | "online" | "offline" | "refused";

const firstRetryMs = 200;
const longestRetryMs = 3000;
/** The server closes the socket on a larger frame, and a prompt would then be sent again for ever. */
const largestFrame = 128 << 20;

/**
 * The page's one socket. Calls made while it first connects wait for it; while it is offline they fail at once, so
 * that no stale click takes effect later. It reconnects until it is told that the token is wrong.
 */
export class Connection {
  readonly status = signal<Status>("unpaired");
  /** Counts the sockets that have opened. Whatever the server keeps per socket must be set up again when it grows. */
  readonly epoch = signal(0);
  link?: Link;

  #socket?: WebSocket;
  #retry?: ReturnType<typeof setTimeout>;
  #retryMs = firstRetryMs;
  #nextId = 1;
  #unsent: string[] = [];
  readonly #calls = new Map<number, PromiseWithResolvers<unknown>>();
  readonly #notifications = new EventTarget();

  connect(link: Link) {
    this.link = link;
    this.#drop();
    this.status.value = "connecting";
    this.#open(link);
  }

  disconnect() {
    this.#drop();
    this.status.value = "unpaired";
  }

  /** Skips the wait before the next attempt. */
  retryNow() {
    if (this.link && this.#retry !== undefined) this.#open(this.link);
  }

  call<M extends keyof Methods>(method: M, params: Methods[M][0]): Promise<Methods[M][1]> {
    const status = this.status.peek();
    if (status !== "online" && status !== "connecting") return Promise.reject(offline());
    const id = this.#nextId++;
    // Half a surrogate pair is not valid in the server's JSON, and would fail the whole frame.
    const frame = JSON.stringify({ jsonrpc: "2.0", id, method, params }, (_, value) =>
      typeof value === "string" ? value.toWellFormed() : value,
    );
    if (frame.length > largestFrame / 3 && new Blob([frame]).size > largestFrame) {
      return Promise.reject(
        new CallError({ code: "limit_exceeded", message: "This is over 128 MB. Send less at a time." }),
      );
    }
    const call = Promise.withResolvers<unknown>();
    this.#calls.set(id, call);
    if (status === "online") this.#socket?.send(frame);
    else this.#unsent.push(frame);
    return call.promise as Promise<Methods[M][1]>;
  }

  /** Listens for a notification, until the returned function is called. */
  on<N extends keyof Notifications>(method: N, listener: (params: Notifications[N]) => void) {
    const deliver = (event: Event) => listener((event as CustomEvent).detail);
    this.#notifications.addEventListener(method, deliver);
    return () => this.#notifications.removeEventListener(method, deliver);
  }

  #open(link: Link) {
    this.#stopRetrying();
    const socket = new WebSocket(`${link.origin.replace(/^http/, "ws")}/acp`, [
      "turnlog.v1",
      `turnlog.token.${link.token}`,
    ]);
    this.#socket = socket;
    socket.onopen = () => {
      this.#retryMs = firstRetryMs;
      for (const frame of this.#unsent.splice(0)) socket.send(frame);
      batch(() => {
        this.status.value = "online";
        this.epoch.value++;
      });
    };
    socket.onmessage = ({ data }) => this.#receive(JSON.parse(data));
    socket.onclose = () => {
      this.#drop();
      if (this.status.peek() === "online") this.status.value = "offline";
      void this.#recover(link);
    };
  }

  /** A socket does not say why it failed, so a plain request tells a wrong token from a server that is down. */
  async #recover(link: Link) {
    const answer = await fetch(`${link.origin}/api/auth`, {
      headers: { Authorization: `Bearer ${link.token}` },
      signal: AbortSignal.timeout(longestRetryMs),
    }).catch(() => undefined);
    if (this.link !== link || this.#socket || this.status.peek() === "unpaired") return;
    this.#drop();
    this.status.value = answer?.status === 401 ? "refused" : "offline";
    if (answer?.status === 401) return;
    this.#retry = setTimeout(() => this.#open(link), this.#retryMs);
    this.#retryMs = Math.min(this.#retryMs * 2, longestRetryMs);
  }

  /** The server's own requests go unanswered: questions are shown from the log, and answered by a method. */
  #receive({ id, method, params, result, error }: Frame) {
    if (method) {
      this.#notifications.dispatchEvent(new CustomEvent(method, { detail: params }));
    } else if (id !== undefined) {
      const call = this.#calls.get(id);
      this.#calls.delete(id);
      if (error) call?.reject(new CallError({ code: String(error.code), message: error.message, ...error.data }));
      else call?.resolve(result);
    }
  }

  #stopRetrying() {
    clearTimeout(this.#retry);
    this.#retry = undefined;
  }

  #drop() {
    this.#stopRetrying();
    if (this.#socket) {
      this.#socket.onopen = this.#socket.onmessage = this.#socket.onclose = null;
      this.#socket.close();
      this.#socket = undefined;
    }
    this.#unsent = [];
    for (const call of this.#calls.values()) call.reject(offline());
    this.#calls.clear();
  }
}
