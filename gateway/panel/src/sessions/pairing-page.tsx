import { useState } from "preact/hooks";
import { parseLink } from "../protocol/link";
import { homeOrigin, isExtension, server } from "../state/server";
import { Field, submitted } from "../ui/controls";
import { Notice } from "../ui/failure";

const headlines: Record<string, string> = {
  unpaired: "Connect to turnlog",
  refused: "This link's token is wrong",
  offline: "turnlog is not reachable",
};

/** Shown until a token has worked. Pasting the link is all it takes. */
export function PairingPage() {
  const [problem, setProblem] = useState<string>();
  const status = server.status.value;

  function pair(pasted: string) {
    const link = parseLink(pasted, server.link?.origin ?? homeOrigin);
    if (!link) return setProblem("That is not turnlog's link. It ends in #token= and a long code.");
    setProblem(undefined);
    // A page may only talk to the server that served it.
    if (isExtension || link.origin === location.origin) server.connect(link);
    else location.assign(`${link.origin}/#token=${link.token}`);
  }

  function onPaste(event: ClipboardEvent) {
    const pasted = event.clipboardData?.getData("text") ?? "";
    if (pasted.includes("#token=")) pair(pasted);
  }

  return (
    <main class="pairing">
      <form class="stack" onSubmit={submitted((values) => pair(String(values.get("link"))))}>
        <img src="/icon.svg" alt="" width="36" height="36" />
        <h1>{headlines[status]}</h1>
        {status === "offline" ? (
          <p>
            Nothing answers at <code>{server.link?.origin}</code>. Start it with <code>turnlog serve</code>, and this
            page connects by itself. If it now has another address, paste its new link.
          </p>
        ) : (
          <p>
            The right link holds a token that lets this browser in. Run <code>turnlog open --print</code>, and paste
            what it prints.
          </p>
        )}
        <Field label="Link" hint="The file named token in turnlog's data folder holds the same code.">
          <input
            name="link"
            required
            autofocus
            autocomplete="off"
            spellcheck={false}
            placeholder={`${homeOrigin}/#token=…`}
            onPaste={onPaste}
          />
        </Field>
        {problem && <Notice severity="error">{problem}</Notice>}
        <button type="submit" class="button primary">
          Connect
        </button>
      </form>
    </main>
  );
}
