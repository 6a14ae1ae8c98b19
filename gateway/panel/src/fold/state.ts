import type { Logged, SessionState } from "../protocol/types";

export const initialState: SessionState = {
  seq: 0,
  at: "",
  capabilities: null,
  turn: { state: "idle" },
  activeToolCalls: [],
  pendingPermissions: [],
  pendingElicitations: [],
  queue: [],
  plan: null,
  usage: null,
  commands: [],
  configOptions: [],
};

const finishedStatuses = new Set(["completed", "failed", "cancelled", "unfinished"]);
export const isFinished = (status = "pending") => finishedStatuses.has(status);

/** Returns the state after one event, except for which calls are active: that takes the timeline too. */
export function foldState(state: SessionState, logged: Logged): SessionState {
  return { ...state, seq: logged.seq, at: logged.at, ...changes(state, logged) };
}

function changes(state: SessionState, { seq, event }: Logged): Partial<SessionState> | false {
  switch (event.type) {
    case "session_created":
    case "session_resumed":
    case "context_lost":
    case "session_forked":
      return { capabilities: event.capabilities ?? state.capabilities };
    case "state":
      return {
        turn: { state: event.state, stopReason: event.stopReason },
        activeToolCalls: event.state === "idle" ? [] : state.activeToolCalls,
      };
    case "message":
      return !!event.queueId && { queue: state.queue.filter(({ queueId }) => queueId !== event.queueId) };
    case "queued_prompt": {
      const { type, ...entry } = event;
      const index = state.queue.findIndex(({ queueId }) => queueId === entry.queueId);
      if (entry.status === "withdrawn") return index >= 0 && { queue: state.queue.toSpliced(index, 1) };
      return {
        queue: index < 0 ? [...state.queue, entry] : state.queue.with(index, { ...state.queue[index], ...entry }),
      };
    }
    case "permission_request": {
      const { type, ...request } = event;
      return { pendingPermissions: [...state.pendingPermissions, { ...request, seq }] };
    }
    case "permission_outcome":
      return { pendingPermissions: state.pendingPermissions.filter(({ requestId }) => requestId !== event.requestId) };
    case "elicitation_request": {
      const { type, ...request } = event;
      return { pendingElicitations: [...state.pendingElicitations, { ...request, seq }] };
    }
    case "elicitation_outcome":
      return {
        pendingElicitations: state.pendingElicitations.filter(({ requestId }) => requestId !== event.requestId),
      };
    case "plan": {
      const { type, extensions, ...plan } = event;
      return plan.removed ? state.plan?.planId === plan.planId && { plan: null } : { plan };
    }
    case "usage": {
      const { type, extensions, ...usage } = event;
      // Agents give the cost with only some updates.
      return { usage: { ...usage, cost: usage.cost ?? state.usage?.cost } };
    }
    case "commands":
      return { commands: event.commands ?? [] };
    case "config":
      return { configOptions: event.options ?? [] };
    default:
      return false;
  }
}
