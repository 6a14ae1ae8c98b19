import { FileDiff } from "lucide-preact";
import type { ToolCall } from "../protocol/types";
import { server } from "../state/server";
import { DiffStat, DiffView } from "../text/diff";
import { Disclosure } from "../ui/controls";
import { FailureNotice } from "../ui/failure";
import { count, relativePath } from "../ui/format";
import { useQuery, useSeen } from "../ui/hooks";
import { usePlace } from "./context";
import { diffsOf } from "./tool-facts";

/** Kinds whose large content is output, which is not worth fetching in search of a diff. */
const outputKinds = ["execute", "read", "search", "fetch"];

/** The diffs of a turn's completed calls, by file. Those that a snapshot left out are fetched once this is in view. */
export function TurnEdits({ calls, isPartial }: { calls: ToolCall[]; isPartial: boolean }) {
  const { sessionId, cwd } = usePlace();
  const cut = calls.filter(({ truncated, kind = "" }) => truncated && !outputKinds.includes(kind));
  const { ref, seen } = useSeen(cut.length > 0);
  const fetchWhole = ({ toolCallId }: ToolCall) =>
    server.call("ui/session.item", { sessionId, toolCallId }) as Promise<ToolCall>;
  const { value: wholes, failure } = useQuery(
    () => (seen ? Promise.all(cut.map(fetchWhole)) : undefined),
    [seen, cut.length],
  );
  const diffs = calls.flatMap((call) => diffsOf((wholes?.find(({ seq }) => seq === call.seq) ?? call).content));
  const files = [...Map.groupBy(diffs, ({ path }) => path)];
  return (
    <div ref={ref}>
      {files.length > 0 && (
        <section class="edits" aria-label="Edits in this turn">
          <p class="edits-head">
            {count(files.length, "file")} changed{isPartial && " in the part shown"}
          </p>
          {files.map(([path, diffs]) => (
            <Disclosure
              key={path}
              summary={
                <>
                  <FileDiff />
                  <span class="ellipsis mono" title={path}>
                    {relativePath(path, cwd)}
                  </span>
                  <DiffStat diffs={diffs} />
                </>
              }
            >
              {() => diffs.map((diff, index) => <DiffView key={index} diff={diff} />)}
            </Disclosure>
          ))}
        </section>
      )}
      <FailureNotice failure={failure} />
    </div>
  );
}
