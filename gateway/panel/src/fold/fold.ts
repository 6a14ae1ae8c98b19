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
    if (this.state.turn.state === "idle") this.#beforeTurn = logged.seq;
    this.timeline.apply(logged);
    this.state = foldState(this.state, logged, (id) => {
      const call = this.timeline.toolCalls.get(id);
      return !!call && call.seq > this.#beforeTurn && !isFinished(call.status);
    });
  }
}
