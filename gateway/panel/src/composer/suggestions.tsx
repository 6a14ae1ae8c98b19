import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Command } from "../protocol/types";
import type { Draft } from "../state/draft";
import { server } from "../state/server";
import { baseName } from "../ui/format";
import { useQuery } from "../ui/hooks";
import { triggerAt } from "./trigger";

interface Suggestion {
  insert: string;
  label: string;
  detail: string;
  file?: { path: string; uri: string };
}

const listId = "suggestions";

function matchingCommands(commands: Command[], query: string): Suggestion[] {
  const position = ({ name }: Command) => name.toLowerCase().indexOf(query.toLowerCase());
  return commands
    .filter((command) => typeof command?.name === "string" && position(command) >= 0)
    .sort((a, b) => position(a) - position(b))
    .map(({ name, description, input }) => ({
      insert: `/${name}`,
      label: `/${name}`,
      detail: [input?.hint, description].filter(Boolean).join(" · "),
    }));
}

/** Slash commands and @ files for the text at the caret. */
export function useSuggestions(
  sessionId: string,
  commands: Command[],
  draft: Draft,
  input: HTMLTextAreaElement | null,
) {
  const text = draft.text.value;
  const [caret, setCaret] = useState(0);
  const [dismissedFor, dismiss] = useState<string>();
  const [position, setPosition] = useState(0);
  const trigger = dismissedFor === text ? undefined : triggerAt(text, caret);
  const fileQuery = trigger?.sign === "@" ? trigger.query : undefined;
  const files = useQuery(
    () =>
      fileQuery === undefined
        ? undefined
        : server.call("ui/workspace.files", { sessionId, query: fileQuery, limit: 30 }),
    [fileQuery],
  );
  useLayoutEffect(() => setPosition(0), [trigger?.query]);

  let items: Suggestion[] = [];
  if (trigger?.sign === "/") items = matchingCommands(commands, trigger.query);
  else if (trigger) {
    items = (files.value ?? []).map((file) => ({
      insert: `@${file.path}`,
      label: baseName(file.path),
      detail: file.path,
      file,
    }));
  }
  const active = Math.min(position, items.length - 1);

  function accept({ insert, file }: Suggestion) {
    if (!trigger || !input) return;
    input.setRangeText(`${insert} `, trigger.start, caret, "end");
    setCaret(input.selectionStart);
    draft.setText(input.value);
    if (file && !draft.attachments.value.some(({ block }) => block.uri === file.uri)) {
      draft.attach({ label: file.path, block: { type: "resource_link", name: file.path, uri: file.uri } });
    }
  }

  /** Returns whether the key was for the list. */
  function handleKey({ key, shiftKey }: KeyboardEvent) {
    const item = items[active];
    if (!item || shiftKey) return false;
    if (key === "ArrowDown") setPosition((active + 1) % items.length);
    else if (key === "ArrowUp") setPosition((active + items.length - 1) % items.length);
    else if (key === "Enter" || key === "Tab") accept(item);
    else if (key === "Escape") dismiss(text);
    else return false;
    return true;
  }

  return {
    setCaret,
    handleKey,
    inputProps: items.length ? { "aria-controls": listId, "aria-activedescendant": `${listId}-${active}` } : {},
    list: items.length > 0 && <List items={items} active={active} onAccept={accept} />,
  };
}

function List({
  items,
  active,
  onAccept,
}: {
  items: Suggestion[];
  active: number;
  onAccept: (item: Suggestion) => void;
}) {
  const ref = useRef<HTMLDivElement>(null);
  useEffect(() => void ref.current?.children[active]?.scrollIntoView({ block: "nearest" }), [active]);
  return (
    <div ref={ref} id={listId} class="suggestions" role="listbox" aria-label="Suggestions" tabIndex={0}>
      {items.map((item, index) => (
        <div
          key={item.insert}
          id={`${listId}-${index}`}
          role="option"
          tabIndex={-1}
          aria-selected={index === active}
          onMouseDown={(event) => {
            event.preventDefault();
            onAccept(item);
          }}
        >
          <span class="suggestion-label ellipsis">{item.label}</span>
          {item.detail !== item.label && <span class="hint ellipsis">{item.detail}</span>}
        </div>
      ))}
    </div>
  );
}
