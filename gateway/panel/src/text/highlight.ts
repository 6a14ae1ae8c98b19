import { wrap } from "comlink";
import DOMPurify from "dompurify";
import type { Highlight } from "./highlight.worker";

const inWorker = wrap<Highlight>(new Worker(new URL("./highlight.worker.ts", import.meta.url), { type: "module" }));

/** Colours code off the main thread, where a grammar that is slow on some input freezes nothing. */
export async function highlight(code: string, language: string) {
  const html = await inWorker(code, language);
  if (!html) return undefined;
  return DOMPurify.sanitize(html, { ALLOWED_TAGS: ["span"], ALLOWED_ATTR: ["class"], RETURN_DOM_FRAGMENT: true });
}
