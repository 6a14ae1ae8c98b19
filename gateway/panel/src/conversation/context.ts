import { createContext } from "preact";
import { useContext } from "preact/hooks";
import { isMessage } from "../fold/timeline";
import type { ItemId } from "../protocol/methods";
import type { Message, ToolCall } from "../protocol/types";
import { server } from "../state/server";
import { usePaused, useQuery } from "../ui/hooks";

/** What every row needs to know of its session. It changes rarely, so rows are seldom drawn again for it. */
export interface Place {
  sessionId: string;
  cwd?: string;
  profileId?: string;
}

export const PlaceContext = createContext<Place>({ sessionId: "" });
export const usePlace = () => useContext(PlaceContext);

export const idOf = (item: Message | ToolCall): ItemId =>
  isMessage(item) ? { messageId: item.messageId } : { toolCallId: item.toolCallId };

/** Fetches an item that a snapshot cut short, if `wanted`. The preview stands in meanwhile. */
export function useWhole<T extends Message | ToolCall>(item: T, wanted = true) {
  const { sessionId } = usePlace();
  const isCut = item.truncated === true;
  // An item that is still growing is fetched again once it pauses, not for every chunk.
  const revision = usePaused(isCut && item, 300);
  const { value, failure } = useQuery(
    () => (isCut && wanted ? server.call("ui/session.item", { sessionId, ...idOf(item) }) : undefined),
    [isCut, wanted, revision],
  );
  return { whole: isCut && value ? (value as T) : item, isPreview: isCut && !value, failure };
}
