import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Hit } from "../protocol/methods";
import { profileName, profiles } from "../state/profiles";
import { route, sessionHref } from "../state/route";
import { server } from "../state/server";
import { sessions, sessionsById } from "../state/sessions";
import { moveFocusByArrows } from "../ui/controls";
import { FailureNotice } from "../ui/failure";
import { baseName, count, fullTime, shortTime } from "../ui/format";
import { usePaused, useQuery } from "../ui/hooks";
import { Page } from "../ui/page";
import { useShortcut } from "../ui/shortcuts";
import { markWords } from "./mark-words";

const pageSize = 50;
/** The server gives no more than this. */
const mostHits = 1000;
const typingPauseMs = 120;

/** The start of a day in the reader's time zone, `offset` days after the one that a date input names. */
function dayStart(day: string | undefined, offset: number) {
  const date = new Date(`${day}T00:00`);
  date.setDate(date.getDate() + offset);
  return Number.isNaN(date.getTime()) ? undefined : date.toISOString();
}

export function SearchPage() {
  // The search lives in the address, so that Back from a hit returns to it.
  const [form, setForm] = useState<Record<string, string | undefined>>(Object.fromEntries(route.peek().params));
  const asked = usePaused(form, typingPauseMs);
  const [limit, setLimit] = useState(pageSize);
  const input = useRef<HTMLInputElement>(null);
  const focusQuery = () => input.current?.focus();
  useLayoutEffect(focusQuery, []);
  useShortcut("K", focusQuery);
  useEffect(() => {
    const filled = Object.entries(asked).filter((entry): entry is [string, string] => !!entry[1]);
    if (location.hash.startsWith("#/search")) history.replaceState(null, "", `#/search?${new URLSearchParams(filled)}`);
    setLimit(pageSize);
  }, [asked]);

  const query = asked.q?.trim() ?? "";
  const { value, failure } = useQuery(async () => {
    if (!query) return undefined;
    const filters = { agent: asked.agent || undefined, cwd: asked.cwd || undefined };
    const range = { since: dayStart(asked.from, 0), until: dayStart(asked.to, 1) };
    return (await server.call("ui/history.search", { query, limit, ...filters, ...range })).hits;
  }, [asked, limit]);

  const bind = (name: string) => ({
    value: form[name] ?? "",
    onInput: (event: Event) => setForm({ ...form, [name]: (event.currentTarget as HTMLInputElement).value }),
  });
  const distinct = (field: "cwd" | "importedFrom") => [...new Set(sessions.value.flatMap((each) => each[field] || []))];

  return (
    <Page title="Search">
      <search
        class="stack"
        onKeyDown={(event) => (event.target as Element).matches(".query, a") && moveFocusByArrows(event, ".query, a")}
      >
        <input
          ref={input}
          class="query"
          type="search"
          aria-label="Search"
          placeholder="Search every session"
          {...bind("q")}
        />
        <div class="filters">
          <select aria-label="Agent" {...bind("agent")}>
            <option value="">Any agent</option>
            {profiles.value.map(({ id, name }) => (
              <option key={id} value={id}>
                {name}
              </option>
            ))}
            {distinct("importedFrom").map((kind) => (
              <option key={kind} value={kind}>
                Imported from {kind}
              </option>
            ))}
          </select>
          <input
            aria-label="Folder"
            placeholder="Any folder"
            list="known-folders"
            spellcheck={false}
            {...bind("cwd")}
          />
          <datalist id="known-folders">
            {distinct("cwd").map((path) => (
              <option key={path} value={path} />
            ))}
          </datalist>
          <label>
            From <input type="date" {...bind("from")} />
          </label>
          <label>
            To <input type="date" {...bind("to")} />
          </label>
        </div>
        <FailureNotice failure={failure} />
        <p class="hint" role="status">
          {!query && "Finds whole words in messages, titles, commands, paths and tool output."}
          {value &&
            (value.length
              ? `${value.length === limit ? "First " : ""}${count(value.length, "hit")}`
              : "Nothing matches.")}
        </p>
        <ul class="rows">
          {value?.map((hit) => (
            <HitRow key={`${hit.sessionId}/${hit.seq}`} hit={hit} query={query} />
          ))}
        </ul>
        {value?.length === limit && limit < mostHits && (
          <button type="button" class="more" onClick={() => setLimit(limit + pageSize)}>
            Show more hits
          </button>
        )}
      </search>
    </Page>
  );
}

function HitRow({ hit, query }: { hit: Hit; query: string }) {
  const agent = profileName(sessionsById.value.get(hit.sessionId)?.profileId) ?? hit.agentId;
  const isInItem = hit.messageId !== undefined || hit.toolCallId !== undefined;
  return (
    <li>
      <a class="row" href={sessionHref(hit.sessionId, isInItem ? hit.seq : undefined)}>
        <span class="row-text">
          <span class="row-title">
            <span class="ellipsis">{hit.sessionName || "New session"}</span>
          </span>
          <span class={hit.toolCallId ? "snippet mono" : "snippet"}>
            {markWords(hit.snippet, query).map((piece, index) =>
              index % 2 ? <mark key={index}>{piece}</mark> : piece,
            )}
          </span>
          <span class="hint ellipsis" title={fullTime(hit.at)}>
            {[agent, baseName(hit.cwd), shortTime(hit.at)].filter(Boolean).join(" · ")}
          </span>
        </span>
      </a>
    </li>
  );
}
