import { CornerLeftUp, Folder } from "lucide-preact";
import { useId, useRef, useState } from "preact/hooks";
import { server } from "../state/server";
import { moveFocusByArrows } from "../ui/controls";
import { FailureNotice } from "../ui/failure";
import { useQuery } from "../ui/hooks";

interface Props {
  label: string;
  value: string;
  onChange: (path: string) => void;
}

/** A path on the server's machine, typed or browsed to. */
export function FolderField({ label, value, onChange }: Props) {
  const id = useId();
  const [browsing, setBrowsing] = useState(false);
  return (
    <div class="field">
      <label class="field-label" for={id}>
        {label}
      </label>
      <div class="input-row">
        <input id={id} class="mono" spellcheck={false} value={value} onInput={(e) => onChange(e.currentTarget.value)} />
        <button type="button" class="button" aria-expanded={browsing} onClick={() => setBrowsing(!browsing)}>
          Browse
        </button>
      </div>
      {browsing && <Subfolders path={value.trim()} onChange={onChange} />}
    </div>
  );
}

function Subfolders({ path, onChange }: { path: string; onChange: (path: string) => void }) {
  const { value, failure } = useQuery(() => server.call("ui/workspace.folders", { path: path || undefined }), [path]);
  const list = useRef<HTMLUListElement>(null);
  if (!value) return <FailureNotice failure={failure} />;
  const separator = value.path.startsWith("/") ? "/" : "\\";
  const prefix = value.path.endsWith(separator) ? value.path : value.path + separator;
  const { parent } = value;
  // The button that was pressed is about to go, so the focus moves to the list.
  const enter = (target: string) => {
    list.current?.focus();
    onChange(target);
  };
  return (
    <ul ref={list} class="folders" tabIndex={-1} aria-label="Folders" onKeyDown={moveFocusByArrows}>
      {parent && (
        <li>
          <button type="button" onClick={() => enter(parent)}>
            <CornerLeftUp /> Parent folder
          </button>
        </li>
      )}
      {value.folders.map((name) => (
        <li key={name}>
          <button type="button" onClick={() => enter(prefix + name)}>
            <Folder /> <span class="ellipsis">{name}</span>
          </button>
        </li>
      ))}
      {!value.folders.length && <li class="empty">No folders inside.</li>}
    </ul>
  );
}
