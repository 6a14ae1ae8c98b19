import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import { ignore } from "../state/server";
import { CopyButton } from "../ui/controls";
import { Output } from "./output";

const longestHighlighted = 12_000;
/** Streaming code is coloured again at most this often. */
const recolourMs = 150;

export function CodeBlock({ code, language = "" }: { code: string; language?: string }) {
  return (
    <div class="code-block">
      <div class="code-head">
        <span>{language}</span>
        <CopyButton text={code} label="Copy code" />
      </div>
      {code.length > longestHighlighted ? <Output text={code} /> : <Highlighted code={code} language={language} />}
    </div>
  );
}

/** Shows the code at once, and colours it once it is in view. Text that streams in is added plain until then. */
function Highlighted({ code, language }: { code: string; language: string }) {
  const ref = useRef<HTMLElement>(null);
  const latest = useRef({ code: "", language, visible: false, busy: false, coloured: "" }).current;

  async function colour() {
    if (latest.busy) return;
    latest.busy = true;
    while (ref.current && latest.visible && latest.language && latest.coloured !== latest.code) {
      const { code, language } = latest;
      const fragment = await (await import("./highlight")).highlight(code, language);
      if (fragment && latest.code.startsWith(code))
        ref.current?.replaceChildren(fragment, latest.code.slice(code.length));
      latest.coloured = code;
      await new Promise((resolve) => setTimeout(resolve, recolourMs));
    }
    latest.busy = false;
  }

  useLayoutEffect(() => {
    if (code.startsWith(latest.code)) ref.current?.append(code.slice(latest.code.length));
    else ref.current?.replaceChildren(code);
    Object.assign(latest, { code, language });
    colour().catch(ignore);
  }, [code, language]);

  useEffect(() => {
    const observer = new IntersectionObserver((entries) => {
      latest.visible = entries.at(-1)?.isIntersecting ?? false;
      colour().catch(ignore);
    });
    if (ref.current?.parentElement) observer.observe(ref.current.parentElement);
    return () => observer.disconnect();
  }, []);

  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: long lines scroll, and must do so by keyboard
    <pre tabIndex={0}>
      <code ref={ref} />
    </pre>
  );
}
