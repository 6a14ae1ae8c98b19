import { signal } from "@preact/signals";
import { useEffect, useState } from "preact/hooks";
import type { ImportSource, Notifications } from "../protocol/methods";
import { server } from "../state/server";
import { readSetting, writeSetting } from "../state/settings";
import { Disclosure, Field, Spinner, submitted } from "../ui/controls";
import { FailureNotice, Notice } from "../ui/failure";
import { count } from "../ui/format";
import { useAction, useQuery } from "../ui/hooks";
import { Page } from "../ui/page";

const programs = new Map([
  ["claude", "Claude Code"],
  ["codex", "Codex"],
  ["gemini", "Gemini CLI"],
  ["copilot", "Copilot CLI"],
  ["opencode", "opencode"],
  ["devmentorai", "DevMentorAI"],
  ["turnlog", "turnlog export"],
]);
const programOf = ({ kind }: ImportSource) => programs.get(kind) ?? kind;

/** A dry run: what an import would add. */
const look = async (where: { kind?: string; path?: string } = {}) =>
  (await server.call("ui/history.import", { ...where, dryRun: true })).sources;

const offerClosed = signal(readSetting<boolean>("importOfferClosed") ?? false);
let firstLook: Promise<ImportSource[]> | undefined;

function closeOffer() {
  offerClosed.value = true;
  writeSetting("importOfferClosed", true);
}

/** Says what there is to import, until the user has seen it. Looking reads many files, so it is done once. */
export function ImportOffer() {
  const { value = [] } = useQuery(() => {
    if (!offerClosed.value) firstLook ??= look();
    return firstLook;
  }, []);
  const found = value.filter(({ sessions }) => sessions > 0);
  if (offerClosed.value || !found.length) return null;
  const total = found.reduce((sum, { sessions }) => sum + sessions, 0);
  return (
    <Notice severity="info" title="Bring your history along">
      <p>
        Found {count(total, "session")} from {new Intl.ListFormat("en").format(new Set(found.map(programOf)))}. Nothing
        is imported until you say so.
      </p>
      <div class="buttons">
        <a class="button" href="#/import">
          Review
        </a>
        <button type="button" class="button quiet" onClick={closeOffer}>
          Not now
        </button>
      </div>
    </Notice>
  );
}

export function ImportPage() {
  const usual = useQuery(() => look(), []);
  const [elsewhere, setElsewhere] = useState<ImportSource[]>([]);
  const looking = useAction();
  useEffect(closeOffer, []);

  const lookElsewhere = (values: FormData) =>
    looking.run(async () => {
      setElsewhere([]);
      setElsewhere(await look({ kind: String(values.get("kind")), path: String(values.get("path")).trim() }));
    });
  const rows = (sources: ImportSource[] = []) =>
    sources.map((source) => <SourceRow key={`${source.kind}/${source.path}`} found={source} />);

  return (
    <Page title="Import history">
      <p class="hint">Other programs' files are only read. Importing again adds just what is new.</p>
      <FailureNotice failure={usual.failure} />
      <ul class="rows">
        {rows(usual.value)}
        {!usual.value && !usual.failure && <li class="empty">Looking in the usual folders…</li>}
        {usual.value?.length === 0 && <li class="empty">Nothing in the usual folders.</li>}
      </ul>
      <div class="section-head">
        <h2>From somewhere else</h2>
      </div>
      <form class="stack" onSubmit={submitted(lookElsewhere)}>
        <Field label="Program">
          <select name="kind">
            {[...programs].map(([kind, name]) => (
              <option key={kind} value={kind}>
                {name}
              </option>
            ))}
          </select>
        </Field>
        <Field label="Folder or file">
          <span class="input-row">
            <input name="path" class="mono" required spellcheck={false} />
            <button type="submit" class="button" aria-disabled={looking.busy}>
              Look
            </button>
          </span>
        </Field>
      </form>
      <FailureNotice failure={looking.failure} />
      <ul class="rows">{rows(elsewhere)}</ul>
    </Page>
  );
}

function SourceRow({ found }: { found: ImportSource }) {
  const action = useAction();
  const [imported, setImported] = useState<ImportSource>();
  const [progress, setProgress] = useState<Notifications["ui/history.progress"]>();
  useEffect(() => (action.busy ? server.on("ui/history.progress", setProgress) : undefined), [action.busy]);

  const start = () =>
    action.run(async () => {
      const { sources } = await server.call("ui/history.import", { kind: found.kind, path: found.path });
      setImported(sources[0]);
    });
  const { sessions, turns, unchanged, waiting, problems } = imported ?? found;
  const hasNews = sessions > 0 || turns > 0;
  const news = `${count(sessions, "session")}, ${count(turns, "turn")}`;
  return (
    <li>
      <div class="row">
        <span class="row-text">
          <span class="row-title">{programOf(found)}</span>
          <span class="hint mono">{found.path}</span>
          <span role="status">
            {imported ? `Imported ${news}` : hasNews ? `New: ${news}` : "Nothing new"}
            {unchanged > 0 && <span class="hint"> · {unchanged.toLocaleString()} already here</span>}
            {waiting > 0 && <span class="hint"> · {waiting.toLocaleString()} still running, left for next time</span>}
          </span>
          {action.busy && (
            <progress aria-label="Importing" value={progress?.total ? progress.done / progress.total : undefined} />
          )}
        </span>
        {hasNews && !imported && (
          <button
            type="button"
            class="button"
            aria-label={`Import ${programOf(found)}`}
            aria-disabled={action.busy}
            onClick={start}
          >
            {action.busy && <Spinner />}
            Import
          </button>
        )}
      </div>
      {problems?.length > 0 && (
        <Notice severity="warning">
          <Disclosure summary={`${count(problems.length, "file")} could not be read`} open={problems.length < 4}>
            {() =>
              problems.map(({ path, message }, index) => (
                <p key={index}>
                  <code>{path}</code>: {message}
                </p>
              ))
            }
          </Disclosure>
        </Notice>
      )}
      <FailureNotice failure={action.failure} />
    </li>
  );
}
