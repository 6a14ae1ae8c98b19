import type { Logged, Snapshot } from "../protocol/types";
import { foldState, initialState, isFinished } from "./state";
import { Timeline } from "./timeline";

/** A session as its events make it: the same fold as the server's snapshot, which it can start from. */
export class Fold {
  state = initialState;
  readonly timeline = new Timeline();
  /** The seq of the latest event known to lie outside the open turn. */
  #beforeTurn = 0;

  constructor(snapshot?: Snapshot) {
    if (!snapshot) return;
    const { session, messages, toolCalls, notes, hasMore, ...state } = snapshot;
    this.state = state;
    this.timeline.addPage(snapshot);
    this.#beforeTurn = messages.findLast(({ role }) => role === "user")?.seq ?? 0;
  }

  apply(logged: Logged) {
    const isInTurn = this.state.turn.state !== "idle";
    if (!isInTurn) this.#beforeTurn = logged.seq;
    this.timeline.apply(logged);
    this.state = foldState(this.state, logged);
    const { event } = logged;
    if (isInTurn && event.type === "tool_call") {
      this.state = { ...this.state, activeToolCalls: this.#activeAfter(event.toolCallId, event.status) };
    }
  }

  #activeAfter(id: string, status?: string) {
    const active = this.state.activeToolCalls;
    const { toolCalls } = this.timeline;
    if (isFinished(status ?? toolCalls.get(id)?.status)) return active.filter((other) => other !== id);
    const began = (id: string) => toolCalls.get(id)?.seq ?? 0;
    if (active.includes(id) || began(id) <= this.#beforeTurn) return active;
    return [...active, id].sort((a, b) => began(a) - began(b));
  }
}
